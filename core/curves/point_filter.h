#pragma once

#include "core/curves/raw_curve.h"
#include "core/curves/settings/curve_choice.h"
#include "core/tables/units.h"

#include <set>

namespace warpfit::curves {

/// What an analysis needs of a point.
struct PointRules {
    enum class X : std::uint8_t {
        Any,
        NotNegative,
        Positive,
        Temperature, ///< above 0 K, and for all curves in the unit of the first; with no unit, in K
    };

    X x = X::Any;
    bool positiveY = false;

    bool operator==(const PointRules&) const = default;
};

/// Converts a curve's points, and keeps those that are in `range` and usable. It remembers why it dropped the others.
class PointFilter {
public:
    /// `choice` must outlive this.
    PointFilter(const CurveChoice& choice, PointRules rules);

    struct Kept {
        CurveSet::Columns columns; ///< valid until the next call
        std::int64_t dropped = 0;
        std::string xUnit;
        std::string yUnit;
        bool isConverted = false; ///< its y
    };
    /// Throws InputError if a unit cannot be converted.
    [[nodiscard]] Kept filter(const RawCurve& curve);

    /// Says that the next curve has this number.
    void skipTo(std::int64_t curve) { m_parts = curve * m_choice.channels(); }
    /// Throws InputError if `exclude` names a point that none of the curves so far has.
    void checkExclusions() const;

    /// About the dropped points, with advice if those that were kept are given.
    [[nodiscard]] std::vector<std::string> warnings(const CurveSet* curves, const Column& names) const;

private:
    enum Reason : std::uint8_t { Failed, Missing, BadSigma, BadX, BadY, None };
    struct Tally {
        std::int64_t points = 0;
        std::int64_t curves = 0;
        std::int64_t firstCurve = -1;
        std::int64_t lastCurve = -1;
        int firstLine = 0;
    };

    [[nodiscard]] std::array<tables::Conversion, columnCount> conversionsFor(const RawCurve& curve, Kept& kept);
    void fill(Numbers& values, const RawCurve& curve, int column, tables::Conversion conversion) const;
    /// A quick look for the usual case; it may say no where all are kept.
    [[nodiscard]] bool keepsAll(double low, double high) const;
    [[nodiscard]] Reason reasonToDrop(std::size_t point) const;
    [[nodiscard]] std::vector<bool> excludedPoints(const RawCurve& curve, double slack);
    void drop(Reason reason, double x, int line);
    [[nodiscard]] std::string rangeAdvice(const CurveSet& curves) const;

    const CurveChoice& m_choice;
    PointRules m_rules;
    Grid m_grid;
    std::optional<double> m_sigma;
    std::vector<int> m_columns; ///< those in use
    std::array<double, 2> m_range;
    std::string m_xUnit; ///< to convert to, if any
    std::string m_yUnit;
    double m_zeroX = 0;

    std::array<Numbers, columnCount> m_kept;
    std::int64_t m_parts = 0; ///< the curves so far, with each channel counted
    std::int64_t m_curve = -1;
    std::set<std::array<std::int64_t, 2>> m_excluded;
    std::array<Tally, None> m_tallies;
    Numbers m_xOfNotPositive;
};

} // namespace warpfit::curves
