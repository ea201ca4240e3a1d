#pragma once

// The parts of an Office document: XML files in a zip archive, which find each other through relationships (ECMA-376,
// part 2).

#include "core/io/files/zip_archive.h"

#include <pugixml.hpp>

#include <vector>

namespace warpfit::tables {

struct Relationship {
    std::string id;
    std::string type; ///< the last word of its address, such as "worksheet"
    std::string part;
};

class XlsxPackage {
public:
    XlsxPackage(std::string_view bytes, const Place& file, std::size_t memoryBytes);

    /// Empty if there is no such part. Throws InputError if it is damaged or too large.
    [[nodiscard]] pugi::xml_document xml(const std::string& part) const;
    /// Those of a part, or of the package itself if `part` is empty.
    [[nodiscard]] std::vector<Relationship> relationshipsOf(const std::string& part) const;

private:
    Place m_file;
    ZipArchive m_zip;
    std::size_t m_longestPart;
};

/// Whatever prefix the writer gave the namespace.
[[nodiscard]] inline bool isNamed(std::string_view name, std::string_view wanted)
{
    return name.substr(name.find(':') + 1) == wanted;
}

[[nodiscard]] inline pugi::xml_node childNamed(pugi::xml_node parent, std::string_view name)
{
    return parent.find_child([name](pugi::xml_node node) { return isNamed(node.name(), name); });
}

} // namespace warpfit::tables
