#pragma once

#include "core/analyses/curve_fit/fitting/curve_batch.h"

namespace warpfit::curve_fit {

/// A batch's curves, each with all the other curves of a global fit as a quadratic in its shared parameters.
class WithOtherCurves final : public Objective {
public:
    /// `batch` must outlive this.
    explicit WithOtherCurves(CurveBatch& batch);

    Eigen::MatrixXd centres;    ///< a column of the shared values for each curve
    Eigen::MatrixXd quadratics; ///< a column for each curve: the others' sums at its centre, but for their rss

    [[nodiscard]] int size() const override { return m_batch.size(); }
    [[nodiscard]] LeastSquaresProblem problem(int curve) const override { return m_batch.problem(curve); }
    [[nodiscard]] Numbers sums(const Trials& trials) override;
    void sumsAt(int curve, const double* point, double* sums) override;
    double derivedAt(int curve, int which, const double* point, double* gradient) override
    {
        return m_batch.derivedAt(curve, which, point, gradient);
    }

    /// Adds the quadratic to the curve's own sums at a point.
    void addOthers(int curve, const double* point, double* sums) const;

private:
    CurveBatch& m_batch;
};

} // namespace warpfit::curve_fit
