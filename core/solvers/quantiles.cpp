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

} // namespace warpfit
