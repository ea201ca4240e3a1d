#pragma once

#include "core/curves/raw_curve.h"
#include "core/curves/settings/curve_choice.h"

namespace warpfit::curves {

/// Whether the chosen curves are to come from arrays, and not from tables. An HDF5 file may hold both. Throws
/// InputError if the choice does not say which are meant.
[[nodiscard]] bool choosesArrays(const Input& input, const CurveChoice& choice);

/// Gives `sink` the chosen rows or columns of an array, or of the arrays in a NumPy or HDF5 file, in parts of up to
/// `maxPoints`. `willRead` is told how many values they have. Returns a checksum of what was read. Throws InputError.
std::string curvesOfArrays(const Input& input, const CurveChoice& choice, std::int64_t maxPoints,
                           const std::function<void(double values)>& willRead, const CurveSink& sink);

} // namespace warpfit::curves
