#pragma once

// What either method finds, before it is laid out as a result.

#include "core/analyses/curve_fit/tasks/curve_model.h"
#include "core/curves/curve_input.h"

namespace warpfit::curve_fit {

enum class Status : std::uint8_t { Ok, AtBound, Unidentified, NotConverged, BadStart, TooFewPoints, Unreliable, BadX };

/// In the order of Status.
inline constexpr std::array statusNames{"ok",        "at_bound",       "unidentified", "not_converged",
                                        "bad_start", "too_few_points", "unreliable",   "bad_x"};

/// A parameter or derived value, for each curve. Least squares fills in its mean, sd, low and high.
struct Quantity {
    std::string name;
    std::string unit;
    std::vector<DrawSummary> values;
};

struct Estimates {
    /// Creates the quantities with all values empty: the parameters, then under Bayes the noise, then the derived
    /// values.
    Estimates(const CurveModel& model, const curves::CurveInput& input);

    std::vector<Status> statuses;
    std::vector<Column> statistics; ///< the method's own columns
    std::vector<Quantity> quantities;
    std::vector<int> freeQuantities; ///< indices of the free parameters, then of the noise if it is sampled
    int firstDerived = 0;
    Array covariance; ///< a matrix of all the parameters for each curve; 0 for a fixed parameter
    std::map<std::string, Table> tables;
    std::map<std::string, Array> draws;

    /// Gives the curve its fixed values, and the covariance of its free parameters.
    void setKnown(const CurveModel& model, std::int64_t curve, std::span<const double> freeCovariance);

    /// Lays the estimates out as a result. The caller adds the summary.
    [[nodiscard]] Result result(const FitSpec& spec, const curves::CurveInput& input) &&;
};

/// The memory that the estimates of so many curves and their result take, without any draws.
[[nodiscard]] double estimateBytes(const FitSpec& spec, std::int64_t curves);

} // namespace warpfit::curve_fit
