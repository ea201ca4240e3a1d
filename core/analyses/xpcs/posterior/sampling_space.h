#pragma once

#include "core/analyses/xpcs/tasks/uncertainty.h"
#include "core/solvers/prior.h"

namespace warpfit::xpcs {

/// The coordinates that chains move in: the straight ones of a fit, freed of the bounds that are near.
class SamplingSpace {
public:
    struct Site {
        Parameters parameters{};
        bool isInside = false; ///< all the bounds
        double logPrior = 0;   ///< with every Jacobian
        Vector priorSlope;
        Square toSlopes;
    };

    /// `spec` must outlive this.
    SamplingSpace(const LeastSquares& fit, const Uncertainty& uncertainty, const FitSpec& spec, double referenceTime);

    /// The parameters that move.
    [[nodiscard]] const std::vector<int>& free() const { return m_free; }
    /// A position has a value for each of those, and a site's derivatives are in that order too.
    [[nodiscard]] Site at(const double* position) const;
    [[nodiscard]] const Numbers& start() const { return m_start; }
    /// By rows: S such that S·Sᵀ is roughly the covariance of the posterior from so many shards' share of the data.
    [[nodiscard]] Numbers shape(int shards) const;

private:
    void chooseCoordinates(const Parameters& best, const Parameters& errors);
    /// Returns the coordinate, moved inside its bounds.
    double addScale(int index, double value, double error);

    const FitSpec& m_spec;
    Coordinates m_coordinates;
    Vector m_centre;
    std::vector<int> m_free;
    std::vector<BoundedPrior> m_scales;
    Numbers m_start;
    Square m_precision;               ///< from the data
    Vector m_widest = Vector::Ones(); ///< that a position's SD is taken to be
    Square m_priorPrecision;
};

} // namespace warpfit::xpcs
