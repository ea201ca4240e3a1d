#pragma once

// What either method finds, before it is laid out as a result.

#include "core/analyses/curve_fit/input/fit_input.h"
#include "core/analyses/curve_fit/output/fit_rows.h"

namespace warpfit::curve_fit {

/// A parameter or derived value, for each curve.
struct Quantity {
    std::string name;
    std::string unit;
    std::vector<Numbers> columns; ///< in the order of `columnSuffixes`

    void set(std::int64_t curve, const DrawSummary& summary);
};

struct Estimates {
    /// Creates the quantities with all values empty: the parameters, then under Bayes the noise, then the derived
    /// values.
    Estimates(const FitSpec& spec, const FitInput& input);

    std::vector<Status> statuses;
    std::vector<Column> statistics; ///< the method's own columns
    std::vector<Column> extras;     ///< columns that give way to a quantity or condition of the same name
    std::vector<Quantity> quantities;
    int firstDerived = 0;
    std::map<std::string, Table> tables;
    /// `covariance` has a matrix of all the parameters for each curve, with 0 for a fixed one. There are also any
    /// draws, and each curve's origin.
    std::map<std::string, Array> arrays;
    std::vector<std::string> warnings;

    [[nodiscard]] int placeOf(const std::string& quantity) const;
    /// The places of a model's free parameters, then of the noise if it is sampled, and then of its derived values.
    [[nodiscard]] std::vector<int> placesOf(const CurveModel& model) const;

    /// Gives the curve the values that the model fixes, and the covariance of its free parameters, which are at
    /// `places`.
    void setKnown(const FitSpec& spec, std::span<const int> places, std::int64_t curve, const double* freeCovariance);

    /// Lays the estimates out as a result. The caller adds the summary.
    [[nodiscard]] Result result(const FitSpec& spec, const FitInput& input) &&;
};

/// The memory that the estimates of so many curves and their result take, without any draws.
[[nodiscard]] double estimateBytes(const FitSpec& spec, std::int64_t curves);

} // namespace warpfit::curve_fit
