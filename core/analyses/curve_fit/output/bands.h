#pragma once

#include "core/analyses/curve_fit/model/curve_model.h"

namespace warpfit::curve_fit {

/// At some x: the fitted curve, the interval of the curve, and that of a new measurement.
struct Band {
    Numbers fit;
    Numbers fitLow;
    Numbers fitHigh;
    Numbers newLow;
    Numbers newHigh;

    explicit Band(std::size_t points = 0);
};

/// A least-squares fit, in the free parameters.
struct Estimate {
    Numbers point;
    Numbers constants;  ///< of the curve
    Numbers covariance; ///< 0 for a parameter that is held on a bound; NaN if it is not known
    double noiseSd = notANumber;
    double multiplier = notANumber; ///< an interval's half-width, in standard errors

    /// gᵀ·covariance·g, where element i of g is `slope(i)`.
    [[nodiscard]] double variance(const std::function<double(int)>& slope) const;
};

/// The bands of a least-squares fit, by the delta method. `x` is as FitSpec::predictAt.
[[nodiscard]] Band deltaBand(const CurveModel& model, const Estimate& estimate, const std::vector<Numbers>& x);

/// Computes bands from a posterior's draws.
class DrawnBands {
public:
    /// `model` must outlive this.
    DrawnBands(const CurveModel& model, std::size_t draws);

    /// The bands at `x`. `draws` holds the draws of each free parameter, and then of the noise unless it is fixed.
    [[nodiscard]] Band at(const std::vector<std::span<const double>>& draws, const Numbers& constants,
                          const std::vector<Numbers>& x, const std::stop_token& stop = {}) const;

private:
    const CurveModel& m_model;
    /// Evenly spread errors of the noise's shape, one for each draw.
    Numbers m_scores;
};

/// bands.csv, with its values empty.
[[nodiscard]] Table emptyBandTable(const FitSpec& spec, std::int64_t curves, const std::string& xUnit,
                                   const std::string& yUnit);
void fillBandTable(Table& table, std::int64_t curve, const Band& band);

} // namespace warpfit::curve_fit
