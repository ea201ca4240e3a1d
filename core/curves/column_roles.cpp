#include "core/curves/column_roles.h"

#include "core/tables/layout/header.h"
#include "core/tables/units.h"

#include <re2/re2.h>

#include <cmath>
#include <set>

namespace warpfit::curves {
namespace {

using tables::DataColumn;
using tables::DataTable;
using Columns = std::vector<const DataColumn*>;

/// Whether it goes 0, 1, 2 or 1, 2, 3. It may start again, as the index of tables that pandas has joined does.
bool countsRows(const DataColumn& column)
{
    const Numbers& values = column.values;
    const double first = values.front();
    const auto skips = [first](double before, double after) { return after != before + 1 && after != first; };
    return (first == 0 || first == 1) && values.size() > 1 && values[1] == first + 1 &&
           std::ranges::adjacent_find(values, skips) == values.end();
}

/// To within 1%, which allows for rounding.
bool hasEvenStepsOrRatios(const Numbers& values)
{
    const auto isEven = [&values](const auto& stepOf) {
        const double mean = stepOf(values.front(), values.back()) / static_cast<double>(values.size() - 1);
        const auto isOff = [&](double before, double after) {
            return !(std::abs(stepOf(before, after) - mean) <= 0.01 * std::abs(mean));
        };
        return mean != 0 && std::ranges::adjacent_find(values, isOff) == values.end();
    };
    return values.size() > 2 && (isEven([](double before, double after) { return after - before; }) ||
                                 isEven([](double before, double after) { return std::log(after / before); }));
}

/// "Time" for Time, Time 2 and pandas' Time.1.
std::string stemOf(const DataColumn& column)
{
    static const RE2 closingNumber(R"([\s._#-]*\d+$)");
    std::string stem = column.header;
    RE2::Replace(&stem, closingNumber, "");
    stem = tables::splitHeading(stem).name;
    RE2::Replace(&stem, closingNumber, "");
    return stem;
}

/// Whether the text is a number with its unit, or a time in a form that is not read.
bool looksLikeQuantity(const std::string& text)
{
    static const RE2 quantity(R"([+-]?[\d.,]+\s*(\D+))");
    static const RE2 time(R"(.*\d:\d\d:\d.*|\d+[/-]\d+[/-]\d+ \d+:\d\d.*|\d+/\d+/\d+|(19|20)\d\d-[01]\d)");
    std::string unit;
    return RE2::FullMatch(text, time) ||
           (RE2::FullMatch(text, quantity, &unit) && tables::isKnownUnit(unit) &&
            (unit.size() > 1 || unit == "s" || unit == "h" || text.find(' ') != std::string::npos));
}

/// Readings that are mostly one word, such as "Overflow", are still readings, and the word is an error among them.
bool holdsValues(const DataColumn& column)
{
    const auto differ = [](const auto& one, const auto& next) { return one.text != next.text; };
    return column.isNumeric() || (column.numberCount > 1 && column.position > 1 &&
                                  std::ranges::adjacent_find(column.texts, differ) == column.texts.end());
}

/// Whether it holds times, or codes that all have labels.
bool isNoMeasurement(const DataColumn* column)
{
    const auto isCode = [column](double value) {
        return std::isnan(value) || column->valueLabels.contains(tables::shownNumber(value));
    };
    return column->holdsTimes || (!column->valueLabels.empty() && std::ranges::all_of(column->values, isCode));
}

class RoleFinder {
public:
    RoleFinder(const DataTable& table, const CurveChoice& choice, const std::vector<std::size_t>* firstRows)
        : m_table(table), m_choice(choice), m_firstRows(firstRows), m_x(require(choice.x)), m_y(require(choice.y))
    {
        const Columns labels = require(choice.groupBy);
        m_taken.insert(labels.begin(), labels.end());
        m_taken.insert(m_x.begin(), m_x.end());
        if (choice.sigma)
            m_taken.insert(m_roles.sigma = &requireColumn(table, *choice.sigma));
        for (const DataColumn& column : table.columns) {
            if (holdsValues(column) && !m_taken.contains(&column))
                m_free.push_back(&column);
        }
    }

