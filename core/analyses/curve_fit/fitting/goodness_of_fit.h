#pragma once

#include "core/analyses/curve_fit/fitting/curve_batch.h"

namespace warpfit::curve_fit {

/// What a fit's misses say of it. The misses are those of CurveModel, and are not smoothed.
struct GoodnessOfFit {
    double points = 0;
    double squares = notANumber;
    double correlation = notANumber; ///< of neighbours along x
    double constantRss = notANumber; ///< the squares that the best constant leaves
    double lineRss = notANumber;     ///< and the best straight line
    double pureError = notANumber;   ///< the squares about the means of replicates
    double distinctPoints = 0;       ///< 0 unless half of the points have a replicate
    /// The correlation of the squared misses with the fitted value, times the root of the number of points.
    double unevenness = 0;
    double varianceSpread = 0; ///< the relative variance of the part of the squared misses that goes with it

    /// Whether a fit of so many parameters could be a wrong optimum.
    [[nodiscard]] bool isDoubtful(int parameters) const { return points - parameters < 20 || showsMisfit(); }
    /// Whether neighbouring misses agree, or a straight line does half as well.
    [[nodiscard]] bool showsMisfit() const
    {
        const bool looksRight = correlation < 2 / std::sqrt(points) && 2 * squares < lineRss;
        return !looksRight;
    }
    /// Whether the noise changes with the fitted value, by Koenker's test at 5%.
    [[nodiscard]] bool hasUnevenNoise() const { return points >= 20 && std::abs(unevenness) > 1.96; }
    /// The p-value of the misfit where the noise is not known: against replicates if there are enough, and else from
    /// the correlation.
    [[nodiscard]] double pOfStructure(double parameters) const;
};

[[nodiscard]] GoodnessOfFit goodnessOf(CurveBatch& batch, int curve, const double* point);

/// The scale of Student's t with 4 degrees of freedom, one step nearer to its maximum likelihood than `scale`. The new
/// scale's square is the first of the two sums over the second.
[[nodiscard]] std::array<double, 2> scaleSums(const Eigen::Ref<const Eigen::VectorXd>& misses, double scale);

} // namespace warpfit::curve_fit
