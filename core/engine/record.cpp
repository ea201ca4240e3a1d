#include "core/engine/record.h"

#include <array>

namespace warpfit {

BlockOutput Record::encoded() const
{
    const std::array<std::int64_t, 5> head{static_cast<std::int64_t>(stage), static_cast<std::int64_t>(kind),
                                           blocks.first, blocks.count, std::ssize(outputs)};
    std::size_t size = sizeof head + processor.size() + warnings.size() + (3 + outputs.size()) * sizeof(std::uint64_t);
    for (const BlockOutput& output : outputs)
        size += output.size();
    BlockOutput bytes;
    bytes.reserve(size);
    appendArray<std::int64_t>(bytes, head);
    appendArray<char>(bytes, processor);
    appendArray<char>(bytes, warnings);
    for (const BlockOutput& output : outputs)
        appendArray<std::byte>(bytes, output);
    return bytes;
}

Record Record::decoded(std::span<const std::byte> bytes)
{
    BlockReader reader(bytes);
    const auto text = [&reader] {
        const std::vector<char> letters = reader.array<char>();
        return std::string(letters.begin(), letters.end());
    };
    const std::vector<std::int64_t> head = reader.array<std::int64_t>();
    Record record{static_cast<std::uint64_t>(head.at(0)),
                  static_cast<Kind>(head.at(1)),
                  {head.at(2), head.at(3)},
                  text(),
                  text()};
    while (std::ssize(record.outputs) < head.at(4))
        record.outputs.push_back(reader.array<std::byte>());
    return record;
}

} // namespace warpfit
