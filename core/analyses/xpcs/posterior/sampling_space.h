#pragma once

#include "core/analyses/xpcs/errors/uncertainty.h"
#include "core/solvers/prior.h"

namespace warpfit::xpcs {

/// The coordinates that chains move in: the nearly linear ones of the fit, transformed to remove nearby bounds.
class SamplingSpace {
public:
    struct Site {
        Parameters parameters{};
        bool isInside = false; ///< whether the parameters are within all their bounds
        double logPrior = 0;   ///< including the log Jacobians of all transforms
        Vector priorSlope;
        Square toSlopes;
    };

    /// `spec` must outlive this.
    SamplingSpace(const LeastSquares& fit, const Uncertainty& uncertainty, const FitSpec& spec,
                  const Experiment& experiment);

    /// The indices of the parameters that are not fixed.
    [[nodiscard]] const std::vector<int>& free() const { return m_free; }
    /// `position` has a value for each free parameter, and the site's derivatives are in the same order.
    [[nodiscard]] Site at(const double* position) const;
    [[nodiscard]] const Numbers& start() const { return m_start; }
    /// Returns a matrix S, row by row, such that S·Sᵀ is roughly the posterior covariance from one of `shards` shards.
    [[nodiscard]] Numbers shape(int shards) const;

private:
    void chooseCoordinates(const Parameters& best, const Parameters& errors);
    /// Adds the transform for one coordinate. Returns `value`, moved inside its bounds if it is on or near one.
    double addScale(int index, double value, double error);

    const FitSpec& m_spec;
    Coordinates m_coordinates;
    Vector m_centre;
    std::vector<int> m_free;
    std::vector<BoundedPrior> m_scales;
    Numbers m_start;
    Square m_precision;               ///< from the data
    Vector m_widest = Vector::Ones(); ///< the upper limit on each coordinate's assumed SD
    Square m_priorPrecision;
};

} // namespace warpfit::xpcs
