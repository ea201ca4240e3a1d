#pragma once

#include "core/curves/curve_set.h"
#include "core/tables/data_table.h"

#include <functional>

namespace warpfit::curves {

/// A curve as its file has it, before any point is dropped.
struct RawCurve {
    std::string name;
    CurveSet::Columns columns;                   ///< x is empty for a grid, and sigma for a number
    std::array<std::string, columnCount> labels; ///< the columns' names
    std::array<std::string, columnCount> units;
    const std::vector<std::size_t>* rows = nullptr; ///< of a group; else all
    std::int64_t firstPoint = 0;                    ///< above 0 in the later parts of a long row
    bool isSingle = false;                          ///< whether the file holds y as floats
    const tables::DataTable* table = nullptr;       ///< none for an array
    const std::vector<bool>* hasFailed = nullptr;   ///< for each row of an earlier fit's table

    [[nodiscard]] std::size_t size() const { return rows ? rows->size() : columns[yColumn].size(); }
    [[nodiscard]] std::size_t row(std::size_t point) const { return rows ? (*rows)[point] : point; }
};

using CurveSink = std::function<void(const RawCurve&)>;

} // namespace warpfit::curves
