#pragma once

#include <optional>
#include <string_view>

namespace warpfit::tables {

struct Conversion {
    double factor = 1;
    double offset = 0;

    [[nodiscard]] double operator()(double value) const { return value * factor + offset; }
};

/// Between two units of one quantity, written as instruments do: mPa·s, Pa.s, cP, 1/s, s^-1, min, %, °C. A cycle (Hz,
/// rpm) is 2π rad, but 1 where the other unit names no angle. Nothing if either is unknown, or they do not match.
[[nodiscard]] std::optional<Conversion> conversion(std::string_view from, std::string_view to);

[[nodiscard]] bool isKnownUnit(std::string_view text);

} // namespace warpfit::tables
