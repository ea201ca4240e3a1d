#pragma once

// The spots along a line that the user draws on the image.

#include "core/io/charts/chart.h"

namespace warpfit::localize {

/// A rectangle of the sample, given by its centre line.
struct Strip {
    std::array<double, 2> fromNm{};
    std::array<double, 2> toNm{};
    double thicknessNm = 0;

    [[nodiscard]] double lengthNm() const;
};

/// The spots within the strip, seen from its side and ready to be rendered: `x_nm` is the distance along the line and
/// `y_nm` is z.
[[nodiscard]] Table crossSection(const TableRows& spots, const Strip& strip);

/// A Gaussian on a level, fitted to the places of spots along a line.
struct ProfilePeak {
    double centreNm = 0;
    double sigmaNm = 0;
    double share = 0; ///< of the spots that are in it

    /// The full width at half maximum.
    [[nodiscard]] double widthNm() const { return 2.35482 * sigmaNm; }
};

/// The highest peak of the places, which lie from 0 to `lengthNm`. There is none if it does not stand out from an even
/// spread, or if the line ends within it.
[[nodiscard]] std::optional<ProfilePeak> highestPeakOf(const Numbers& placesNm, double lengthNm);

/// A histogram of a cross section along its line, with its highest peak.
[[nodiscard]] Chart profileChart(const Table& section, double lengthNm);

} // namespace warpfit::localize