    ColumnRoles find() &&
    {
        const bool needsX = m_x.empty() && !m_choice.grid && m_table.columns.size() > 1 && !isLoneColumnOfGroups();
        if (m_choice.paired) {
            for (std::size_t i = 0; i < m_y.size(); ++i)
                m_roles.curves.push_back({{m_x[i]}, m_y[i]});
            m_roles.arePairs = true;
            return std::move(m_roles);
        }
        passOverRowIndex(needsX);
        const Columns xs = needsX ? defaultXs() : Columns();
        for (const DataColumn* y : m_y.empty() ? defaultYs() : m_y) {
            // A y goes with the nearest x to its left.
            const auto after = std::ranges::upper_bound(xs, y);
            m_roles.curves.push_back({xs.empty() ? m_x : Columns{after == xs.begin() ? *after : *(after - 1)}, y});
        }
        m_roles.arePairs = xs.size() > 1;
        return std::move(m_roles);
    }

private:
    [[nodiscard]] Columns require(const std::vector<ColumnChoice>& choices) const
    {
        Columns columns;
        for (const ColumnChoice& one : choices)
            columns.push_back(&requireColumn(m_table, one));
        return columns;
    }

    [[nodiscard]] bool isLoneColumnOfGroups() const { return m_table.columns.size() == m_choice.groupBy.size() + 1; }

    [[noreturn]] void refuseDefaultX(const DataColumn& column, std::string_view cause) const
    {
        throw InputError(m_table.placeOf(0, column), concat(cause, " The columns are ", namesOf(m_table.columns), "."),
                         "x");
    }

    /// pandas and R write their row numbers as a first column with no name. So may someone who counts days.
    void passOverRowIndex(bool needsX)
    {
        while (m_free.size() > (needsX ? 2 : 1) && m_free.front()->isUnnamed &&
               m_free.front() == &m_table.columns[m_indices]) {
            const DataColumn& index = *m_free.front();
            const DataColumn& next = *m_free[1];
            const bool isFromR = m_table.isQuoted(0, index) && !m_table.isQuoted(0, next);
            if (!isFromR && !countsRows(index))
                return;
            if (needsX && !isFromR && !hasEvenStepsOrRatios(firstRunOf(next, index))) {
                refuseDefaultX(index,
                               concat("the first column has no name and counts the rows, so it may be x or a row "
                                      "index. Set x to 1 if it is x, or else to the name of the column that is."));
            }
            m_roles.leftOut.push_back(concat(inQuotes(index.name), " (a row index)"));
            m_free.erase(m_free.begin());
            ++m_indices;
        }
    }

    /// The column's values in the first group, until the index starts again.
    [[nodiscard]] Numbers firstRunOf(const DataColumn& column, const DataColumn& index) const
    {
        Numbers values;
        for (std::size_t i = 0; i < (m_firstRows ? m_firstRows->size() : m_table.rowCount()); ++i) {
            const std::size_t row = m_firstRows ? (*m_firstRows)[i] : i;
            if (i > 0 && index.values[row] == index.values.front())
                break;
            values.push_back(column.values[row]);
        }
        return values;
    }

