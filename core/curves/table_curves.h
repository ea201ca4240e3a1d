#pragma once

#include "core/curves/raw_curve.h"
#include "core/curves/settings/curve_choice.h"

namespace warpfit::curves {

/// Gives `sink` the chosen curves of a file, by table, group and y. Returns warnings of the tables and columns that the
/// defaults left out. Throws InputError.
std::vector<std::string> curvesOfTables(const tables::TableFile& file, const CurveChoice& choice,
                                        const CurveSink& sink);

} // namespace warpfit::curves
