#include "core/analyses/curve_fit/global/with_other_curves.h"

namespace warpfit::curve_fit {

WithOtherCurves::WithOtherCurves(CurveBatch& batch)
    : centres(batch.size() - batch.model().ownCount, batch.count()),
      quadratics(sumCount(static_cast<int>(centres.rows())), batch.count()), m_batch(batch)
{
}

Numbers WithOtherCurves::sums(const Trials& trials)
{
    Numbers all = m_batch.sums(trials);
    for (std::size_t i = 0; i < trials.count(); ++i)
        addOthers(trials.problems[i], trials.point(i), &all[i * sumCount(size())]);
    return all;
}

void WithOtherCurves::sumsAt(int curve, const double* point, double* sums)
{
    m_batch.sumsAt(curve, point, sums);
    addOthers(curve, point, sums);
}

void WithOtherCurves::addOthers(int curve, const double* point, double* sums) const
{
    const auto shared = static_cast<int>(centres.rows());
    const int own = size() - shared;
    const double* gradient = &quadratics(1, curve);
    const double* curvature = gradient + shared;
    double* products = sums + sumCount(size()) - shared * (shared + 1) / 2;
    const auto offset = [&](int i) { return point[own + i] - centres(i, curve); };
    for (int i = 0; i < shared; ++i) {
        sums[0] += 2 * gradient[i] * offset(i);
        sums[1 + own + i] += gradient[i];
        for (int j = i; j < shared; ++j, ++curvature) {
            *products++ += *curvature;
            sums[0] += (i == j ? 1 : 2) * *curvature * offset(i) * offset(j);
            sums[1 + own + i] += *curvature * offset(j);
            sums[1 + own + j] += i == j ? 0 : *curvature * offset(i);
        }
    }
}

} // namespace warpfit::curve_fit
