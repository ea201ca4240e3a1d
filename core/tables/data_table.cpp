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

} // namespace

const DataColumn::TextCell* DataColumn::textAt(std::size_t row) const
{
    const auto found = std::ranges::lower_bound(texts, row, {}, &TextCell::row);
    return found != texts.end() && found->row == row ? &*found : nullptr;
}

Place DataTable::placeOf(std::size_t row, const DataColumn& column) const
{
    return {source, row < lines.size() ? lines[row] : 0, column.position};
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
    if (column.problem)
        throw InputError(*column.problem);
    if (column.texts.empty())
        return column.values;
    const DataColumn::TextCell& cell = column.texts.front();
    throw InputError(
        placeOf(cell.row, column),
        concat("the cell ", inQuotes(cell.text), " on line ", lines[cell.row], " in column ", inQuotes(column.name),
               " is not a number. Mend it, or leave it empty to drop that point.",
               column.texts.size() > 1 ? concat(" The column has ", column.texts.size() - 1, " more like it.") : ""));
}

std::string DataTable::written(std::size_t row, const DataColumn& column) const
{
    if (origin && originRows[row] != noOrigin)
        return origin->text(originRows[row], column.position - 1);
    if (const DataColumn::TextCell* cell = column.textAt(row))
        return cell->text;
    return std::isnan(column.values[row]) ? "" : shownNumber(column.values[row]);
}

bool DataTable::isQuoted(std::size_t row, const DataColumn& column) const
{
    return origin && (*origin)[originRows[row]][column.position - 1].quoted;
}

void withAdvice(const std::string& advice, const std::function<void()>& work)
{
    try {
        work();
    } catch (const InputError& error) {
        if (advice.empty() || error.cause().ends_with(advice))
            throw;
        throw InputError(error.place(), concat(error.cause(), " ", advice), error.key());
    }
}

} // namespace warpfit::tables
