#include "core/base/text.h"
#include "core/tables/layout/layouts.h"

#include <algorithm>

namespace warpfit::tables {
namespace {

using enum Cell::Kind;

/// An instrument's first table starts within this many rows.
constexpr std::size_t longestPreamble = 2000;

bool isSection(const Row& row)
{
    return row.width() == 1 && row[0].raw.starts_with('[') && row[0].raw.ends_with(']');
}

bool isStep(const Row& row)
{
    return row.width() == 1 && (row[0].raw == "[step]" || row[0].raw == "[Step]");
}

/// RheoCompass's labels are translated, so this goes by shape: a label with the interval's number and its count of
/// points, a label with the names, and rows that start with an empty cell.
bool startsInterval(const Rows& rows, std::size_t index, const Row& row)
{
    if (row.width() != 3 || !row[0].isText() || !row[1].isNumber() || !row[2].isNumber())
        return false;
    const Row names = rows[index + 1];
    const Row below = rows[index + 2];
    return names[0].isText() && names.count(Text) >= 3 && names.count(Number) == 0 && below[0].isEmpty() &&
           below.width() > 0;
}

/// Reads the interval whose count line is at `index`, and moves `index` beyond it.
TableBuilder readInterval(const SharedRows& shared, std::size_t& index, const Reading& reading)
{
    const Rows& rows = *shared;
    Row names = rows[index + 1];
    names.cells.front() = {};
    Row units;
    Row row;
    for (index += 2; index < rows.size(); ++index) {
        rows.read(index, row);
        if (!row[0].isEmpty() || row.count(Number) > 0 || row[1].raw.find_first_of("0123456789") == 0)
            break;
        if (row.firstFilled().raw.starts_with('['))
            units = row;
    }
    TableBuilder builder(reading, shared, headingsOf(names, &units));
    for (; index < rows.size(); ++index) {
        rows.read(index, row);
        if (!row[0].isEmpty())
            break;
        // "3  (invalid)"
        if (const std::size_t note = row[1].raw.find('('); row[1].isText() && note != std::string_view::npos)
            row.cells = {Cell(), Cell::parse(row[1].raw.substr(0, note))};
        builder.add(index, row);
    }
    return builder;
}

} // namespace

void refusePlateFormat(const Rows& rows, const Reading& reading)
{
    if (!rows[0].firstFilled().raw.starts_with("##BLOCKS") && rows[0][0].raw != "Plate:")
        return;
    Row row;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        if (rows.read(index, row); row[0].raw == "Plate:" && row[3].raw == "PlateFormat") {
            throw InputError({reading.source, row.line, 1},
                             "this is SoftMax Pro's plate format, which has a plate map for each time. Export the data "
                             "in columns instead.");
        }
    }
}

FoundTables triosTables(const SharedRows& shared, const Reading& reading)
{
    const Rows& rows = *shared;
    FoundTables findings{"TA TRIOS"};
    Facts metadata;
    std::string section;
    for (std::size_t index = 0; index < rows.size() && (index < longestPreamble || !findings.tables.empty());) {
        Row row = rows[index++];
        if (isStep(row)) {
            const Row title = rows[index];
            const Row units = rows[index + 2];
            const bool hasUnits = units.count(Number) < units.count(Text);
            TableBuilder builder(reading, shared, headingsOf(rows[index + 1], hasUnits ? &units : nullptr));
            for (index += hasUnits ? 3 : 2; index < rows.size() && !isSection(row = rows[index]); ++index)
                builder.add(index, row);
            const std::string name =
                title.width() > 1 && !title.raw.empty() ? std::string(trimmed(title.raw)) : title[0].text();
            findings.tables.push_back(std::move(builder).finish(name, metadata));
        } else if (isSection(row)) {
            section = row[0].raw.substr(1, row[0].raw.size() - 2);
        } else if (std::optional<Fact> fact = metadataIn(row, rows.separator()); fact && row[0].isText()) {
            if (std::ranges::count(metadata, fact->label, &Fact::label) > 0)
                fact->label = concat(section, " / ", fact->label);
            remember(metadata, *fact);
        }
    }
    return findings;
}

FoundTables rheoCompassTables(const SharedRows& shared, const Reading& reading)
{
    const Rows& rows = *shared;
    FoundTables findings{"Anton Paar RheoCompass"};
    Facts metadata;
    Facts labels; // since the last interval
    std::string testLabel;
    std::string resultLabel;
    const auto valueOf = [&metadata](const std::string& label) {
        const auto found = std::ranges::find(metadata, label, &Fact::label);
        return found == metadata.end() ? "" : found->value + " / ";
    };
    for (std::size_t index = 0; index < rows.size() && (index < longestPreamble || !findings.tables.empty());) {
        const Row row = rows[index];
        if (!startsInterval(rows, index, row)) {
            if (const std::optional<Fact> fact = metadataIn(row, rows.separator()); fact && row[0].isText()) {
                remember(metadata, *fact);
                labels.push_back(*fact);
            }
            ++index;
            continue;
        }
        if (findings.tables.empty()) {
            const auto label = [&labels](const char* english, std::size_t fromEnd) -> std::string {
                const bool byPlace = std::ranges::count(labels, english, &Fact::label) == 0 && labels.size() >= fromEnd;
                return byPlace ? labels[labels.size() - fromEnd].label : english;
            };
            testLabel = label("Test", 2);
            resultLabel = label("Result", 1);
        }
        const std::string name = concat(valueOf(testLabel), valueOf(resultLabel), row[1].raw);
        findings.tables.push_back(readInterval(shared, index, reading).finish(name, metadata));
    }
    return findings;
}

} // namespace warpfit::tables
