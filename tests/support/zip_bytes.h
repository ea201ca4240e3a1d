#pragma once

#include <map>
#include <string>

namespace warpfit::test {

/// A zip archive of these names and contents, uncompressed, as PKWARE's APPNOTE describes it.
[[nodiscard]] std::string zipFile(const std::map<std::string, std::string>& members);

} // namespace warpfit::test
