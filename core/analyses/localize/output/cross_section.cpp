#include "core/analyses/localize/output/cross_section.h"

#include "core/base/text.h"
#include "core/math/lanes.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>

// A profile's peak is the maximum-likelihood mixture of a Gaussian and an even spread, found by expectation
// maximisation (Dempster, Laird and Rubin 1977) from the fullest bin of a histogram. It is fitted to the places
// themselves, so its width does not depend on the bins. It must gain 10 in log likelihood over the even spread alone,
// and the line must reach two standard deviations to each side of it. Those two limits are tuning choices.

namespace warpfit::localize {
namespace {

Numbers binCounts(const Numbers& placesNm, double lengthNm)
{
    const double bins = std::clamp(std::ceil(2 * std::sqrt(placesNm.size())), 10.0, 100.0);
    Numbers counts(static_cast<std::size_t>(bins));
    for (const double place : placesNm)
        ++counts[static_cast<std::size_t>(std::min(place / lengthNm * bins, bins - 1))];
    return counts;
}

double densityOfPeak(const ProfilePeak& peak, double nm)
{
    return peak.share * std::exp(-0.5 * square((nm - peak.centreNm) / peak.sigmaNm)) /
           (peak.sigmaNm * std::sqrt(2 * std::numbers::pi));
}

} // namespace

double Strip::lengthNm() const
{
    return std::hypot(toNm[0] - fromNm[0], toNm[1] - fromNm[1]);
}

Table crossSection(const TableRows& spots, const Strip& strip)
{
    const double length = strip.lengthNm();
    const double cosine = (strip.toNm[0] - strip.fromNm[0]) / length;
    const double sine = (strip.toNm[1] - strip.fromNm[1]) / length;
    const Column& x = spots.table().column("x_nm");
    const Column& y = spots.table().column("y_nm");
    Integers within;
    Numbers along;
    for (std::size_t i = 0; i < spots.size(); ++i) {
        const double dx = x.number(spots[i]) - strip.fromNm[0];
        const double dy = y.number(spots[i]) - strip.fromNm[1];
        const double distance = dx * cosine + dy * sine;
        if (distance >= 0 && distance <= length && std::abs(dy * cosine - dx * sine) <= strip.thicknessNm / 2) {
            within.push_back(static_cast<std::int64_t>(spots[i]));
            along.push_back(distance);
        }
    }
    const TableRows rows(spots.table(), &within);
    const Numbers lateralErrors = rows.numbers("x_se_nm");
    Numbers depthErrors = rows.numbers("z_se_nm");
    for (std::size_t i = 0; i < depthErrors.size(); ++i) // another program's table may lack them
        depthErrors[i] = std::isnan(depthErrors[i]) ? lateralErrors[i] : depthErrors[i];
    return {{{"x_nm", "nm", along},
             {"y_nm", "nm", rows.numbers("z_nm")},
             {"z_nm", "nm", rows.numbers("z_nm")},
             {"frame", "", rows.numbers("frame")},
             {"x_se_nm", "nm", lateralErrors},
             {"y_se_nm", "nm", depthErrors},
             {"status", "", Labels{{"ok"}, std::vector<std::uint32_t>(within.size())}}}};
}

std::optional<ProfilePeak> highestPeakOf(const Numbers& placesNm, double lengthNm)
{
    const Numbers counts = binCounts(placesNm, lengthNm);
    const double binNm = lengthNm / static_cast<double>(counts.size());
    ProfilePeak peak{binNm * (0.5 + static_cast<double>(std::ranges::max_element(counts) - counts.begin())), binNm,
                     0.5};
    double gain = -HUGE_VAL;
    for (int round = 0; round < 500; ++round) {
        double weights = 0;
        double offsets = 0;
        double squares = 0;
        const double before = std::exchange(gain, 0);
        for (const double place : placesNm) {
            const double own = densityOfPeak(peak, place);
            const double both = own + (1 - peak.share) / lengthNm;
            gain += std::log(both * lengthNm);
            weights += own / both;
            offsets += own / both * (place - peak.centreNm);
            squares += own / both * square(place - peak.centreNm);
        }
        if (!(weights > 5))
            return std::nullopt;
        peak = {peak.centreNm + offsets / weights, std::sqrt(squares / weights - square(offsets / weights)),
                weights / static_cast<double>(placesNm.size())};
        if (gain - before < 1e-4)
            break;
    }
    const bool isWhole = peak.centreNm > 2 * peak.sigmaNm && peak.centreNm + 2 * peak.sigmaNm < lengthNm;
    return gain > 10 && isWhole ? std::optional(peak) : std::nullopt;
}

Chart profileChart(const Table& section, double lengthNm)
{
    const Numbers places = TableRows(section).numbers("x_nm");
    Series bars{.style = Series::Style::Bars, .y = binCounts(places, lengthNm), .colour = 0};
    const double binNm = lengthNm / static_cast<double>(bars.y.size());
    for (std::size_t bin = 0; bin < bars.y.size(); ++bin)
        bars.x.push_back((static_cast<double>(bin) + 0.5) * binNm);
    Chart chart{.x = {.label = "Along the line (nm)"}, .y = {.label = "Spots", .fromZero = true}, .series = {bars}};
    if (const std::optional<ProfilePeak> peak = highestPeakOf(places, lengthNm)) {
        Series& curve = chart.series.emplace_back(Series{
            .name = concat("FWHM ", roundedNumber(peak->widthNm()), " nm"), .style = Series::Style::Line, .colour = 1});
        constexpr int steps = 400;
        for (int step = 0; step <= steps; ++step) {
            const double nm = curve.x.emplace_back(lengthNm * step / steps);
            curve.y.push_back(static_cast<double>(places.size()) * binNm *
                              (densityOfPeak(*peak, nm) + (1 - peak->share) / lengthNm));
        }
    }
    return chart;
}

} // namespace warpfit::localize
