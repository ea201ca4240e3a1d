#include "core/analyses/power/settings/design/boundaries.h"

#include "core/solvers/quantiles.h"

#include <boost/math/tools/toms748_solve.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

// Computes the threshold at each look of a group-sequential boundary.
//
// Under the null, the score statistic is a Brownian motion W(t) in the information fraction t, and a bound z is crossed
// if W(t) > z·√t. The density of the paths that have not yet crossed is carried from look to look by Simpson's rule
// (Armitage, McPherson and Rowe 1969). Each bound is returned as the tail threshold 1 − Φ(z).
//
// With alpha spending (Lan and DeMets 1983), each bound is solved for so that the chance of having crossed by t is
//   O'Brien-Fleming type:           2·(1 − Φ(Φ⁻¹(1 − α/2)/√t))
//   Pocock type:                    α·ln(1 + (e − 1)·t)
//   Hwang, Shih and DeCani (1990):  α·(1 − e^−γt)/(1 − e^−γ), or α·t if γ = 0.
// The bounds of Wang and Tsiatis (1987) are C·t^(δ − ½), where C gives the total α or the final threshold. The other
// forms without an alpha need no integration: the threshold is linear in t, or the final tail threshold is scaled by
// t^(ρ/2) or by the share of α = 0.025 that O'Brien-Fleming spending has used.
//
// The grid starts 6.5 SDs below 0 (or below a negative bound), and has at least 6 intervals per SD of the increments
// before and after the look. The normal kernel is cut off at 14 SDs for upward moves and 8 for downward ones. These are
// tuning choices; docs/power_methods.md gives the accuracy.

namespace warpfit::power {
namespace {

constexpr double highestScore = 37; // the normal tail underflows a double soon after this

double upperTail(double z)
{
    return 0.5 * std::erfc(z / std::numbers::sqrt2);
}

/// The root of a decreasing function, or the nearer end of the range if it has none there.
double rootOf(const std::function<double(double)>& function, double low, double high)
{
    if (function(low) <= 0)
        return low;
    if (function(high) >= 0)
        return high;
    std::uintmax_t iterations = 100;
    return boost::math::tools::toms748_solve(
               function, low, high, [](double a, double b) { return b - a < 1e-8; }, iterations)
        .second;
}

/// The paths of Brownian motion that have not crossed a bound yet (Armitage, McPherson and Rowe 1969).
class Survivors {
public:
    /// The chance of first crossing `z` standard deviations at `time`.
    [[nodiscard]] double crossing(double time, double z) const
    {
        double sum = 0;
        for (std::size_t i = 0; i < m_places.size(); ++i)
            sum += m_masses[i] * upperTail((z * std::sqrt(time) - m_places[i]) / std::sqrt(time - m_time));
        return sum;
    }

