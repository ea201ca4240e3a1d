#include "core/curves/table_curves.h"

#include "core/base/c_library.h"
#include "core/base/text.h"

#include <unordered_map>

namespace warpfit::curves {
namespace {

using tables::DataColumn;
using tables::DataTable;

/// The first of many names, for a message.
template <class Named>
std::string namesOf(const std::vector<Named>& all)
{
    constexpr std::size_t most = 50;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < std::min(all.size(), most); ++i)
        names.push_back(inQuotes(all[i].name));
    return concat(join(names, ", "), all.size() > most ? concat(" and ", all.size() - most, " more") : "");
}

std::vector<ColumnChoice> namedColumns(const CurveChoice& choice)
{
    std::vector<ColumnChoice> all = choice.x;
    all.insert(all.end(), choice.y.begin(), choice.y.end());
    for (const auto& other : {choice.sigma, choice.groupBy}) {
        if (other)
            all.push_back(*other);
    }
    return all;
}

std::vector<const DataTable*> askedTables(const tables::TableFile& file, const CurveChoice& choice)
{
    std::vector<bool> asked(file.tables.size());
    for (const ColumnChoice& one : choice.tables) {
        bool any = false;
        for (std::int64_t i = 0; i < std::ssize(file.tables); ++i) {
            if (one.number() > 0 ? one.number() == i + 1 : matchesGlob(one.node.text, file.tables[i].name))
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

/// Those that have the named columns. If none has, the one that comes nearest, to be told what it lacks.
std::vector<const DataTable*> fittingTables(const tables::TableFile& file, const CurveChoice& choice)
{
    const std::vector<ColumnChoice> wanted = namedColumns(choice);
    const auto lacking = [&](const DataTable& table) {
        const bool xIsText = choice.x.empty() && !choice.grid && !table.columns.front().isNumeric();
        return std::ranges::count_if(wanted, [&](const auto& one) { return !findColumn(table, one); }) +
               (xIsText ? 1 : 0);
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

const DataColumn& defaultX(const DataTable& table)
{
    const DataColumn& first = table.columns.front();
    // A formula, or a number that is spelt wrongly, has a remedy of its own.
    if (first.numberCount == 0 && !first.texts.empty() &&
        first.texts.front().text.find_first_of("=+-0123456789") != 0) {
        const DataColumn::TextCell& cell = first.texts.front();
        throw InputError({table.source, table.lines[cell.row], first.position},
                         concat("x is the first column unless the job names another, but ", inQuotes(first.name),
                                " holds text such as ", inQuotes(cell.text), ". The columns are ",
                                namesOf(table.columns), "."),
                         "x");
    }
    return first;
}

struct Group {
    std::string name;
    std::vector<std::size_t> rows;
};

std::vector<Group> groupsOf(const DataTable& table, const DataColumn& column)
{
    std::vector<Group> groups;
    std::unordered_map<std::string, std::size_t> numbers;
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        const auto [entry, isNew] = numbers.try_emplace(column.text(row), groups.size());
        if (isNew)
            groups.push_back({entry->first.empty() ? "(no " + column.name + ")" : entry->first});
        groups[entry->second].rows.push_back(row);
    }
    return groups;
}

class TableSplitter {
public:
    TableSplitter(const DataTable& table, const CurveChoice& choice) : m_table(table), m_curve{.table = &table}
    {
        if (table.problem)
            throw InputError(*table.problem);
        for (int i = 0; i < std::ssize(choice.x); ++i)
            use(i, requireColumn(table, choice.x[i]));
        if (choice.x.empty() && !choice.grid && table.columns.size() > 1)
            use(0, defaultX(table));
        if (choice.sigma)
            use(sigmaColumn, requireColumn(table, *choice.sigma));
        if (choice.groupBy) {
            m_used.push_back(&requireColumn(table, *choice.groupBy));
            m_groups = groupsOf(table, *m_used.back());
        }

        for (const ColumnChoice& y : choice.y)
            m_ys.push_back(&requireColumn(table, y));
        for (const DataColumn& column : table.columns) {
            if (choice.y.empty() && column.isNumeric() && std::ranges::count(m_used, &column) == 0)
                m_ys.push_back(&column);
        }
        for (const ColumnChoice& other : choice.notCurves) {
            if (choice.y.empty() && m_ys.size() > 1)
                std::erase(m_ys, findColumn(table, other));
        }
        if (m_ys.empty()) {
            throw InputError({table.source},
                             concat(inQuotes(table.name), " has no column of numbers left for y. Its ", "columns are ",
                                    namesOf(table.columns), "."),
                             "y");
        }
    }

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
            for (const DataColumn* y : m_ys) {
                set(yColumn, *y);
                m_curve.name = join(names, " / ");
                if (names.empty() || m_ys.size() > 1)
                    m_curve.name += (names.empty() ? "" : " / ") + y->name;
                sink(m_curve);
            }
        }
    }

private:
    void set(int role, const DataColumn& column)
    {
        m_curve.columns[role] = m_table.numbers(column);
        m_curve.labels[role] = column.name;
        m_curve.units[role] = column.unit;
    }

    void use(int role, const DataColumn& column)
    {
        set(role, column);
        m_used.push_back(&column);
    }

    const DataTable& m_table;
    RawCurve m_curve;
    std::vector<const DataColumn*> m_used;
    std::vector<const DataColumn*> m_ys;
    std::vector<Group> m_groups;
};

} // namespace

const DataColumn* findColumn(const DataTable& table, const ColumnChoice& choice)
{
    if (const std::int64_t number = choice.number(); number > 0)
        return number <= std::ssize(table.columns) ? &table.columns[number - 1] : nullptr;
    const std::vector<const DataColumn*> found = table.named(choice.node.text);
    if (found.size() > 1) {
        std::vector<std::string> numbers;
        numbers.reserve(found.size());
        for (const DataColumn* column : found)
            numbers.push_back(concat(column - table.columns.data() + 1, " (", inQuotes(column->header), ")"));
        choice.fail(concat("in ", table.source, " that could be column ", alternatives(numbers), ". Give its number."));
    }
    return found.empty() ? nullptr : found.front();
}

const DataColumn& requireColumn(const DataTable& table, const ColumnChoice& choice)
{
    const DataColumn* column = findColumn(table, choice);
    if (!column) {
        choice.fail(concat(inQuotes(table.name), " of ", table.source, " has no such column. It has ",
                           counted(std::ssize(table.columns), "column"), ": ", namesOf(table.columns), "."));
    }
    return *column;
}

void curvesOfTables(const tables::TableFile& file, const CurveChoice& choice, const CurveSink& sink)
{
    for (const DataTable* table : choice.tables.empty() ? fittingTables(file, choice) : askedTables(file, choice))
        TableSplitter(*table, choice).split(file.tables.size() > 1, sink);
}

} // namespace warpfit::curves
