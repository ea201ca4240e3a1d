#pragma once

#include "core/analyses/curve_fit/fitting/curve_batch.h"

namespace warpfit::curve_fit {

/// Of the fits that give the same curve, takes the one whose signs and order are those of the job's starts, or else
/// positive and rising. It replaces fit number `curve`, and leaves the `held` parameters alone.
void putInOrder(CurveBatch& batch, int curve, const formula::Leaves& held, Fits& fits);

} // namespace warpfit::curve_fit
