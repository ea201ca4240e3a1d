#pragma once

// Turns a benchmark's timings into the tables and charts that the window, the command line and the report share.

#include "core/benchmark/measurements.h"
#include "core/io/charts/chart.h"

namespace warpfit {

/// How a contender did on one workload, beside the first contender.
struct Comparison {
    Contender contender;
    std::optional<double> headlinePerSecond;
    double peakPerSecond = 0;
    bool correct = true;
    std::optional<double> difference; ///< at the largest size that both ran; nothing for the first contender
    bool agrees = true;
    std::optional<double> speedUp; ///< of the headline figures; nothing if the answers disagree, or one is interpreted
    std::optional<std::int64_t> crossover; ///< the smallest size from which it stays ahead
};

[[nodiscard]] std::vector<Comparison> compare(const WorkloadResults& workload);

/// A row of text for each workload and contender, after a row of headings.
[[nodiscard]] std::vector<std::vector<std::string>> comparisonTable(const Measurements& measurements);
/// Start-up times and skipped sizes, as sentences.
[[nodiscard]] std::vector<std::string> remarks(const Measurements& measurements);

[[nodiscard]] Chart rateAgainstTime(const WorkloadResults& workload);
/// Medians, with the range of the timings as a band.
[[nodiscard]] Chart rateAgainstSize(const WorkloadResults& workload);

} // namespace warpfit
