#pragma once

#include "core/curves/raw_curve.h"
#include "core/curves/settings/curve_choice.h"

namespace warpfit::curves {

/// The one column that is meant; null if there is none. Throws an InputError if several have that name.
[[nodiscard]] const tables::DataColumn* findColumn(const tables::DataTable& table, const ColumnChoice& choice);
/// The same, but a missing column is an InputError that lists the others.
[[nodiscard]] const tables::DataColumn& requireColumn(const tables::DataTable& table, const ColumnChoice& choice);

/// Gives `sink` the chosen curves of a file, by table, group and y. Throws InputError.
void curvesOfTables(const tables::TableFile& file, const CurveChoice& choice, const CurveSink& sink);

} // namespace warpfit::curves
