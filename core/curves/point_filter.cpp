#include "core/curves/point_filter.h"

#include "core/base/text.h"

#include <algorithm>

namespace warpfit::curves {

PointFilter::PointFilter(const CurveChoice& choice, PointRules rules)
    : m_choice(choice), m_rules(rules), m_grid(choice.grid.value_or(Grid{})), m_sigma(choice.sigmaValue),
      m_range(choice.range.value_or(std::array{-HUGE_VAL, HUGE_VAL})), m_xUnit(choice.xUnit.value),
      m_yUnit(choice.yUnit.value)
{
    for (int i = 0; i < columnCount; ++i) {
        if (i < choice.variables() || i == yColumn || (i == sigmaColumn && (choice.sigma || m_sigma)))
            m_columns.push_back(i);
    }
}

PointFilter::Kept PointFilter::filter(const RawCurve& curve)
{
    if (curve.firstPoint == 0)
        m_curve = m_parts++ / m_choice.channels();
    if (!m_grid.values.empty() && m_grid.values.size() != curve.size()) {
        m_choice.xPlace.fail(concat("has ", counted(std::ssize(m_grid.values), "value"), ", but ", inQuotes(curve.name),
                                    " has ", counted(static_cast<std::int64_t>(curve.size()), "point"), "."));
    }
    Kept kept;
    const auto conversions = conversionsFor(curve, kept);
    // Converted and stepped values are rounded, and must not fall just outside a range that ends on them.
    const double slack = curve.columns[0].empty() || conversions[0](1) != 1 ? 1e-14 : 0;
    const double low = m_range[0] - (std::isfinite(m_range[0]) ? slack * std::abs(m_range[0]) : 0);
    const double high = m_range[1] + (std::isfinite(m_range[1]) ? slack * std::abs(m_range[1]) : 0);
    const std::size_t size = curve.size();
    for (const int i : m_columns)
        fill(m_kept[i], curve, i, conversions[i]);

    const std::vector<bool> isExcluded = excludedPoints(curve, slack);
    std::size_t count = isExcluded.empty() && !curve.hasFailed && keepsAll(low, high) ? size : 0;
    for (std::size_t index = count; index < size; ++index) {
        const double x = m_kept[0][index];
        if (x < low || x > high || (!isExcluded.empty() && isExcluded[index]))
            continue;
        const bool hasFailed = curve.hasFailed && (*curve.hasFailed)[curve.row(index)];
        if (const Reason reason = hasFailed ? Failed : reasonToDrop(index); reason != None) {
            drop(reason, x, curve.table ? curve.table->lines[curve.row(index)] : 0);
            ++kept.dropped;
        } else if (count++ < index) {
            for (const int i : m_columns)
                m_kept[i][count - 1] = m_kept[i][index];
        }
    }
    kept.isConverted = conversions[yColumn](1) != 1;
    for (const int i : m_columns)
        kept.columns[i] = std::span(m_kept[i]).first(count);
    return kept;
}

/// It is empty if the job excludes nothing.
std::vector<bool> PointFilter::excludedPoints(const RawCurve& curve, double slack)
{
    const Exclusions& excluded = m_choice.excluded;
    std::vector<bool> marks(excluded.ranges.empty() && excluded.points.empty() ? 0 : curve.size());
    for (std::size_t i = 0; i < marks.size(); ++i) {
        const double x = m_kept[0][i];
        const std::array<std::int64_t, 2> point{m_curve, curve.firstPoint + static_cast<std::int64_t>(i)};
        if (std::ranges::binary_search(excluded.points, point))
            m_excluded.insert(point);
        marks[i] = m_excluded.contains(point) || std::ranges::any_of(excluded.ranges, [&](const auto& range) {
                       return x + slack * std::abs(x) >= range[0] && x - slack * std::abs(x) <= range[1];
                   });
    }
    return marks;
}

void PointFilter::checkExclusions() const
{
    for (const auto& [curve, point] : m_choice.excluded.points) {
        if (!m_excluded.contains({curve, point})) {
            m_choice.excluded.place.fail(concat("names point ", point, " of curve ", curve, ", but there is no such ",
                                                curve > m_curve ? "curve" : "point", ". Both are counted from 0."));
        }
    }
}

bool PointFilter::keepsAll(double low, double high) const
{
    return std::ranges::all_of(m_columns, [&](int column) {
        const bool isPositive = column == sigmaColumn || (column == yColumn && m_rules.positiveY);
        const double minX = m_rules.x == PointRules::X::Any ? low : std::max({low, m_zeroX, 0.0});
        const double above = column == 0 ? minX : (isPositive ? 0 : -HUGE_VAL);
        const double most = std::min(column == 0 ? high : HUGE_VAL, std::numeric_limits<double>::max());
        return std::ranges::all_of(m_kept[column], [=](double value) { return value > above && value <= most; });
    });
}

void PointFilter::fill(Numbers& values, const RawCurve& curve, int column, tables::Conversion conversion) const
{
    const std::span<const double> given = curve.columns[column];
    values.resize(curve.size());
    if (!given.empty()) {
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = conversion(given[curve.row(i)]);
    } else if (column == 0 && !m_grid.values.empty()) {
        values = m_grid.values;
    } else if (column == 0) {
        for (std::int64_t point = curve.firstPoint; double& value : values)
            value = m_grid.start + m_grid.step * static_cast<double>(point++);
    } else {
        std::ranges::fill(values, m_sigma.value_or(1));
    }
}

std::array<tables::Conversion, columnCount> PointFilter::conversionsFor(const RawCurve& curve, Kept& kept)
{
    if (m_rules.x == PointRules::X::Temperature && m_curve == 0) {
        m_xUnit = m_xUnit.empty() ? curve.units[0] : m_xUnit;
        const auto fromKelvin = tables::conversion("K", m_xUnit.empty() ? "K" : m_xUnit);
        if (!fromKelvin)
            m_choice.xPlace.fail(
                concat("is in ", inQuotes(m_xUnit), ", but this model needs a temperature, in K or °C."));
        m_zeroX = fromKelvin->offset;
    }
    kept.xUnit = m_xUnit.empty() ? curve.units[0] : m_xUnit;
    kept.yUnit = m_yUnit.empty() ? curve.units[yColumn] : m_yUnit;
    const auto between = [&](int column, const std::string& from, const std::string& to, const SettingPlace& setting) {
        const auto found =
            from.empty() || to.empty() || from == to ? tables::Conversion{} : tables::conversion(from, to);
        if (!found) {
            setting.fail(concat("needs ", inQuotes(curve.labels[column]), " of ", inQuotes(curve.name), " in ",
                                inQuotes(to), ", but it is in ", inQuotes(from),
                                ", which cannot be converted to that."));
        }
        return *found;
    };
    std::array<tables::Conversion, columnCount> conversions;
    if (m_rules.x == PointRules::X::Temperature && m_choice.xUnit.value.empty()) {
        const auto orKelvin = [](const std::string& unit) { return unit.empty() ? "K" : unit; };
        kept.xUnit = m_xUnit;
        conversions[0] = between(0, orKelvin(curve.units[0]), orKelvin(m_xUnit), m_choice.xPlace);
    } else {
        conversions[0] = between(0, curve.units[0], kept.xUnit, m_choice.xUnit);
    }
    conversions[yColumn] = between(yColumn, curve.units[yColumn], kept.yUnit, m_choice.yUnit);
    const std::string& sigmaUnit = curve.units[curve.units[sigmaColumn].empty() ? yColumn : sigmaColumn];
    conversions[sigmaColumn].factor = between(sigmaColumn, sigmaUnit, kept.yUnit, m_choice.sigmaPlace).factor;
    return conversions;
}

inline PointFilter::Reason PointFilter::reasonToDrop(std::size_t point) const
{
    using enum PointRules::X;
    if (!std::ranges::all_of(m_columns, [&](int column) { return std::isfinite(m_kept[column][point]); }))
        return Missing;
    if (m_columns.back() == sigmaColumn && m_kept[sigmaColumn][point] <= 0)
        return BadSigma;
    if (const double x = m_kept[0][point]; m_rules.x != Any && (m_rules.x == NotNegative ? x < 0 : x <= m_zeroX))
        return BadX;
    return m_rules.positiveY && m_kept[yColumn][point] <= 0 ? BadY : None;
}

void PointFilter::drop(Reason reason, double x, int line)
{
    Tally& tally = m_tallies[reason];
    if (tally.points++ == 0) {
        tally.firstCurve = m_curve;
        tally.firstLine = line;
    }
    tally.curves += std::exchange(tally.lastCurve, m_curve) == m_curve ? 0 : 1;
    if (reason == BadX || reason == BadY)
        m_xOfNotPositive.push_back(x);
}

std::vector<std::string> PointFilter::warnings(const CurveSet* curves, const Column& names) const
{
    using enum PointRules::X;
    const char* const badX = m_rules.x == Temperature ? "x is not above 0 K" : "x is not positive";
    const std::array<const char*, None> reasons{
        "its fit's status is neither ok nor at_bound", "a value is missing", "sigma is not positive",
        m_rules.x == NotNegative ? "x is negative" : badX, "y is not positive, and noise is log"};
    std::vector<std::string> sentences;
    for (int reason = 0; reason < None; ++reason) {
        const Tally& tally = m_tallies[reason];
        if (tally.points == 0)
            continue;
        const bool advise = reason == BadY || (reason == BadX && m_tallies[BadY].points == 0);
        sentences.push_back(concat("Dropped ", counted(tally.points, "point"), " of ", counted(tally.curves, "curve"),
                                   " because ", reasons[reason], ", first in curve ", tally.firstCurve, " (",
                                   inQuotes(names.text(tally.firstCurve)), ")",
                                   tally.firstLine > 0 ? concat(" on line ", tally.firstLine) : "", ".",
                                   advise && curves ? rangeAdvice(*curves) : ""));
    }
    return sentences;
}

/// The stretch of x between two such points that has the most good ones.
std::string PointFilter::rangeAdvice(const CurveSet& curves) const
{
    struct Stretch {
        std::int64_t points = 0;
        double low = HUGE_VAL;
        double high = -HUGE_VAL;
    };
    Numbers bad = m_xOfNotPositive;
    std::ranges::sort(bad);
    bad.erase(std::unique(bad.begin(), bad.end()), bad.end());
    std::vector<Stretch> stretches(bad.size() + 1);
    for (std::int64_t curve = 0; curve < curves.size(); ++curve) {
        for (const double x : curves.column(curve, 0)) {
            const auto next = std::ranges::lower_bound(bad, x);
            if (Stretch& own = stretches[next - bad.begin()]; next == bad.end() || *next != x)
                own = {own.points + 1, std::min(own.low, x), std::max(own.high, x)};
        }
    }
    const Stretch best = std::ranges::max(stretches, {}, &Stretch::points);
    if (!(best.low < best.high))
        return " No range of x is free of them.";
    return concat(m_tallies[BadY].points > 0 ? " Their neighbours may be noise too: to" : " To",
                  " keep clear of them, set range: [", best.low, ", ", best.high, "].");
}

} // namespace warpfit::curves
