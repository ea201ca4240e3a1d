#pragma once

#include "core/curves/raw_curve.h"
#include "core/curves/settings/curve_choice.h"

namespace warpfit::curves {

/// Gives `sink` the chosen rows of an array or a .npy file, or of an HDF5 file's datasets, in parts of up to
/// `maxPoints`. `willRead` is told how many values they have. Returns a checksum of what was read. Throws InputError.
std::string curvesOfArrays(const Input& input, const CurveChoice& choice, std::int64_t maxPoints,
                           const std::function<void(double values)>& willRead, const CurveSink& sink);

} // namespace warpfit::curves
