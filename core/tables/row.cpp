#include "core/tables/row.h"

#include <re2/re2.h>

#include <algorithm>

namespace warpfit::tables {

std::size_t Row::count(Cell::Kind kind) const
{
    return std::ranges::count(cells, kind, &Cell::kind);
}

const Cell& Row::firstFilled() const
{
    return (*this)[std::ranges::find_if_not(cells, &Cell::isEmpty) - cells.begin()];
}

std::size_t Row::writtenWidth() const
{
    return width() + std::ranges::count(raw.substr(raw.find_last_not_of(", ") + 1), ',');
}

bool Row::isComment() const
{
    const Cell& first = firstFilled();
    if (!first.isText() || !first.raw.starts_with('#'))
        return false;
    if (first.quoted || (first.raw.size() > 2 && first.raw.find_first_not_of('#') == std::string_view::npos))
        return count(Cell::Kind::Number) == 0;
    return filled() == 1 || (!raw.starts_with("#,") && !raw.starts_with("#;"));
}

bool Row::startsWithKey() const
{
    const Cell& first = firstFilled();
    return first.isText() && (first.raw.ends_with(':') || first.raw.find(": ") != std::string_view::npos);
}

bool Row::isSummary() const
{
    static const RE2 label(R"((?i)(mean|average|avg|median|sum|total|min(imum)?|max(imum)?|sd|sem?|stdev|)"
                           R"(st(d|andard)\.? ?(dev(iation)?|err(or)?)?|mittelwert|summe|moyenne)[.:]?)");
    const Cell& first = firstFilled();
    // Most labels are ruled out without the pattern, which takes longer than reading the row.
    return first.isText() && std::string_view("mMaAsStT").find(first.raw.front()) != std::string_view::npos &&
           std::ranges::none_of(first.raw, [](char letter) { return letter >= '0' && letter <= '9'; }) &&
           RE2::FullMatch({first.raw.data(), first.raw.size()}, label);
}

} // namespace warpfit::tables
