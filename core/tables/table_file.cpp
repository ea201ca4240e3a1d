#include "core/tables/table_file.h"

#include "core/base/checksum.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/data/numeric_array.h"
#include "core/io/files/text_encoding.h"
#include "core/io/files/zero_tail.h"
#include "core/io/images/hdf5_images.h"
#include "core/io/images/image_series.h"
#include "core/io/results/result_file.h"
#include "core/tables/formats/delimited_rows.h"
#include "core/tables/formats/separator.h"
#include "core/tables/formats/xlsx.h"
#include "core/tables/layout/layouts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfit::tables {
namespace {

constexpr std::array<std::pair<std::string_view, char>, 7> separatorNames{
    {{"tab", '\t'}, {"semicolon", ';'}, {"comma", ','}, {"pipe", '|'}, {"space", ' '}, {"spaces", ' '}, {"\\t", '\t'}}};

void unifyLineEnds(std::string& text)
{
    if (text.find('\r') == std::string_view::npos)
        return;
    std::size_t length = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] != '\r' || text[i + 1] != '\n')
            text[length++] = text[i] == '\r' ? '\n' : text[i];
    }
    text.resize(length);
}

/// Where line number `lines`, from 0, starts.
std::size_t afterLines(std::string_view text, int lines)
{
    std::size_t at = 0;
    for (int line = 0; line < lines && at < text.size(); ++line)
        at = std::min(text.find('\n', at), text.size() - 1) + 1;
    return at;
}

/// Takes the hints of NIST's files and of Excel's `sep=` line, and returns the lines that they make needless.
int takeHints(std::string_view text, TableFile& file)
{
    const std::string_view head = text.substr(0, 1 << 14);
    const auto linesBefore = [head](std::size_t at) {
        return static_cast<int>(std::ranges::count(head.substr(0, at), '\n'));
    };
    if (const std::size_t header = head.rfind("\nData:");
        header != std::string_view::npos && head.find("NIST/ITL StRD") < header) {
        file.format = "NIST StRD";
        file.options.separator = file.options.separator.value_or(' ');
        return linesBefore(header + 1);
    }
    const std::size_t hint = head.find_first_not_of("\"\n");
    if (hint == std::string_view::npos || !head.substr(hint).starts_with("sep=") || hint + 4 >= head.size())
        return 0;
    if (!file.options.separator)
        file.options.separator = parseSeparator(head.substr(hint + 4, 1));
    return linesBefore(hint) + 1;
}

TableFile readText(std::string bytes, const std::string& source, const ReadOptions& options, bool isWhole,
                   const std::stop_token& stop)
{
    TableFile file{.format = "text", .options = options, .isWhole = isWhole};
    if (!isWhole && utf16Encoding(bytes).empty())
        bytes.resize(std::min(bytes.find_last_of("\r\n"), bytes.size()));
    if (options.encoding.empty())
        file.options.encoding = guessEncoding(bytes);
    std::string whole = decodeText(std::move(bytes), file.options.encoding, {source});
    unifyLineEnds(whole);
    if (!isWhole)
        whole.erase(std::min(whole.rfind('\n'), whole.size()));
    if (const std::size_t zero = whole.find('\0'); zero < whole.find_last_not_of('\0') + 1) {
        throw InputError(
            {source, static_cast<int>(std::ranges::count(std::string_view(whole).substr(0, zero), '\n')) + 1, 1},
            "this is not text, .xlsx, .npy or HDF5. Export the table as one of those, or set read.encoding.");
    }
    removePadding(whole, source);
    file.head = whole.substr(0, std::min<std::size_t>(afterLines(whole, 400), 1 << 18));
    file.options.skipRows = std::max(options.skipRows.value_or(0), takeHints(whole, file));

    const std::string_view text = std::string_view(whole).substr(afterLines(whole, *file.options.skipRows));
    const Place start{source, *file.options.skipRows + 1};
    const std::string_view sample = text.substr(0, std::max(text.find('\n', 1 << 16), afterLines(text, 4)));
    for (const char separator : {'\t', ';', '|', ',', ' '}) {
        if (!file.options.separator && keyRow(DelimitedRows(sample, separator, start), options.keyColumn))
            file.options.separator = separator;
    }
    if (!file.options.separator)
        file.options.separator = judgeSeparator(sample, start);
    const char separator = *file.options.separator;
    const char guess =
        judgeDecimal(findTables(DelimitedRows(sample, separator, start), {source}).evidence(), separator);
    const DelimitedRows rows(text, separator, start);
    readWithBestDecimal(file, source, guess, [&](char decimal) {
        return findTables(rows, {source, decimal, options.memoryBytes, stop, options.keyColumn});
    });
    return file;
}

/// So that a fitted parameter can be fitted in turn, with its unit.
TableFile readResult(const std::filesystem::path& path)
{
    const Result result = readResultFile(path);
    const TableRows rows = result.kept();
    TableFile file{.format = "Warpfit result", .tables = {{.source = path.string(), .name = "table"}}};
    DataTable& table = file.tables.front();
    for (std::size_t row = 0; row < rows.size(); ++row)
        table.lines.push_back(static_cast<int>(row) + 2);
    std::uint64_t checksum = 0;
    for (const Column& from : result.table.columns) {
        DataColumn& column = table.columns.emplace_back(DataColumn{
            from.name, from.unit, from.name, static_cast<int>(table.columns.size()) + 1, rows.numbers(from.name)});
        column.numberCount = std::ranges::count_if(column.values, [](double value) { return !std::isnan(value); });
        for (std::size_t row = 0; from.isText() && row < rows.size(); ++row)
            column.texts.push_back({row, from.text(rows[row])});
        checksum += imageChecksum(std::as_bytes(std::span(column.values)), {column.position, 1});
        const auto flagged = std::ranges::count_if(column.texts, [](const auto& cell) { return cell.text != "ok"; });
        if (column.name == "status" && flagged > 0)
            file.warnings.push_back(
                concat(path.string(), " has ", counted(flagged, "row"), " whose status is not ok."));
    }
    file.checksum = checksumText(checksum);
    return file;
}

