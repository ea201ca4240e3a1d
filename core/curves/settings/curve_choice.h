#pragma once

// The keys that say which curves a job is about.

#include "core/curves/curve_set.h"
#include "core/job/settings/settings.h"
#include "core/tables/read_options.h"

namespace warpfit::curves {

/// A column or dataset by name, or by its number from 1.
struct ColumnChoice {
    std::string key; ///< that asks for it
    Node node;

    /// 0 for a name.
    [[nodiscard]] std::int64_t number() const;
    [[nodiscard]] tables::NameOrNumber wanted() const { return {node.text, number()}; }
    /// Throws an InputError at the key: "x names number 7, but `problem`".
    [[noreturn]] void fail(std::string_view problem) const;
};

struct Grid {
    double start = 0;
    double step = 1;
    Numbers values; ///< if they are listed, in the place of the start and the step
};

/// Points that a job leaves out.
struct Exclusions {
    std::vector<std::array<double, 2>> ranges;       ///< of x
    std::vector<std::array<std::int64_t, 2>> points; ///< each a curve and a point, counted from 0, in order
    SettingPlace place;
};

struct CurveChoice {
    std::vector<ColumnChoice> x; ///< empty for the default, or a grid
    std::optional<Grid> grid;
    std::vector<ColumnChoice> y; ///< empty for all others
    bool paired = false;         ///< whether each y has the x at its place in the list
    bool joinsY = false;         ///< whether the y together make one curve
    std::optional<ColumnChoice> sigma;
    std::optional<double> sigmaValue;
    std::vector<ColumnChoice> groupBy;
    std::vector<ColumnChoice> tables;
    bool curvesInColumns = false;        ///< of a 2-D array, where each row is a curve otherwise
    std::vector<ColumnChoice> notCurves; ///< columns that conditions use

    std::optional<std::array<double, 2>> range; ///< of x
    Exclusions excluded;
    Located<std::string> xUnit; ///< to convert to; empty to keep the file's
    Located<std::string> yUnit;
    SettingPlace xPlace;
    SettingPlace sigmaPlace;

    [[nodiscard]] bool hasSigma() const { return sigma || sigmaValue; }
    [[nodiscard]] int channels() const { return joinsY ? static_cast<int>(y.size()) : 1; }
    [[nodiscard]] int variables() const { return paired ? 1 : std::max(static_cast<int>(x.size()), 1); }
};

[[nodiscard]] Section dataSection();
[[nodiscard]] Section conditionsSection();

/// Throws InputError.
[[nodiscard]] CurveChoice curveChoiceOf(const Settings& settings);

} // namespace warpfit::curves
