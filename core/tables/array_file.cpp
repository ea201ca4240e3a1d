#include "core/tables/array_file.h"

#include "core/base/checksum.h"
#include "core/base/text.h"
#include "core/io/data/numeric_array.h"
#include "core/io/images/image_series.h"
#include "core/io/results/result_file.h"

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

bool isArrayFile(const std::filesystem::path& path)
{
    return sniffFormat(path) == FileFormat::Hdf5;
}

bool holdsArrays(const std::filesystem::path& path)
{
    const FileFormat format = sniffFormat(path);
    return format == FileFormat::Npy || (format == FileFormat::Hdf5 && !isResultFile(path));
}

TableFile readArrayTables(const std::filesystem::path& path, const ReadOptions& /*options*/,
                          const std::stop_token& /*stop*/)
{
    return readResult(path);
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
