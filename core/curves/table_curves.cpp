#include "core/curves/table_curves.h"

#include "core/base/c_library.h"
#include "core/curves/column_roles.h"
#include "core/curves/row_groups.h"

#include <cmath>

namespace warpfit::curves {
namespace {

using tables::DataColumn;
using tables::DataTable;

std::vector<ColumnChoice> namedColumns(const CurveChoice& choice)
{
    std::vector<ColumnChoice> all = choice.x;
    all.insert(all.end(), choice.y.begin(), choice.y.end());
    all.insert(all.end(), choice.groupBy.begin(), choice.groupBy.end());
    if (choice.sigma)
        all.push_back(*choice.sigma);
    return all;
}

std::vector<const DataTable*> askedTables(const tables::TableFile& file, const CurveChoice& choice)
{
    std::vector<bool> asked(file.tables.size());
    for (const ColumnChoice& one : choice.tables) {
        bool any = false;
        for (std::int64_t i = 0; i < std::ssize(file.tables); ++i) {
            const std::string& name = file.tables[i].name; // the first slash of a dataset's path is optional
            const bool isNamed = matchesGlob(one.node.text, name) || matchesGlob("/" + one.node.text, name);
            if (one.number() > 0 ? one.number() == i + 1 : isNamed)
                asked[i] = any = true;
        }
        if (!any) {
            one.fail(concat(file.tables.front().source, " has only ", counted(std::ssize(file.tables), "table"), ": ",
                            namesOf(file.tables), "."));
        }
    }
    std::vector<const DataTable*> chosen;
    for (std::size_t i = 0; i < asked.size(); ++i) {
        if (asked[i])
            chosen.push_back(&file.tables[i]);
    }
    return chosen;
}

/// A plate map and a block of results do not. A table with a problem counts, so that the problem is not passed over.
bool startsWithNumbers(const DataTable& table)
{
    return table.problem || (table.columns.front().isNumeric() && table.rowCount() > 1);
}

/// Those that have the named columns. If none has, the one that comes nearest, to be told what it lacks.
std::vector<const DataTable*> fittingTables(const tables::TableFile& file, const CurveChoice& choice)
{
    const std::vector<ColumnChoice> wanted = namedColumns(choice);
    const bool needsNumbersFirst =
        std::ranges::all_of(wanted, &ColumnChoice::number) && std::ranges::any_of(file.tables, startsWithNumbers);
    const auto lacking = [&](const DataTable& table) {
        return std::ranges::count_if(wanted, [&](const auto& one) { return !findColumn(table, one); }) +
               (needsNumbersFirst && !startsWithNumbers(table) ? std::ssize(wanted) + 1 : 0);
    };
    std::vector<const DataTable*> chosen;
    for (const DataTable& table : file.tables) {
        if (lacking(table) == 0)
            chosen.push_back(&table);
    }
    if (chosen.empty())
        chosen.push_back(&*std::ranges::min_element(file.tables, {}, lacking));
    return chosen;
}

/// For the table of an earlier fit, whether each row's fit failed. It is empty for any other table.
std::vector<bool> failedRows(const DataTable& table)
{
    const std::vector<const DataColumn*> status = table.named("status");
    if (status.size() != 1 || table.named("curve").empty() || table.named("n_dropped").empty())
        return {};
    std::vector<bool> hasFailed(table.rowCount());
    for (const DataColumn::TextCell& cell : status.front()->texts)
        hasFailed[cell.row] = cell.text != "ok" && cell.text != "at_bound";
    return hasFailed;
}

class TableSplitter {
public:
    TableSplitter(const DataTable& table, const CurveChoice& choice, tables::LabelCase labelCase)
        : m_table(table),
          m_hasFailed(failedRows(table)), m_curve{.table = &table,
                                                  .hasFailed = m_hasFailed.empty() ? nullptr : &m_hasFailed},
          m_joinsY(choice.joinsY)
    {
        if (table.problem)
            throw InputError(*table.problem);
        m_groups = groupsByLabels(table, choice.groupBy, labelCase);
        m_roles = columnRolesOf(table, choice, m_groups.empty() ? nullptr : &m_groups.front().rows);
        if (const auto& x = m_roles.curves.front().x; choice.groupBy.empty() && x.size() == 1 && !m_roles.arePairs)
            m_groups = runsBetweenBlankLines(table, table.numbers(*x.front()));
        if (m_roles.sigma)
            set(sigmaColumn, *m_roles.sigma);
    }

