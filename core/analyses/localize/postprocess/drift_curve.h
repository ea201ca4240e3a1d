#pragma once

#include <array>
#include <optional>
#include <vector>

namespace warpfit::localize {

/// x, y and z, in nm.
using Shift = std::array<double, 3>;

/// Straight between its knots, and level beyond them.
struct DriftCurve {
    std::vector<double> frames; ///< rising
    std::vector<Shift> shifts;

    [[nodiscard]] Shift at(double frame) const;
};

struct Reading {
    double time = 0;
    double value = 0;
    double variance = 0; ///< infinite where nothing was read
};

/// The likeliest course behind the readings, at their times, of something that takes a random walk while its speed
/// takes another. How lively each is, and how much the variances understate, is learned from the readings.
[[nodiscard]] std::vector<double> smoothedCourse(const std::vector<Reading>& readings);

} // namespace warpfit::localize
