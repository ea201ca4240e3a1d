#include "core/curves/named_columns.h"

namespace warpfit::curves {

using tables::DataColumn;
using tables::DataTable;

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

} // namespace warpfit::curves
