#pragma once

// Summaries of a sampler's draws, and diagnostics of their convergence. draw_summary.cpp gives the method. The limits
// of 1.01 for R̂ and 400 for the effective sample size are those recommended by Vehtari et al. (2021).

#include "core/math/double_lanes.h"

#include <array>
#include <span>
#include <vector>

namespace warpfit {

/// Which interval to report.
struct IntervalRule {
    double level = 0.95;
    bool shortest = false; ///< else it has equal tails
};

/// The interval of the draws, which it reorders. Both ends are NaN if any draw is not finite.
[[nodiscard]] std::array<double, 2> intervalOf(std::span<double> draws, IntervalRule rule);

struct DrawSummary {
    double mean = notANumber;
    double sd = notANumber;
    double low = notANumber;
    double high = notANumber;
    double median = notANumber;
    double rhat = notANumber; ///< this and the next two stay NaN for a constant
    double essBulk = notANumber;
    double essTail = notANumber;

    [[nodiscard]] bool isDoubtful() const { return rhat > 1.01 || essBulk < 400 || essTail < 400; }
};

/// The rank-normalised split diagnostics of Vehtari et al. (2021), for chains of one size. Threads may share it.
class DrawSummariser {
public:
    DrawSummariser(int chains, int draws, IntervalRule rule);

    /// `draws` holds one chain after another. The whole summary is NaN if any draw is not finite.
    [[nodiscard]] DrawSummary summarise(std::span<const double> draws) const;

private:
    [[nodiscard]] std::vector<double> halves(std::span<const double> draws) const;
    [[nodiscard]] std::vector<double> normalScores(const std::vector<double>& values) const;

    int m_chains;
    int m_draws;
    IntervalRule m_rule;
    std::vector<double> m_scores; ///< the normal score of each rank
};

} // namespace warpfit
