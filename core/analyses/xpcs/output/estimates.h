#pragma once

// The rows of table.csv.

#include "core/analyses/xpcs/posterior/posterior.h"
#include "core/io/data/row_table.h"
#include "core/solvers/draw_summary.h"

namespace warpfit::xpcs {

struct Estimate {
    std::string name;
    std::string unit;
    Bin bin{notANumber, notANumber}; ///< where it belongs to one, or to one of several rings
    double value = notANumber;
    Errors errors;
    bool isLogarithmic = false;                  ///< whether its interval is symmetric in its logarithm
    std::optional<std::array<double, 2>> limits; ///< of its interval, where its error does not give them
    DrawSummary posterior;
    Numbers draws;
    bool isFixed = false;
    bool isAtBound = false;
    bool isUnidentified = false;
    bool isUnconverged = false;

    /// The 95% interval.
    [[nodiscard]] std::array<double, 2> interval() const;
    [[nodiscard]] std::vector<NamedCell> cells() const;
};

/// The parameters, the mean rates, and each map's contrast and offset. `posterior` is null under least squares.
[[nodiscard]] std::vector<Estimate> estimatesOf(const LeastSquares& fit, const Uncertainty& uncertainty,
                                                const Posterior* posterior, const FitSpec& spec,
                                                const Experiment& experiment);

[[nodiscard]] std::vector<std::string> warningsOf(const std::vector<Estimate>& estimates, Model model);

} // namespace warpfit::xpcs