    /// The first column of numbers, and the others of its name if the columns go X, Y, X, Y.
    Columns defaultXs()
    {
        if (m_free.empty() || std::ranges::count(m_y, m_free.front()) > 0)
            refuseDefaultX(
                m_table.columns.front(),
                "x is the first column of numbers unless the job names another, but there is none besides y.");
        checkTextBeforeX();
        Columns xs;
        const std::string stem = m_table.hasHeader ? stemOf(*m_free.front()) : "";
        bool alternates = !stem.empty() && stem != "column";
        for (std::size_t i = 0; i < m_free.size() && alternates; ++i) {
            if (m_free[i]->name.starts_with(stem) && stemOf(*m_free[i]) == stem) {
                alternates = i + 1 < m_free.size() && (i == 0 || xs.back() != m_free[i - 1]);
                xs.push_back(m_free[i]);
            }
        }
        if (!alternates || xs.empty())
            xs = {m_free.front()};
        std::erase_if(m_free, [&xs](const DataColumn* column) { return std::ranges::binary_search(xs, column); });
        return xs;
    }

    /// A column of text before the first of numbers is passed over, unless it shows that this one is not x.
    void checkTextBeforeX() const
    {
        for (const DataColumn* column = m_table.columns.data(); column != m_free.front(); ++column) {
            if (m_taken.contains(column) || column->texts.size() < 2 || column->texts[0].text == column->texts[1].text)
                continue;
            const std::string& text = column->texts.front().text;
            if (looksLikeQuantity(text) && looksLikeQuantity(column->texts.back().text)) {
                refuseDefaultX(*column, concat(inQuotes(column->name), " holds text such as ", inQuotes(text),
                                               ". If it is x, leave only the numbers in its cells, or write its times "
                                               "as 2024-03-01 12:00:00. If not, set x."));
            }
            if (hasSamplesInRows()) {
                refuseDefaultX(*column,
                               concat("this table has a row for each of ", inQuotes(text), ", ",
                                      inQuotes(column->texts[1].text),
                                      " and so on, as a plate map does, but a curve must be a column. Export the "
                                      "data in columns, or set x."));
            }
        }
    }

    /// Whether numbers name the columns, or nothing names many of them.
    [[nodiscard]] bool hasSamplesInRows() const
    {
        const auto hasNumberAsName = [](const DataColumn* column) {
            return tables::Cell::parse(column->name).isNumber();
        };
        return m_table.hasHeader ? m_free.size() > 1 && std::ranges::all_of(m_free, hasNumberAsName)
                                 : m_free.size() > 3;
    }

    Columns defaultYs()
    {
        Columns ys = m_free;
        if (!std::ranges::all_of(ys, isNoMeasurement))
            std::erase_if(ys, isNoMeasurement);
        for (const ColumnChoice& other : m_choice.notCurves) {
            if (ys.size() > 1)
                std::erase(ys, findColumn(m_table, other));
        }
        if (ys.empty()) {
            throw InputError({m_table.source},
                             concat(inQuotes(m_table.name), " has no column of numbers left for y. Its columns are ",
                                    namesOf(m_table.columns), "."),
                             "y");
        }
        for (const DataColumn& column : m_table.columns) {
            const bool isBlank = column.texts.empty() && column.name.starts_with("column ");
            if (!holdsValues(column) && !isBlank && !m_taken.contains(&column))
                m_roles.leftOut.push_back(
                    concat(inQuotes(column.name), column.texts.empty() ? " (no value)" : " (text)"));
        }
        for (const DataColumn* column : m_free) {
            if (isNoMeasurement(column) && !isNoMeasurement(ys.front()))
                m_roles.leftOut.push_back(concat(inQuotes(column->name), column->holdsTimes ? " (times)" : " (codes)"));
        }
        return ys;
    }

    const DataTable& m_table;
    const CurveChoice& m_choice;
    const std::vector<std::size_t>* m_firstRows;
    Columns m_x;
    Columns m_y;
    std::set<const DataColumn*> m_taken; ///< by the job's keys, other than y
    Columns m_free;                      ///< the other columns of numbers, in order
    std::size_t m_indices = 0;
    ColumnRoles m_roles;
};

} // namespace

ColumnRoles columnRolesOf(const DataTable& table, const CurveChoice& choice, const std::vector<std::size_t>* firstRows)
{
    return RoleFinder(table, choice, firstRows).find();
}

} // namespace warpfit::curves
