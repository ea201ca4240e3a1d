#include "core/io/images/tiff_handle.h"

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

} // namespace

TiffHandle::TiffHandle(const std::filesystem::path& path, const char* mode)
{
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keepError, &m_error);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keepError, nullptr); // cameras' private tags, mostly
    m_tiff = TIFFOpenExt(path.c_str(), mode, options.get());                 // NOLINT(*-prefer-member-initializer)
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
