#include "core/io/files/zip_archive.h"

#include "core/base/text.h"

#include <algorithm>
#include <utility>
#include <zip.h>

namespace warpfit {
namespace {

zip_t* openBytes(std::string_view bytes)
{
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    zip_t* opened = source ? zip_open_from_source(source, ZIP_RDONLY, nullptr) : nullptr;
    if (!opened)
        zip_source_free(source);
    return opened;
}

} // namespace

ZipArchive::ZipArchive(const std::filesystem::path& path)
    : ZipArchive(Place{path.string()}, zip_open(path.c_str(), ZIP_RDONLY, nullptr))
{
}

ZipArchive::ZipArchive(std::string_view bytes, Place file) : ZipArchive(std::move(file), openBytes(bytes)) {}

ZipArchive::ZipArchive(Place file, zip* opened) : m_place(std::move(file)), m_zip(opened, zip_discard)
{
    if (!m_zip)
        throw InputError(m_place, "the zip archive has no readable list of its members. It may have been cut short.");
}

std::vector<std::string> ZipArchive::members() const
{
    std::vector<std::string> names;
    for (zip_int64_t i = 0; i < zip_get_num_entries(m_zip.get(), 0); ++i) {
        if (const char* name = zip_get_name(m_zip.get(), i, 0))
            names.emplace_back(name);
    }
    return names;
}

std::optional<std::string> ZipArchive::spellingOf(const std::string& member) const
{
    zip_stat_t entry{};
    if (zip_stat(m_zip.get(), member.c_str(), ZIP_FL_NOCASE, &entry) != 0)
        return std::nullopt;
    return entry.name;
}

std::optional<std::uint64_t> ZipArchive::sizeOf(const std::string& member) const
{
    zip_stat_t entry{};
    return zip_stat(m_zip.get(), member.c_str(), 0, &entry) == 0 ? std::optional(entry.size) : std::nullopt;
}

void ZipArchive::read(const std::string& member, const std::function<bool(std::string_view)>& take) const
{
    const auto damaged = [&](const char* cause) {
        return InputError(m_place, concat(member, " cannot be read: ", cause, "."));
    };
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen(m_zip.get(), member.c_str(), 0),
                                                                  zip_fclose);
    if (!file)
        throw damaged(zip_strerror(m_zip.get()));
    std::uint64_t left = sizeOf(member).value_or(0);
    for (std::string part(std::min<std::uint64_t>(left, 1U << 18U) + 1, '\0');;) {
        const zip_int64_t length = zip_fread(file.get(), part.data(), part.size());
        if (length < 0)
            throw damaged(zip_file_strerror(file.get()));
        if (std::cmp_greater(length, left) || (length == 0 && left > 0))
            throw damaged("it does not have the size that the archive lists");
        left -= length;
        if (length == 0 || !take(std::string_view(part).substr(0, length)))
            return;
    }
}

std::string ZipArchive::head(const std::string& member, std::size_t length) const
{
    std::string bytes;
    read(member, [&](std::string_view part) {
        bytes += part.substr(0, length - bytes.size());
        return bytes.size() < length;
    });
    return bytes;
}

} // namespace warpfit