    /// Advances to `time` and drops the paths that cross `z` there. The grid must also be fine enough for the step to
    /// `nextTime`.
    void pass(double time, double z, double nextTime)
    {
        const double sd = std::sqrt(time - m_time);
        const double low = (std::min(z, 0.0) - 6.5) * std::sqrt(time);
        const double length = z * std::sqrt(time) - low;
        const int intervals = 2 * static_cast<int>(std::ceil(3 * length / std::min(sd, std::sqrt(nextTime - time))));
        Numbers places;
        Numbers masses;
        for (int i = 0; i <= intervals; ++i) {
            const double place = places.emplace_back(low + length * i / intervals);
            double density = 0;
            for (auto from = std::ranges::lower_bound(m_places, place - 14 * sd);
                 from != m_places.end() && *from < place + 8 * sd; ++from)
                density += m_masses[from - m_places.begin()] * std::exp(-0.5 * std::pow((place - *from) / sd, 2));
            const int weight = i == 0 || i == intervals ? 1 : 2 + 2 * (i % 2);
            masses.push_back(density / (sd * std::sqrt(2 * std::numbers::pi)) * weight * length / (3 * intervals));
        }
        m_time = time;
        m_places = std::move(places);
        m_masses = std::move(masses);
    }

private:
    double m_time = 0;
    Numbers m_places{0};
    Numbers m_masses{1};
};

/// Calls `scoreAt(survivors, look)` for each look's bound, and returns the chance of crossing any.
double followBounds(const Numbers& times, const std::function<double(const Survivors&, std::size_t)>& scoreAt)
{
    Survivors survivors;
    double crossed = 0;
    for (std::size_t look = 0; look < times.size(); ++look) {
        const double z = std::clamp(scoreAt(survivors, look), -highestScore, highestScore);
        crossed += survivors.crossing(times[look], z);
        if (look + 1 < times.size())
            survivors.pass(times[look], z, times[look + 1]);
    }
    return crossed;
}

double obrienFlemingSpending(double alpha, double time)
{
    return 2 * upperTail(-normalQuantile(alpha / 2) / std::sqrt(time));
}

double spentBy(const Boundary& boundary, double time)
{
    if (boundary.type == "obf")
        return obrienFlemingSpending(boundary.alpha, time);
    if (boundary.type == "pocock")
        return boundary.alpha * std::log1p((std::numbers::e - 1) * time);
    return boundary.alpha *
           (boundary.shape == 0 ? time : std::expm1(-boundary.shape * time) / std::expm1(-boundary.shape));
}

Numbers spendingTailThresholds(const Boundary& boundary, const Numbers& times)
{
    Numbers tailThresholds;
    followBounds(times, [&](const Survivors& survivors, std::size_t look) {
        const double share = spentBy(boundary, times[look]) - (look == 0 ? 0 : spentBy(boundary, times[look - 1]));
        const double z =
            rootOf([&](double score) { return survivors.crossing(times[look], score) - share; }, -8, highestScore);
        tailThresholds.push_back(upperTail(z));
        return z;
    });
    return tailThresholds;
}

/// The constant C of the bounds C·t^(δ − ½).
double wangTsiatisConstant(const Boundary& boundary, const Numbers& times)
{
    if (std::isnan(boundary.alpha))
        return normalQuantile(boundary.final);
    const auto excess = [&](double constant) {
        return followBounds(times,
                            [&](const Survivors& /*survivors*/, std::size_t look) {
                                return constant * std::pow(times[look], boundary.shape - 0.5);
                            }) -
               boundary.alpha;
    };
    return rootOf(excess, normalQuantile(1 - boundary.alpha), highestScore);
}

Numbers atDistinctTimes(const Boundary& boundary, const Numbers& times)
{
    const bool isWangTsiatis = boundary.type == "wang_tsiatis";
    if (!isWangTsiatis && !std::isnan(boundary.alpha))
        return spendingTailThresholds(boundary, times);
    const double constant = isWangTsiatis ? wangTsiatisConstant(boundary, times) : 0;
    Numbers tailThresholds(times.size());
    std::ranges::transform(times, tailThresholds.begin(), [&](double time) {
        if (isWangTsiatis)
            return upperTail(constant * std::pow(time, boundary.shape - 0.5));
        if (boundary.type == "linear")
            return 1 - std::lerp(boundary.start, boundary.end, time);
        return (1 - boundary.final) * (boundary.type == "obf" ? obrienFlemingSpending(0.025, time) / 0.025
                                                              : std::pow(time, boundary.shape / 2));
    });
    return tailThresholds;
}

} // namespace

Numbers boundaryTailThresholds(const Boundary& boundary, const Numbers& times)
{
    constexpr double leastStep = 5e-7;
    Numbers distinct;
    std::vector<std::size_t> looks;
    for (std::size_t look = 0; look < times.size(); ++look) {
        if (look + 1 == times.size() ||
            (times[look] > (looks.empty() ? 0 : distinct.back()) + leastStep && times[look] < 1 - leastStep)) {
            distinct.push_back(times[look]);
            looks.push_back(look);
        }
    }
    Numbers tailThresholds(times.size(), notANumber);
    for (std::size_t i = 0; const double tail : atDistinctTimes(boundary, distinct))
        tailThresholds[looks[i++]] = tail;
    return tailThresholds;
}

} // namespace warpfit::power
