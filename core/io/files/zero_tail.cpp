#include "core/io/files/zero_tail.h"

#include "core/base/errors.h"
#include "core/base/system.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace warpfit {
namespace {

constexpr std::size_t longTailBytes = 4096;

bool endsInZeros(const std::filesystem::path& path)
{
    const InputFile file(path);
    std::array<std::byte, longTailBytes> tail{};
    if (file.size() < tail.size())
        return false;
    file.read(file.size() - tail.size(), tail);
    return tail == decltype(tail){};
}

struct Zeros {
    std::int64_t all = 0;
    std::int64_t atEnd = 0;
};

Zeros zerosIn(const Stack& stack, std::int64_t item)
{
    Zeros zeros;
    std::vector<double> values;
    for (std::int64_t first = 0; first < stack.length; first += stack.longestPart) {
        values.resize(std::min(stack.longestPart, stack.length - first));
        stack.read(item, {first, std::ssize(values)}, values.data());
        for (const double value : values)
            zeros = value == 0 ? Zeros{zeros.all + 1, zeros.atEnd + 1} : Zeros{zeros.all, 0};
    }
    return zeros;
}

} // namespace

void removePadding(std::string& text, const std::filesystem::path& file)
{
    const std::size_t end = text.find_last_not_of('\0') + 1;
    const std::size_t zeros = text.size() - end;
    text.resize(end);
    const bool isLineFinished =
        text.ends_with('\n') || text.ends_with('\r') || text.ends_with('\x1A'); // DOS's end of file
    if (zeros >= longTailBytes || (zeros >= 2 && !isLineFinished)) {
        throw InputError(
            {file.string(), static_cast<int>(std::ranges::count(text, '\n')) + 1, 1},
            "the file was cut short: from this line on it holds only zeros, as a broken copy does. Copy it again.");
    }
}

std::uint64_t startOfLastZeros(const std::filesystem::path& file)
{
    const InputFile input(file);
    std::string part;
    for (std::uint64_t end = input.size(); end > 0; end -= part.size()) {
        part.resize(std::min<std::uint64_t>(end, 1 << 14));
        input.read(end - part.size(), std::as_writable_bytes(std::span(part)));
        if (const std::size_t last = part.find_last_not_of('\0'); last != std::string::npos)
            return end - part.size() + last + 1;
    }
    return 0;
}

std::optional<ZeroTail> zeroTailOf(const std::filesystem::path& file, const Stack& stack)
{
    if (stack.items < 2 || !endsInZeros(file))
        return std::nullopt;
    std::int64_t last = stack.items - 1; // that is not blank
    Zeros zeros = zerosIn(stack, last);
    while (zeros.all == stack.length && last > 0)
        zeros = zerosIn(stack, --last);
    const ZeroTail tail{zeros.atEnd > 0 ? last : last + 1, last + 1 < stack.items, zeros.atEnd >= 8};
    if (tail.wholeItems == 0) // one padded signal may be followed by a blank one, but hardly by many
        return stack.items > 2 && zeros.all == zeros.atEnd && zeros.atEnd + 8 <= stack.length ? std::optional(tail)
                                                                                              : std::nullopt;
    const bool isTelling =
        tail.wholeItems < stack.items && 100 * zerosIn(stack, tail.wholeItems - 1).all < stack.length;
    return isTelling ? std::optional(tail) : std::nullopt;
}

void refuseAsCutShort(const std::filesystem::path& file, const ZeroTail& tail, std::string_view item)
{
    throw InputError(
        {file.string()},
        concat(
            "the file was cut short: after ", counted(tail.wholeItems, concat("whole ", item)),
            " it turns to zeros, as a broken copy does. Copy it again; or if the zeros are real, leave out the blank ",
            item, "s at the end."));
}

} // namespace warpfit