    [[nodiscard]] const std::vector<std::string>& leftOut() const { return m_roles.leftOut; }

    /// A curve is named by whatever tells it from its neighbours, or else by its y.
    void split(bool nameTable, const CurveSink& sink)
    {
        for (std::size_t group = 0; group < std::max<std::size_t>(m_groups.size(), 1); ++group) {
            std::vector<std::string> names;
            if (nameTable)
                names.push_back(m_table.name);
            if (!m_groups.empty()) {
                names.push_back(m_groups[group].name);
                m_curve.rows = &m_groups[group].rows;
            }
            for (const CurveColumns& columns : m_roles.curves) {
                set(columns);
                m_curve.name = join(names, " / ");
                if (names.empty() && m_joinsY)
                    m_curve.name = namesOfY();
                else if (names.empty() || (m_roles.curves.size() > 1 && !m_joinsY))
                    m_curve.name += (names.empty() ? "" : " / ") + columns.y->name;
                sink(m_curve);
            }
        }
    }

private:
    [[nodiscard]] std::string namesOfY() const
    {
        std::vector<std::string> names(m_roles.curves.size());
        std::ranges::transform(m_roles.curves, names.begin(), [](const CurveColumns& one) { return one.y->name; });
        return join(names, ", ");
    }

    void set(int role, const DataColumn& column)
    {
        m_curve.columns[role] = m_table.numbers(column);
        m_curve.labels[role] = column.name;
        m_curve.units[role] = column.unit;
    }

    void set(const CurveColumns& columns)
    {
        for (int i = 0; i < std::ssize(columns.x); ++i)
            set(i, *columns.x[i]);
        set(yColumn, *columns.y);
        // The empty cells under a short pair are no points.
        auto& y = m_curve.columns[yColumn];
        while (m_roles.arePairs && !m_curve.rows && y.size() > 1 && std::isnan(y.back()) &&
               std::isnan(m_curve.columns[0][y.size() - 1]))
            y = y.first(y.size() - 1);
    }

    const DataTable& m_table;
    std::vector<bool> m_hasFailed;
    RawCurve m_curve;
    bool m_joinsY;
    std::vector<RowGroup> m_groups;
    ColumnRoles m_roles;
};

/// "Left out 2 columns: a, b."
void reportLeftOut(const std::string& source, std::string_view noun, std::vector<std::string> names,
                   std::string_view remedy, std::vector<std::string>& warnings)
{
    constexpr std::size_t most = 8;
    const std::int64_t count = std::ssize(names);
    names.resize(std::min(names.size(), most));
    if (count > 0) {
        warnings.push_back(concat(source, ": left out ", counted(count, noun), ": ", join(names, ", "),
                                  count > std::ssize(names) ? " and more" : "", ".", remedy));
    }
}

} // namespace

std::vector<std::string> curvesOfTables(const tables::TableFile& file, const CurveChoice& choice, const CurveSink& sink)
{
    const std::vector<const DataTable*> chosen =
        choice.tables.empty() ? fittingTables(file, choice) : askedTables(file, choice);
    const bool namesTables = chosen.size() > 1 || std::ranges::count_if(file.tables, startsWithNumbers) > 1;
    std::vector<std::string> columns;
    for (const DataTable* table : chosen) {
        TableSplitter splitter(*table, choice, file.options.labelCase);
        splitter.split(namesTables, sink);
        if (choice.y.empty())
            columns.insert(columns.end(), splitter.leftOut().begin(), splitter.leftOut().end());
    }
    std::vector<std::string> others;
    for (const DataTable& table : file.tables) {
        if (choice.tables.empty() && !std::ranges::binary_search(chosen, &table))
            others.push_back(inQuotes(table.name));
    }
    std::vector<std::string> warnings;
    reportLeftOut(chosen.front()->source, "column", std::move(columns), "", warnings);
    reportLeftOut(file.tables.front().source, "table", std::move(others), " To choose tables, set tables.", warnings);
    return warnings;
}

} // namespace warpfit::curves
