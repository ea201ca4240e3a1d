#include "core/engine/sharing/record.h"

#include "core/base/checksum.h"

#include <array>

namespace warpfit {

StageMark StageMark::of(const StagePlan& plan, std::int64_t number)
{
    const std::array sizes{number, plan.items, plan.blocks};
    return {plan.work, plan.layout, checksumOf(std::as_bytes(std::span(sizes)), plan.fingerprint)};
}

BlockOutput Record::encoded() const
{
    const std::array<std::int64_t, 6> head{stage.layout,
                                           static_cast<std::int64_t>(stage.signature),
                                           static_cast<std::int64_t>(kind),
                                           blocks.first,
                                           blocks.count,
                                           std::ssize(outputs)};
    std::size_t size = sizeof head + stage.work.size() + processor.size() + warnings.size() +
                       (4 + outputs.size()) * sizeof(std::uint64_t);
    for (const BlockOutput& output : outputs)
        size += output.size();
    BlockOutput bytes;
    bytes.reserve(size);
    appendArray<std::int64_t>(bytes, head);
    appendArray<char>(bytes, stage.work);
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
    Record record{{text(), static_cast<int>(head.at(0)), static_cast<std::uint64_t>(head.at(1))},
                  static_cast<Kind>(head.at(2)),
                  {head.at(3), head.at(4)},
                  text(),
                  text()};
    while (std::ssize(record.outputs) < head.at(5))
        record.outputs.push_back(reader.array<std::byte>());
    return record;
}

} // namespace warpfit
