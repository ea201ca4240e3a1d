#include "core/analyses/power/tasks/calibration.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <numeric>

// Calibrates efficacy thresholds to a type I error α by simulation.
//
// Each trial has a largest factor of the thresholds' normal scores at which it would show efficacy at some look. The
// answer is the upper α quantile of that, so that at most ⌊α·trials⌋ trials reach it.
//
// The kernels bin the bit pattern of a float that is inverse to the factor. The first pass has 4,096 bins of 2¹⁸
// patterns, 32 for each power of two. The second repeats the same trials, and splits the bin that holds the quantile
// into bins of 2⁷ patterns, a relative width of at most 2⁻¹⁶. The factor is raised by as much again, so that rounding
// lets no further outcome of a binary trial through. The 1 + 10⁻¹⁴ keeps a whole α·trials from being rounded down.
//
// Where accrual can stop, or a network hands over near a threshold, the trials depend on the factor. They are then run
// three times over, each at the factor that the last found.

namespace warpfit::power {
namespace {

// Bins are ranges of a float's bits, which rise with its value.
constexpr Histogram coarse{Histogram::Of::ScoreRatio, Histogram::maxBins, 0, 18};
constexpr int fineShift = 7;
constexpr std::size_t conditionsAtOnce = 512;

/// The bit pattern of the smallest value in a bin.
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

double factorOf(int bits)
{
    return bits <= 0 ? unbounded : (1 + 0x1p-16) * Histogram::ratioUnit / std::bit_cast<float>(bits);
}

/// Takes every coarse bin with a rate between α/10 and 4α.
void addCurve(const TrialCondition& condition, const Tally& tally, double alpha, Calibration& calibration)
{
    double score = 0;
    for (const Look& look : condition.looks)
        score = std::ranges::max(look.calibratedScores) > 0 ? std::ranges::max(look.calibratedScores) : score;
    for (std::ptrdiff_t bin = std::ssize(tally.bins) - 1; bin > 0; --bin) {
        const double rate = static_cast<double>(tally.bins[bin - 1]) / static_cast<double>(tally.trials);
        if (const double z = score * factorOf(edgeOf(coarse, bin));
            z > 0.1 && z < 5.2 && rate > alpha / 10 && rate < 4 * alpha) {
            calibration.thresholds.push_back(0.5 * std::erfc(-z / std::numbers::sqrt2));
            calibration.rates.push_back(rate);
        }
    }
}

std::vector<Calibration> calibrateOnce(const std::vector<TrialCondition>& conditions, double alpha, RunOptions options,
                                       TrialRunner& runner)
{
    const auto allowed = static_cast<std::int64_t>(alpha * static_cast<double>(options.trials) * (1 + 1e-14));
    std::vector<Calibration> calibrations(conditions.size());
    options.histograms.assign(conditions.size(), coarse);
    std::vector<Tally> tallies = runner.run(conditions, options, "Calibrating");
    for (std::size_t i = 0; i < conditions.size(); ++i) {
        // The first and last fine bins take all that is outside the coarse one.
        options.histograms[i] = {coarse.of, (1 << (coarse.shift - fineShift)) + 2,
                                 crossing(tallies[i], coarse, allowed) - (1 << fineShift), fineShift};
        addCurve(conditions[i], tallies[i], alpha, calibrations[i]);
    }
    tallies = runner.run(conditions, options, "Calibrating");
    for (std::size_t i = 0; i < conditions.size(); ++i)
        calibrations[i].factor = factorOf(crossing(tallies[i], options.histograms[i], allowed) - 1);
    return calibrations;
}

} // namespace

std::vector<Calibration> calibrate(std::span<const TrialCondition> conditions, double alpha, const RunOptions& options,
                                   TrialRunner& runner)
{
    RunOptions fresh = options.plain();
    fresh.seed ^= 0x9E3779B97F4A7C15;
    std::vector<Calibration> all;
    for (std::size_t first = 0; first < conditions.size(); first += conditionsAtOnce) {
        std::vector<TrialCondition> part;
        std::ranges::transform(conditions.subspan(first, std::min(conditionsAtOnce, conditions.size() - first)),
                               std::back_inserter(part), &TrialCondition::withoutFutility);
        std::vector<Calibration> found = calibrateOnce(part, alpha, fresh, runner);
        for (int round = 1; round < 3; ++round) {
            std::vector<TrialCondition> dependent;
            std::vector<Calibration*> places;
            for (std::size_t i = 0; i < part.size(); ++i) {
                if ((part[i].design.rules.stopsAccrual || options.network) && std::isfinite(found[i].factor)) {
                    dependent.emplace_back(part[i]).calibrate(found[i].factor);
                    places.push_back(&found[i]);
                }
            }
            for (std::size_t i = 0; Calibration & again : calibrateOnce(dependent, alpha, fresh, runner))
                *places[i++] = std::move(again);
        }
        std::ranges::move(found, std::back_inserter(all));
    }
    return all;
}

} // namespace warpfit::power
