#include "core/analyses/power/tasks/calibration.h"

#include <algorithm>
#include <bit>
#include <numeric>

// Calibrates an efficacy threshold to a type I error α by simulation.
//
// A trial shows efficacy at some look exactly if its smallest tail probability over the looks is at most the tail
// threshold. The answer is therefore the α quantile of that minimum: the largest tail threshold that at most ⌊α·trials⌋
// trials reach, rounded down to the resolution of a histogram.
//
// The histograms bin a float's bit pattern, which increases with its value. The first pass has 4,096 bins of 2¹⁸
// patterns, which cover 0 to 2 with 32 bins for each power of two. The second repeats the same trials, and splits the
// bin that holds the quantile into bins of 2⁷ patterns, a relative width of at most 2⁻¹⁶. The factor 1 + 10⁻¹⁴ keeps a
// whole α·trials from being rounded down. The curve for charts takes every fourth coarse bin with a rate between α/10
// and 4α.

namespace warpfit::power {
namespace {

// Bins are ranges of a float's bits, which rise with its value.
constexpr Histogram coarse{Histogram::Of::MinTail, Histogram::maxBins, 0, 18};
constexpr int fineShift = 7;
constexpr std::size_t conditionsAtOnce = 512;

/// The bit pattern of the smallest tail probability in a bin.
int edgeOf(const Histogram& histogram, std::ptrdiff_t bin)
{
    return histogram.first + (static_cast<int>(bin) << histogram.shift);
}

/// Makes the bins cumulative, and returns the edge of the first that takes the count above `allowed`.
int crossing(Tally& tally, const Histogram& histogram, std::int64_t allowed)
{
    std::partial_sum(tally.bins.begin(), tally.bins.end(), tally.bins.begin());
    return edgeOf(histogram, std::ranges::upper_bound(tally.bins, allowed) - tally.bins.begin());
}

Calibration curveOf(const Tally& tally, double alpha)
{
    Calibration calibration;
    for (std::ptrdiff_t bin = std::ssize(tally.bins) - 4; bin > 0; bin -= 4) {
        const double rate = static_cast<double>(tally.bins[bin - 1]) / static_cast<double>(tally.trials);
        if (const double tail = std::bit_cast<float>(edgeOf(coarse, bin));
            tail < 1 && tail > 1e-7 && rate > alpha / 10 && rate < 4 * alpha) {
            calibration.thresholds.push_back(1 - tail);
            calibration.rates.push_back(rate);
        }
    }
    return calibration;
}

} // namespace

std::vector<Calibration> calibrate(std::span<const TrialCondition> conditions, double alpha, const RunOptions& options,
                                   TrialRunner& runner)
{
    const auto allowed = static_cast<std::int64_t>(alpha * static_cast<double>(options.trials) * (1 + 1e-14));
    std::vector<Calibration> calibrations;
    for (std::size_t first = 0; first < conditions.size(); first += conditionsAtOnce) {
        const auto part = conditions.subspan(first, std::min(conditionsAtOnce, conditions.size() - first));
        std::vector<TrialCondition> unstopped(part.begin(), part.end());
        for (TrialCondition& condition : unstopped)
            condition.setTail(Look::untested);
        RunOptions counting = options.plain();
        counting.histograms.assign(part.size(), coarse);
        std::vector<Tally> tallies = runner.run(unstopped, counting, "Calibrating");
        for (std::size_t i = 0; i < part.size(); ++i) {
            // The first and last fine bins take all that is outside the coarse one.
            counting.histograms[i] = {coarse.of, (1 << (coarse.shift - fineShift)) + 2,
                                      crossing(tallies[i], coarse, allowed) - (1 << fineShift), fineShift};
            calibrations.push_back(curveOf(tallies[i], alpha));
        }
        tallies = runner.run(std::move(unstopped), counting, "Calibrating");
        for (std::size_t i = 0; i < part.size(); ++i) {
            const int bits = crossing(tallies[i], counting.histograms[i], allowed) - 1;
            calibrations[first + i].tail = bits < 0 ? Look::untested : std::min(std::bit_cast<float>(bits), 1.0F);
        }
    }
    return calibrations;
}

} // namespace warpfit::power
