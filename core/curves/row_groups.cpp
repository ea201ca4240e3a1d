#include "core/curves/row_groups.h"

#include "core/tables/labels.h"

#include <cmath>
#include <span>
#include <unordered_map>

namespace warpfit::curves {
namespace {

/// What x does in the rows between two blank lines.
struct Sweep {
    double first = notANumber;
    double last = notANumber;
    double travel = 0;

    explicit Sweep(std::span<const double> x)
    {
        for (const double value : x) {
            if (std::isnan(value))
                continue;
            travel += std::isnan(first) ? 0 : std::abs(value - last);
            first = std::isnan(first) ? value : first;
            last = value;
        }
    }

    /// 1 or −1 if most of its steps go one way, which allows for a measured x that jitters; otherwise 0.
    [[nodiscard]] int direction() const
    {
        return travel > 0 && std::abs(last - first) >= 0.8 * travel ? (last > first ? 1 : -1) : 0;
    }
};

} // namespace

std::vector<RowGroup> groupsByLabels(const tables::DataTable& table, const std::vector<ColumnChoice>& columns,
                                     tables::LabelCase rule)
{
    // Each column splits the groups that those before it have made.
    std::vector<RowGroup> groups;
    std::vector<std::uint64_t> groupOf(columns.empty() ? 0 : table.rowCount());
    for (const ColumnChoice& choice : columns) {
        const tables::DataColumn& column = requireColumn(table, choice);
        const Labels labels = tables::labelsOf(table, column, rule);
        std::vector<RowGroup> finer;
        std::unordered_map<std::uint64_t, std::uint64_t> numbers;
        for (std::size_t row = 0; row < table.rowCount(); ++row) {
            const auto [entry, isNew] = numbers.try_emplace(groupOf[row] << 32U | labels.codes[row], finer.size());
            if (const std::string& label = labels.texts[labels.codes[row]]; isNew)
                finer.push_back({concat(groups.empty() ? "" : groups[groupOf[row]].name + " / ",
                                        label.empty() ? "(no " + column.name + ")" : label)});
            groupOf[row] = entry->second;
        }
        groups = std::move(finer);
    }
    for (std::size_t row = 0; row < groupOf.size(); ++row)
        groups[groupOf[row]].rows.push_back(row);
    return groups;
}

std::vector<RowGroup> runsBetweenBlankLines(const tables::DataTable& table, const Numbers& x)
{
    if (table.breaks.empty())
        return {};
    std::vector<std::size_t> edges{0};
    edges.insert(edges.end(), table.breaks.begin(), table.breaks.end());
    edges.push_back(x.size());
    std::vector<RowGroup> runs;
    Sweep before({});
    for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
        const Sweep sweep({x.data() + edges[i], edges[i + 1] - edges[i]});
        const int direction = sweep.direction();
        if (i == 0 || (direction == before.direction() && (sweep.first - before.last) * direction < 0))
            runs.push_back({concat("block ", runs.size() + 1)});
        for (std::size_t row = edges[i]; row < edges[i + 1]; ++row)
            runs.back().rows.push_back(row);
        // A lone row after a stray blank line does not hide the way that its run goes.
        if (sweep.travel > 0 || i == 0)
            before = sweep;
    }
    return runs.size() > 1 ? runs : std::vector<RowGroup>();
}

} // namespace warpfit::curves
