#pragma once

// A copy that stops part-way often leaves a file of the full size whose rest is zeros. Honest files end in zeros too:
// padded text, sparse photon counts, a padded signal, blank regions. These rules tell them apart.

#include "core/engine/stage.h"

#include <filesystem>
#include <functional>
#include <optional>

namespace warpfit {

/// Removes the zeros that pad decoded text. Throws InputError if there are 4,096 or more, or two or more after an
/// unfinished line.
void removePadding(std::string& text, const std::filesystem::path& file);

/// The offset from which the file holds only zeros.
[[nodiscard]] std::uint64_t startOfLastZeros(const std::filesystem::path& file);

/// A file's frames, regions or curves.
struct Stack {
    std::int64_t items = 0;
    std::int64_t length = 0; ///< of each, in values
    std::function<void(std::int64_t item, IndexRange part, double* out)> read;
    std::int64_t longestPart = 1 << 20;
};

struct ZeroTail {
    std::int64_t wholeItems = 0;
    bool fillsLastItem = false;
    bool beginsInside = false; ///< an item, 8 values or more before its end

    /// A movie is cut short if they fill its last frame. Other stacks may end in blank items.
    [[nodiscard]] bool cutsStack() const { return fillsLastItem && beginsInside; }
};

/// Nothing unless the file ends in 4 kB of zeros, the stack ends in zeros too, and under 1% of the values are zero in
/// the last item that they leave whole. If they leave none whole, the values before them must all be others. Most files
/// cost it one small read.
[[nodiscard]] std::optional<ZeroTail> zeroTailOf(const std::filesystem::path& file, const Stack& stack);

/// `item` is what the stack is made of: "curve".
[[noreturn]] void refuseAsCutShort(const std::filesystem::path& file, const ZeroTail& tail, std::string_view item);

} // namespace warpfit
