// Boost's distributions are slow to compile, so only this file sees them.

#include "core/solvers/quantiles.h"

#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

namespace warpfit {
namespace {

using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

} // namespace

double normalQuantile(double probability)
{
    return quantile(boost::math::normal_distribution<double, InDouble>(), probability);
}

double studentQuantile(double probability, double degrees)
{
    return quantile(boost::math::students_t_distribution<double, InDouble>(degrees), probability);
}

double chiSquaredTail(double value, double degrees)
{
    if (value <= 0 || !std::isfinite(value))
        return std::isnan(value) ? value : (value > 0 ? 0 : 1);
    return boost::math::gamma_q(degrees / 2, value / 2, InDouble());
}

double fisherTail(double ratio, double upperDegrees, double lowerDegrees)
{
    const double share = lowerDegrees / (lowerDegrees + upperDegrees * std::max(ratio, 0.0));
    return std::isnan(share) ? share : boost::math::ibeta(lowerDegrees / 2, upperDegrees / 2, share, InDouble());
}

} // namespace warpfit
