#include "core/tables/table_file.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/files/gzip.h"
#include "core/io/images/image_series.h"
#include "core/tables/formats/statistics_file.h"
#include "core/tables/formats/text_table.h"
#include "core/tables/formats/xls.h"
#include "core/tables/formats/xlsx.h"

#include <algorithm>

namespace warpfit::tables {
namespace {

void requireRoomFor(std::size_t bytes, const Reading& reading)
{
    const std::size_t budget = reading.options.memoryBytes;
    if (bytes > budget / 2) {
        throw InputError({reading.source},
                         concat("reading it needs twice its ", byteSize(static_cast<double>(bytes)),
                                " or more, but the memory limit is ", byteSize(static_cast<double>(budget)),
                                " (performance.host_memory_mb). A .npy file needs less."));
    }
}

TableFile readGzip(const std::filesystem::path& path, const Reading& reading)
{
    const std::size_t length = std::min(reading.options.maxBytes, reading.options.memoryBytes / 2 + 1);
    std::string bytes = gunzip(path, length);
    requireRoomFor(bytes.size(), reading);
    const bool isWhole = bytes.size() < length;
    TableFile file = readText(std::move(bytes), isWhole, reading);
    file.format += ", gzip";
    return file;
}

/// A new format is told by its first bytes here, and has its reader in formats/.
TableFile readByFormat(const std::filesystem::path& path, const Reading& reading)
{
    const InputFile input(path);
    const std::string head = input.head(80);
    const bool isXls = head.starts_with("\xD0\xCF\x11\xE0");
    const bool isXlsx = head.starts_with("PK\x03\x04");
    const bool isGzip = head.starts_with("\x1F\x8B");
    const bool isText = !isXls && !isXlsx && !isGzip && !isStatisticsFile(head);
    const std::size_t length = isText ? std::min<std::size_t>(input.size(), reading.options.maxBytes) : input.size();
    requireRoomFor(length, reading);
    std::string bytes = input.head(length);
    const std::string checksum = checksumText(imageChecksum(std::as_bytes(std::span(bytes)), {0, 1}));
    TableFile file;
    if (isText)
        file = readText(std::move(bytes), length == input.size(), reading);
    else if (isXlsx)
        file = readXlsx(bytes, reading);
    else if (isXls)
        file = readXls(path, reading);
    else if (isGzip)
        file = readGzip(path, reading);
    else
        file = readStatisticsFile(path, bytes, reading);
    file.checksum = checksum;
    return file;
}

/// The first reason why a job could not use all of the table.
const std::optional<InputError>& firstProblemOf(const DataTable& table)
{
    const auto column =
        std::ranges::find_if(table.columns, [](const DataColumn& one) { return one.problem && one.isNumeric(); });
    return table.problem || column == table.columns.end() ? table.problem : column->problem;
}

} // namespace

TableFile readTables(const std::filesystem::path& path, const ReadOptions& options, const std::stop_token& stop)
{
    if (isArrayFile(path)) {
        TableFile file = readArrayTables(path, options, stop);
        file.options.labelCase = options.labelCase;
        return file;
    }
    const Place place{path.string()};
    if (InputFile(path).size() == 0)
        throw InputError(place, "the file is empty.");
    if (sniffFormat(path) == FileFormat::Tiff)
        throw InputError(place, "this is a TIFF image, not a table.");
    TableFile file = readByFormat(path, {place.source, options, stop});
    if (file.tables.empty()) {
        const bool hasSettings = options.separator || options.skipRows || !options.encoding.empty();
        throw InputError(place,
                         concat("no table of numbers was found in it", hasSettings ? " with these read settings." : ".",
                                file.warnings.empty() ? "" : " " + join(file.warnings, " ")));
    }
    for (int number = 0; DataTable & table : file.tables) {
        if (++number; table.name.empty())
            table.name = concat("table ", number);
    }
    return file;
}

Json describeTables(const TableFile& file)
{
    const auto letter = [](std::optional<char> one) { return one ? Json(std::string(1, *one)) : Json(); };
    Json tables = Json::array();
    std::vector<std::string> warnings = file.warnings;
    for (const DataTable& table : file.tables) {
        Json columns = Json::array();
        for (const DataColumn& column : table.columns)
            columns.push_back({{"name", column.name}, {"unit", column.unit}});
        Json metadata = Json::object();
        for (const Fact& fact : table.metadata)
            metadata[fact.label] = fact.value;
        tables.push_back(
            {{"name", table.name}, {"rows", table.rowCount()}, {"columns", columns}, {"metadata", metadata}});
        // A block of results beside the data may hold anything.
        const bool isAside = file.tables.size() > 1 && !table.columns.front().isNumeric() && !table.problem;
        if (const std::optional<InputError>& problem = firstProblemOf(table); problem && !isAside)
            warnings.push_back(concat(problem->what(), file.advice.empty() ? "" : " ", file.advice));
    }
    if (!file.isWhole)
        warnings.emplace_back("The file is long, so this shows only its start.");
    return {{"format", file.format},
            {"separator", letter(file.options.separator)},
            {"decimal", letter(file.options.decimal)},
            {"encoding", file.options.encoding.empty() ? Json() : Json(file.options.encoding)},
            {"skip_rows", file.options.skipRows.value_or(0)},
            {"tables", tables},
            {"warnings", warnings}};
}

} // namespace warpfit::tables
