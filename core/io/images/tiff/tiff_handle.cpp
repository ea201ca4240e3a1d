#include "core/io/images/tiff/tiff_handle.h"

#include "core/base/errors.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <utility>

namespace warpfit {
namespace {

int keepError(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format, va_list arguments)
{
    std::array<char, 256> text{};
    if (auto* error = static_cast<std::string*>(kept); error && error->empty()) {
        if (std::vsnprintf(text.data(), text.size(), format, arguments) > 0)
            *error = text.data();
    }
    return 1;
}

using TiffOptions = std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)>;

TiffOptions keepingErrorsIn(std::string& error)
{
    TiffOptions options(TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keepError, &error);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keepError, nullptr); // cameras' private tags, mostly
    return options;
}

std::string headerPointingAt(const InputFile& file, std::uint64_t directory)
{
    std::string header = file.head(4);
    const bool isBigEndian = header.starts_with("MM");
    const std::size_t offsetBytes = header.find('+') == std::string::npos ? 4 : 8;
    header = file.head(offsetBytes);
    for (std::size_t i = 0; i < offsetBytes; ++i)
        header += static_cast<char>(directory >> 8 * (isBigEndian ? offsetBytes - 1 - i : i));
    return header;
}

} // namespace

/// A file with another header, and the functions through which libtiff reads it.
struct TiffHandle::Source {
    const InputFile& file;
    std::string header;
    std::uint64_t position = 0;

    static tmsize_t read(thandle_t handle, void* buffer, tmsize_t wanted)
    {
        Source& source = *static_cast<Source*>(handle);
        const std::uint64_t left = source.file.size() - std::min(source.position, source.file.size());
        const std::span out(static_cast<char*>(buffer), std::min<std::uint64_t>(wanted, left));
        try {
            source.file.read(source.position, std::as_writable_bytes(out));
        } catch (const InputError&) { // which must not pass through C
            return -1;
        }
        if (source.position < source.header.size())
            source.header.copy(out.data(), out.size(), source.position);
        source.position += out.size();
        return std::ssize(out);
    }

    static toff_t seek(thandle_t handle, toff_t offset, int whence)
    {
        Source& source = *static_cast<Source*>(handle);
        const std::uint64_t origin = whence == SEEK_END ? source.file.size() : source.position;
        source.position = whence == SEEK_SET ? offset : origin + offset;
        return source.position;
    }

    static toff_t size(thandle_t handle) { return static_cast<Source*>(handle)->file.size(); }
    static tmsize_t write(thandle_t /*handle*/, void* /*buffer*/, tmsize_t /*bytes*/) { return -1; }
    static int close(thandle_t /*handle*/) { return 0; }
};

TiffHandle::TiffHandle(const std::filesystem::path& path, const char* mode)
    : m_tiff(TIFFOpenExt(path.c_str(), mode, keepingErrorsIn(m_error).get()))
{
}

TiffHandle::TiffHandle(const InputFile& file, std::uint64_t directory)
    : m_source(std::make_unique<Source>(Source{file, headerPointingAt(file, directory)})),
      m_tiff(TIFFClientOpenExt("TIFF", "rm", m_source.get(), Source::read, Source::write, Source::seek, Source::close,
                               Source::size, nullptr, nullptr, keepingErrorsIn(m_error).get()))
{
}

TiffHandle::~TiffHandle()
{
    if (m_tiff)
        TIFFClose(m_tiff);
}

std::string TiffHandle::takeError()
{
    return std::exchange(m_error, {});
}

} // namespace warpfit
