#pragma once

#include "core/analyses/xpcs/g2/stretched_decay.h"

namespace warpfit::xpcs {

/// The covariance of a fit to a multi-tau g2 whose weights are 1/error², allowing for the correlation between lags.
[[nodiscard]] Eigen::Matrix4d multiTauCovariance(const WeightedLags& data, const DecayFit& fit);

} // namespace warpfit::xpcs