Json describeArray(const NumericArray::Info& info)
{
    const std::string name = info.name.empty() ? "array" : info.name;
    return {{"name", name},
            {"rows", info.length},
            {"columns", Json::array({{{"name", name}, {"unit", info.unit}}})},
            {"metadata", {{"curves", info.rows}, {"dtype", info.type}}}};
}

} // namespace

bool holdsArrays(const std::filesystem::path& path)
{
    const FileFormat format = sniffFormat(path);
    return format == FileFormat::Npy || (format == FileFormat::Hdf5 && !isResultFile(path));
}

TableFile readTables(const std::filesystem::path& path, const ReadOptions& options, const std::stop_token& stop)
{
    const FileFormat format = sniffFormat(path);
    if (format == FileFormat::Hdf5)
        return readResult(path);
    const Place place{path.string()};
    const InputFile input(path);
    if (format == FileFormat::Tiff || input.size() == 0)
        throw InputError(place, input.size() == 0 ? "the file is empty." : "this is a TIFF image, not a table.");
    if (input.head(4) == "\xD0\xCF\x11\xE0") {
        throw InputError(place,
                         "this is an old Excel file (.xls), or one with a password, which Warpfit does not read. "
                         "Save it as .xlsx; or in TRIOS choose File > Export > Plain Text.");
    }
    const bool isWorkbook = input.head(4) == "PK\x03\x04";
    const std::size_t length = isWorkbook ? input.size() : std::min<std::size_t>(input.size(), options.maxBytes);
    if (length > options.memoryBytes / 2) {
        throw InputError(place, concat("reading it needs twice its ", byteSize(static_cast<double>(length)),
                                       ", but the memory limit is ", byteSize(static_cast<double>(options.memoryBytes)),
                                       " (performance.host_memory_mb). A .npy file needs less."));
    }
    std::string bytes = input.head(length);
    const std::string checksum = checksumText(imageChecksum(std::as_bytes(std::span(bytes)), {0, 1}));
    TableFile file = isWorkbook ? readWorkbook(bytes, place.source, options, stop)
                                : readText(std::move(bytes), place.source, options, length == input.size(), stop);
    file.checksum = checksum;
    if (file.tables.empty()) {
        throw InputError(place, concat("no table of numbers was found in it",
                                       options.separator || options.skipRows || !options.encoding.empty()
                                           ? " with these read settings."
                                           : "."));
    }
    for (int number = 0; DataTable & table : file.tables) {
        if (++number; table.name.empty())
            table.name = concat("table ", number);
    }
    return file;
}

TableFile tableOfArray(const std::string& name, const ArrayView& array)
{
    if (array.dimensions.size() != 2)
        throw InputError({name}, concat("the array has ", counted(std::ssize(array.dimensions), "dimension"),
                                        ", but a table needs 2 (row, column)."));
    const std::size_t rows = array.dimensions[0];
    const std::size_t columns = array.dimensions[1];
    DataTable table{.source = name, .name = name, .lines = std::vector<int>(rows)};
    std::iota(table.lines.begin(), table.lines.end(), 1);
    for (std::size_t i = 0; i < columns; ++i) {
        DataColumn& column = table.columns.emplace_back(DataColumn{
            .name = concat(i + 1), .position = static_cast<int>(i + 1), .values = Numbers(rows), .numberCount = rows});
        for (std::size_t row = 0; row < rows; ++row)
            array.read(row * columns + i, 1, &column.values[row]);
    }
    return {.format = "array", .tables = {std::move(table)}, .checksum = checksumText(checksumOf(array.bytes))};
}

std::optional<char> parseSeparator(std::string_view text)
{
    for (const auto& [name, letter] : separatorNames) {
        if (text == name || text == std::string_view(&letter, 1))
            return letter;
    }
    return std::nullopt;
}

std::string separatorName(char separator)
{
    return std::string(std::ranges::find(separatorNames, separator, [](const auto& one) { return one.second; })->first);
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
        if (table.problem)
            warnings.emplace_back(table.problem->what());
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

Json describeArrays(const std::filesystem::path& path)
{
    if (sniffFormat(path) == FileFormat::Npy)
        return {{"format", "NumPy .npy"},
                {"tables", Json::array({describeArray(wholeCurves(path, openNpyArray(path))->info())})}};
    Json tables = Json::array();
    for (const DatasetInfo& dataset : listDatasets(path)) {
        if (dataset.holdsCurves())
            tables.push_back(describeArray(wholeCurves(path, openHdf5Array(path, dataset))->info()));
    }
    if (tables.empty())
        throw InputError({path.string()}, "it holds no dataset of numbers in 1 or 2 dimensions.");
    return {{"format", "HDF5"}, {"tables", tables}};
}

} // namespace warpfit::tables
