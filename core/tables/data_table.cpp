#include "core/tables/data_table.h"

#include "core/base/text.h"
#include "core/tables/layout/header.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

namespace warpfit::tables {
namespace {

std::string withoutSpacing(std::string name)
{
    static const RE2 spacing(R"([\s_\pZ]+)");
    RE2::GlobalReplace(&name, spacing, "");
    return name;
}

const char* remedyFor(const std::string& text)
{
    if (text.starts_with('='))
        return " is a formula with no saved value. Open the file in a spreadsheet, and save it again.";
    return Cell::parse(text).isNumber()
               ? " does not have the decimal mark of the rest of the file. Mend it, or set read.decimal."
               : " is not a number. Mend it, or leave it empty to drop that point.";
}

} // namespace

const DataColumn::TextCell* DataColumn::textAt(std::size_t row) const
{
    const auto found = std::ranges::lower_bound(texts, row, {}, &TextCell::row);
    return found != texts.end() && found->row == row ? &*found : nullptr;
}

std::string DataColumn::text(std::size_t row) const
{
    if (!std::isnan(values[row]))
        return exactNumber(values[row]);
    const TextCell* cell = textAt(row);
    return cell ? cell->text : "";
}

std::vector<const DataColumn*> DataTable::named(std::string_view wanted) const
{
    std::vector<const DataColumn*> found;
    const auto look = [&](const auto& matches) {
        for (std::size_t i = found.empty() ? 0 : columns.size(); i < columns.size(); ++i) {
            if (matches(columns[i]))
                found.push_back(&columns[i]);
        }
    };
    const auto lookLoosely = [&](const std::string& text) {
        if (!found.empty())
            return;
        const RE2 pattern("(?i)" + RE2::QuoteMeta(withoutSpacing(text)), RE2::Quiet);
        look([&](const DataColumn& column) {
            return RE2::FullMatch(withoutSpacing(column.name), pattern) ||
                   RE2::FullMatch(withoutSpacing(column.header), pattern);
        });
    };
    look([&](const DataColumn& column) { return column.header == wanted; });
    look([&](const DataColumn& column) { return column.name == wanted; });
    const Heading parts = splitHeading(wanted);
    look([&](const DataColumn& column) { return column.name == parts.name && column.unit == parts.unit; });
    lookLoosely(std::string(wanted));
    lookLoosely(parts.name);
    return found;
}

const Numbers& DataTable::numbers(const DataColumn& column) const
{
    if (problem)
        throw InputError(*problem);
    if (column.texts.empty())
        return column.values;
    const DataColumn::TextCell& cell = column.texts.front();
    throw InputError(
        {source, lines[cell.row], column.position},
        concat("the cell ", inQuotes(cell.text), " on line ", lines[cell.row], " in column ", inQuotes(column.name),
               remedyFor(cell.text),
               column.texts.size() > 1 ? concat(" The column has ", column.texts.size() - 1, " more like it.") : ""));
}

} // namespace warpfit::tables
