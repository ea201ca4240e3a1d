#include "core/base/text.h"
#include "core/io/charts/chart.h"

#include <cmath>

namespace warpfit {
namespace {

constexpr double imageWidth = 520;
constexpr double plotLeft = 70;
constexpr double plotRight = 505;
constexpr double plotTop = 34;
constexpr double plotBottom = 270;
constexpr double legendTop = 326;
constexpr double legendStep = 17;

/// Maps an axis's values to image coordinates.
struct Scale {
    std::array<double, 2> limits;
    bool logarithmic;
    double from;
    double to;

    [[nodiscard]] double operator()(double value) const
    {
        const double share = logarithmic ? std::log(value / limits[0]) / std::log(limits[1] / limits[0])
                                         : (value - limits[0]) / (limits[1] - limits[0]);
        return std::round(10 * std::lerp(from, to, share)) / 10;
    }

    [[nodiscard]] Numbers ticks() const
    {
        const auto [low, high] = limits;
        Numbers values;
        if (logarithmic && high > 20 * low) {
            for (auto power = std::lround(std::ceil(std::log10(low))); std::pow(10, power) <= high; ++power)
                values.push_back(std::pow(10, power));
            return values;
        }
        const double decade = std::pow(10, std::floor(std::log10((high - low) / 3)));
        const double steps = (high - low) / decade;
        const double step = decade * (steps > 15 ? 5 : 1 + static_cast<int>(steps > 7));
        for (auto i = std::llround(std::ceil(low / step)); static_cast<double>(i) * step <= high; ++i)
            values.push_back(static_cast<double>(i) * step);
        return values;
    }
};

std::string text(double x, double y, std::string_view words, std::string_view attributes)
{
    return concat("<text x='", x, "' y='", y, "' ", attributes, ">", escapedHtml(words), "</text>\n");
}

std::string line(double x1, double y1, double x2, double y2, std::string_view attributes)
{
    return concat("<line x1='", x1, "' y1='", y1, "' x2='", x2, "' y2='", y2, "' ", attributes, "/>\n");
}

std::string axes(const Chart& chart, const Scale& x, const Scale& y)
{
    constexpr std::string_view grid = "stroke='#e2e5e9'";
    constexpr std::string_view centred = "text-anchor='middle'";
    std::string svg = text(imageWidth / 2, 18, chart.title, "text-anchor='middle' font-weight='bold'");
    for (const double tick : x.ticks())
        svg += line(x(tick), plotTop, x(tick), plotBottom, grid) +
               text(x(tick), plotBottom + 16, scaledNumber(tick), centred);
    for (const double tick : y.ticks()) {
        svg += line(plotLeft, y(tick), plotRight, y(tick), grid) +
               text(plotLeft - 6, y(tick) + 4, scaledNumber(tick), "text-anchor='end'");
    }
    svg += line(plotLeft, plotBottom, plotRight, plotBottom, "stroke='#555'");
    svg += line(plotLeft, plotTop, plotLeft, plotBottom, "stroke='#555'");
    svg += text((plotLeft + plotRight) / 2, plotBottom + 34, chart.x.label, centred);
    return svg + text(-(plotTop + plotBottom) / 2, 14, chart.y.label, "text-anchor='middle' transform='rotate(-90)'");
}

std::string drawn(const Series& series, std::size_t index, const Scale& x, const Scale& y)
{
    constexpr std::array dashes{"none", "7,3", "2,3", "9,3,2,3"};
    const char* colour = seriesColours[index % seriesColours.size()];
    const std::string stroke =
        concat("stroke='", colour, "' stroke-width='2' stroke-dasharray='", dashes[index % dashes.size()], "'");
    std::string svg;
    std::string points;
    std::string upper;
    std::string lower;
    const bool isArea = series.style == Series::Style::Area;
    const bool isJoined = !isArea && series.style != Series::Style::Points;
    for (std::size_t i = 0; i < series.x.size(); ++i) {
        if (!std::isfinite(series.x[i] + series.y[i]))
            continue;
        const double across = x(series.x[i]);
        points += isJoined ? concat(across, ",", y(series.y[i]), " ") : "";
        if (isArea) {
            upper += concat(across, ",", y(series.high[i]), " ");
            lower.insert(0, concat(across, ",", y(series.low[i]), " "));
        } else if (!series.low.empty()) {
            svg += line(across, y(series.low[i]), across, y(series.high[i]), concat("stroke='", colour, "'"));
        }
        if (series.style == Series::Style::MarkedLine || series.style == Series::Style::Points)
            svg += concat("<circle cx='", across, "' cy='", y(series.y[i]), "' r='", series.x.size() > 40 ? 1.5 : 3,
                          "' fill='", colour, "'/>\n");
    }
    if (isArea)
        svg += concat("<polygon opacity='0.2' fill='", colour, "' points='", upper, lower, "'/>\n");
    const double legendY = legendTop + legendStep * static_cast<double>(index);
    return concat(svg, "<polyline fill='none' ", stroke, " points='", points, "'/>\n",
                  series.name.empty() ? "" : line(plotLeft, legendY - 4, plotLeft + 28, legendY - 4, stroke),
                  text(plotLeft + 36, legendY, series.name, ""));
}

} // namespace

std::string svgChart(const Chart& chart)
{
    const Scale x{chart.xLimits(), chart.x.logarithmic, plotLeft, plotRight};
    const Scale y{chart.yLimits(), chart.y.logarithmic, plotBottom, plotTop};
    const double height = legendTop + legendStep * static_cast<double>(chart.series.size());
    std::string svg =
        concat("<svg xmlns='http://www.w3.org/2000/svg' width='", imageWidth, "' height='", height, "' viewBox='0 0 ",
               imageWidth, " ", height, "' font-family='sans-serif' font-size='12' fill='#222'>\n", axes(chart, x, y));
    if (chart.guideY)
        svg += line(plotLeft, y(*chart.guideY), plotRight, y(*chart.guideY), "stroke='#777' stroke-dasharray='4,4'");
    for (std::size_t i = 0; i < chart.series.size(); ++i)
        svg += drawn(chart.series[i], i, x, y);
    return svg + "</svg>\n";
}

} // namespace warpfit
