#include "core/tables/array_file.h"

#include "core/base/checksum.h"
#include "core/base/text.h"
#include "core/io/data/array_archive.h"
#include "core/io/files/old_array_formats.h"
#include "core/io/images/image_series.h"
#include "core/io/results/result_file.h"
#include "core/tables/formats/compound_table.h"
#include "core/tables/table_file.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfit::tables {
namespace {

/// So that a fitted parameter can be fitted in turn, with its unit.
TableFile readResult(const std::filesystem::path& path)
{
    const Result result = readResultFile(path);
    const TableRows rows = result.kept();
    TableFile file{.format = "Warpfit result",
                   .tables = {{.source = path.string(), .name = "table", .hasHeader = true}}};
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

/// What `inspect` says of the compound datasets beside a file's arrays.
void addCompoundTables(Json& description, const std::filesystem::path& path, const std::vector<DatasetInfo>& datasets)
{
    if (std::ranges::none_of(datasets, &DatasetInfo::holdsTable))
        return;
    TableFile file = readCompoundTables(path, datasets, {.maxBytes = 0}, {});
    file.isWhole = true;
    Json described = describeTables(file);
    auto dataset = datasets.begin();
    for (Json& table : described.at("tables")) {
        dataset = std::ranges::find(dataset, datasets.end(), table.at("name").get<std::string>(), &DatasetInfo::path);
        table["rows"] = std::ranges::max(dataset->dimensions);
        description["tables"].push_back(table);
    }
    for (const Json& warning : described.at("warnings"))
        description["warnings"].push_back(warning);
}

/// The keys of a first job, for a file whose arrays are named x and y.
Json suggestedArrays(const Json& tables)
{
    Json keys = Json::object();
    for (const Json& table : tables) {
        const std::string name = table.at("name");
        for (const char* key : {"x", "y"}) {
            if (name == key || name == concat("/", key))
                keys[key] = name;
        }
    }
    return keys.size() == 2 ? keys : Json::object();
}

} // namespace

bool isArrayFile(const std::filesystem::path& path)
{
    const FileFormat format = sniffFormat(path);
    return format == FileFormat::Hdf5 || format == FileFormat::Npy || isNpzFile(path) || isOldArrayFile(path);
}

bool holdsArrays(const std::filesystem::path& path)
{
    if (sniffFormat(path) != FileFormat::Hdf5)
        return isArrayFile(path);
    if (isResultFile(path))
        return false;
    const std::vector<DatasetInfo> datasets = listDatasets(path);
    return std::ranges::any_of(datasets, &DatasetInfo::holdsCurves) ||
           std::ranges::none_of(datasets, &DatasetInfo::holdsTable);
}

TableFile readArrayTables(const std::filesystem::path& path, const ReadOptions& options, const std::stop_token& stop)
{
    refuseOldArrayFile(path);
    if (sniffFormat(path) != FileFormat::Hdf5)
        throw InputError({path.string()}, "this NumPy file holds arrays, not a table. Save the table as CSV.");
    if (isResultFile(path))
        return readResult(path);
    const std::vector<DatasetInfo> datasets = listDatasets(path);
    TableFile file = readCompoundTables(path, datasets, options, stop);
    if (file.tables.empty()) {
        file.warnings.insert(file.warnings.begin(),
                             "it is not a result, and holds no compound dataset that is a table.");
        throw InputError({path.string()}, join(file.warnings, " ") + hiddenDatasetsText(datasets));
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

Json describeArrays(const std::filesystem::path& path)
{
    if (sniffFormat(path) == FileFormat::Npy)
        return {{"format", "NumPy .npy"},
                {"tables", Json::array({describeArray(wholeCurves(path, openNpyArray(path))->info())})}};
    const std::unique_ptr<ArrayArchive> archive = openArrayArchive(path);
    const std::vector<DatasetInfo> datasets = archive->list();
    Json description{{"format", isNpzFile(path) ? "NumPy .npz" : "HDF5"}, {"tables", Json::array()}};
    std::vector<std::string> problems;
    for (const DatasetInfo& dataset : datasets) {
        std::unique_ptr<NumericArray> array;
        try {
            array = dataset.holdsCurves() ? archive->open(dataset) : nullptr;
        } catch (const InputError& error) {
            problems.push_back(error.cause());
        }
        if (array)
            description["tables"].push_back(describeArray(wholeCurves(path, std::move(array))->info()));
        if (!dataset.problem.empty())
            problems.push_back(dataset.problemText());
    }
    description["suggested"] = suggestedArrays(description["tables"]);
    problems.resize(std::min<std::size_t>(problems.size(), 10));
    if (!problems.empty())
        description["warnings"] = problems;
    addCompoundTables(description, path, datasets);
    if (description["tables"].empty()) {
        problems.insert(problems.begin(), concat("it holds no ", problems.empty() ? "" : "readable ",
                                                 "dataset of numbers in 1 or 2 dimensions."));
        throw InputError({path.string()}, join(problems, " "));
    }
    return description;
}

} // namespace warpfit::tables
