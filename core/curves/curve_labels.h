#pragma once

#include "core/io/results/result.h"
#include "core/job/settings/located.h"

#include <set>

namespace warpfit::curves {

/// Those of x and of y.
using Units = std::array<std::string, 2>;

/// All that is known of a job's curves before any analysis, but for their points.
struct CurveLabels {
    Column sources{"source"};
    Column names{"name"};
    Integers dropped;
    std::vector<Column> conditions;
    std::string xLabel; ///< the first curve's
    std::string yLabel;
    std::array<Labels, 2> units; ///< of each curve's x and y
    std::string xUnit;           ///< empty where curves differ in it
    std::string yUnit;
    std::vector<InputRecord> files;
    std::vector<std::string> warnings;

    /// Of the next curve.
    void addUnits(const Units& own);
    [[nodiscard]] Units unitsOf(std::size_t curve) const;
    /// Gives each curve, by its number, other units.
    void changeUnits(const std::function<Units(std::size_t curve)>& changed);

    /// The columns that every table of curves starts with.
    [[nodiscard]] Table table(Labels statuses, Integers counts) const;
    /// Those that it ends with: the conditions, and the units where curves differ in them.
    void addExtras(Table& table) const;
};

/// Keeps the names of a table's columns apart.
class ColumnNames {
public:
    /// With the common ones.
    explicit ColumnNames(const std::vector<std::string>& taken);

    /// Takes `name` with each suffix, for the job's `entry`. Throws InputError.
    void claim(const SettingPlace& entry, const std::string& name, const std::vector<std::string>& suffixes = {""});

private:
    std::set<std::string> m_taken{"curve", "source", "name", "status", "n_points", "n_dropped", "x_unit", "y_unit"};
};

/// How many rows have each status that occurs.
[[nodiscard]] Json statusCounts(const Table& table);
/// "11 ok, 1 at_bound"
[[nodiscard]] std::string statusText(const Json& counts);
/// "Stress (Pa)"
[[nodiscard]] std::string withUnit(const std::string& name, const std::string& unit);

} // namespace warpfit::curves
