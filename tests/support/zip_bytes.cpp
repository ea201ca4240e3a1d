#include "tests/support/zip_bytes.h"

#include "core/base/text.h"

#include <boost/crc.hpp>

namespace warpfit::test {
namespace {

std::string littleEndian(std::size_t value, int length)
{
    std::string bytes;
    for (; length > 0; --length, value >>= 8U)
        bytes += static_cast<char>(value & 0xFFU);
    return bytes;
}

} // namespace

std::string zipFile(const std::map<std::string, std::string>& members)
{
    std::string body;
    std::string list;
    for (const auto& [name, content] : members) {
        boost::crc_32_type crc;
        crc.process_bytes(content.data(), content.size());
        const std::string size = littleEndian(content.size(), 4);
        const std::string facts =
            concat(littleEndian(20, 10), littleEndian(crc.checksum(), 4), size, size, littleEndian(name.size(), 4));
        list += concat("PK\1\2", littleEndian(20, 2), facts, littleEndian(0, 10), littleEndian(body.size(), 4), name);
        body += concat("PK\3\4", facts, name, content);
    }
    const std::string count = littleEndian(members.size(), 2);
    return concat(body, list, "PK\5\6", littleEndian(0, 4), count, count, littleEndian(list.size(), 4),
                  littleEndian(body.size(), 6));
}

} // namespace warpfit::test
