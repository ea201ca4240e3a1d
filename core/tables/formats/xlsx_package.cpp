#include "core/tables/formats/xlsx_package.h"

#include "core/base/text.h"

#include <algorithm>

namespace warpfit::tables {
namespace {

constexpr std::size_t deflatesBest = 1032;
constexpr std::size_t treeBytesPerByte = 6;

} // namespace

XlsxPackage::XlsxPackage(std::string_view bytes, const Place& file, std::size_t memoryBytes)
    : m_file(file), m_zip(bytes, file),
      m_longestPart(std::min(bytes.size() * deflatesBest, memoryBytes / treeBytesPerByte))
{
}

pugi::xml_document XlsxPackage::xml(const std::string& part) const
{
    pugi::xml_document document;
    std::string withBackslashes = part; // as some archivers on Windows write names
    std::ranges::replace(withBackslashes, '/', '\\');
    std::optional<std::string> member = m_zip.spellingOf(part);
    if (!member)
        member = m_zip.spellingOf(withBackslashes);
    if (!member)
        return document;
    if (const std::uint64_t size = m_zip.sizeOf(*member).value_or(0); size > m_longestPart) {
        throw InputError(m_file, concat(part, " unpacks to ", byteSize(static_cast<double>(size)),
                                        ", but the file's size and the memory budget limit it to ",
                                        byteSize(static_cast<double>(m_longestPart)), "."));
    }
    const std::string text = m_zip.head(*member, SIZE_MAX);
    const auto parsed =
        document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
    if (!parsed)
        throw InputError(m_file, concat(part, " is damaged at byte ", parsed.offset, ": ", parsed.description(), "."));
    return document;
}

std::vector<Relationship> XlsxPackage::relationshipsOf(const std::string& part) const
{
    const std::filesystem::path folder = std::filesystem::path(part).parent_path();
    const pugi::xml_document links =
        xml(folder / "_rels" / (std::filesystem::path(part).filename().string() + ".rels"));
    std::vector<Relationship> relationships;
    for (const pugi::xml_node link : links.document_element()) {
        std::string target = link.attribute("Target").value();
        std::ranges::replace(target, '\\', '/');
        const std::string type = link.attribute("Type").value();
        relationships.push_back({link.attribute("Id").value(), type.substr(type.rfind('/') + 1),
                                 (folder / target).lexically_normal().relative_path()});
    }
    return relationships;
}

} // namespace warpfit::tables
