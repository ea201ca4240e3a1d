#pragma once

#include "core/io/data/table.h"

#include <array>

namespace warpfit {

struct ChartAxis {
    std::string label; ///< with its unit
    bool logarithmic = false;
    std::optional<std::array<double, 2>> range; ///< else it fits the data
    bool fromZero = false;
};

struct Series {
    enum class Style : std::uint8_t {
        MarkedLine,
        Line,
        ThinLine,
        Bars,
        Points, ///< whose band is error bars
        Area,   ///< the band alone
    };

    std::string name;
    Style style = Style::MarkedLine;
    Numbers x;
    Numbers y;
    Numbers low; ///< a band around y; empty for none
    Numbers high;
    std::optional<int> colour; ///< in `seriesColours`; else by its place, with a dash of its own
};

/// What to plot. The window and the reports draw it each in their own way.
struct Chart {
    std::string title;
    ChartAxis x;
    ChartAxis y;
    std::vector<Series> series;
    std::optional<double> guideY; ///< a dashed horizontal line

    /// The limits that show all the data along an axis, with a little room.
    [[nodiscard]] std::array<double, 2> xLimits() const;
    [[nodiscard]] std::array<double, 2> yLimits() const;
    /// A row for each point.
    [[nodiscard]] Table table() const;
};

/// Series colours that colour-blind readers can tell apart (Okabe and Ito).
constexpr std::array<const char*, 7> seriesColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                   "#e69f00", "#56b4e9", "#777777"};

/// A histogram of the bulk of the values; the outer half per cent at each end is left out.
[[nodiscard]] Chart histogramChart(const Numbers& values, std::string label);

/// A stand-alone SVG image, for reports.
[[nodiscard]] std::string svgChart(const Chart& chart);

} // namespace warpfit
