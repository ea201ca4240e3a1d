#pragma once

// What the rows above a table's numbers say: names, units and metadata.

#include "core/base/fact.h"
#include "core/tables/row.h"

namespace warpfit::tables {

struct Heading {
    std::string name;
    std::string unit;
    std::string written;
};

/// "Name (unit)", "Name [unit]" and "Name / unit" taken apart.
[[nodiscard]] Heading splitHeading(std::string_view written);
/// With a row of units, brackets in a name are part of it, unless they hold its unit.
[[nodiscard]] std::vector<Heading> headingsOf(const Row& names, const Row* units);
/// R leaves the column of row names out of its header, `names`, which the first row of data shows.
[[nodiscard]] std::vector<Heading> withRowNames(std::vector<Heading> headings, const Row& names, const Row& first,
                                                char separator);

/// Whether most cells are units or in brackets, or some are and the rest could be.
[[nodiscard]] bool looksLikeUnits(const Row& row);

/// Whether `row` numbers the columns of a plate map, whose first row of wells is `below`.
[[nodiscard]] bool isPlateHeader(const Row& row, const Row& below);

struct Header {
    std::vector<Heading> headings;
    std::size_t firstRow = 0;
    std::size_t endRow = 0;
    int line = 0;
    bool isComment = false;
};

/// The header just above the row `body`, and not above the row `limit`.
[[nodiscard]] std::optional<Header> headerAbove(const Rows& rows, std::size_t limit, std::size_t body);

/// "key: value", or a key with its value in the cells beside it.
[[nodiscard]] std::optional<Fact> metadataIn(const Row& row, char separator);
/// The same, but a row such as "T=20; Mw=95" has several.
[[nodiscard]] Facts allMetadataIn(const Row& row, char separator);
/// Adds it, or replaces the value that its label has.
void remember(Facts& metadata, Fact fact);

} // namespace warpfit::tables
