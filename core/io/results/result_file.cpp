#include "core/io/results/result_file.h"

#include "core/base/text.h"
#include "core/engine/progress.h"
#include "core/io/files/hdf5.h"

#include <algorithm>

namespace warpfit {
namespace {

template <class T>
h5::Handle writeValues(hid_t group, const std::string& name, hid_t type, const std::vector<T>& all,
                       const TableRows& rows)
{
    if (rows.isWholeTable())
        return h5::writeArray(group, name, type, {all.size()}, all.data());
    std::vector<T> chosen(rows.size());
    for (std::size_t i = 0; i < chosen.size(); ++i)
        chosen[i] = all[rows[i]];
    return h5::writeArray(group, name, type, {chosen.size()}, chosen.data());
}

h5::Handle writeColumn(hid_t group, const Column& column, const TableRows& rows)
{
    if (const auto* numbers = std::get_if<Numbers>(&column.values))
        return writeValues(group, column.name, H5T_NATIVE_DOUBLE, *numbers, rows);
    if (const auto* integers = std::get_if<Integers>(&column.values))
        return writeValues(group, column.name, H5T_NATIVE_INT64, *integers, rows);
    const auto& labels = std::get<Labels>(column.values);
    std::size_t length = 1;
    for (const std::string& text : labels.texts)
        length = std::max(length, text.size());
    std::string cells(rows.size() * length, '\0');
    for (std::size_t i = 0; i < rows.size(); ++i)
        labels.texts[labels.codes[rows[i]]].copy(&cells[i * length], length);
    return h5::writeArray(group, column.name, h5::textType(length), {rows.size()}, cells.data());
}

/// Each of `standIns` takes the place of the column of its name.
void writeTable(hid_t file, const std::string& name, const TableRows& rows, const std::stop_token& stop,
                std::span<const Column> standIns = {})
{
    const h5::Handle group = h5::createGroup(file, name);
    for (const Column& column : rows.table().columns) {
        throwIfStopped(stop);
        const auto standIn = std::ranges::find(standIns, column.name, &Column::name);
        h5::writeTextAttribute(writeColumn(group, standIn == standIns.end() ? column : *standIn, rows), "unit",
                               column.unit);
    }
}

void writeMainTable(hid_t file, const TableRows& rows, const std::stop_token& stop,
                    std::span<const Column> uncorrected = {})
{
    h5::writeAttribute(file, "format_version", H5T_NATIVE_INT, &resultFormatVersion);
    writeTable(file, "table", rows, stop, uncorrected);
    if (uncorrected.empty())
        return;
    const h5::Handle group = h5::createGroup(file, "corrected");
    for (const Column& column : uncorrected)
        h5::writeTextAttribute(writeColumn(group, rows.table().column(column.name), rows), "unit", column.unit);
}

/// Makes the groups on the way, and returns the last.
h5::Handle groupFor(hid_t file, const std::string& path)
{
    std::string name = ".";
    for (auto end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
        if (name = path.substr(0, end); !h5::exists(file, name))
            static_cast<void>(h5::createGroup(file, name));
    }
    return h5::open(file, name);
}

void writeArray(hid_t file, const std::string& path, const Array& array)
{
    const h5::Handle group = groupFor(file, path);
    const std::vector<hsize_t> shape(array.shape.begin(), array.shape.end());
    const Integers wholes = array.isWhole ? Integers(array.values.begin(), array.values.end()) : Integers();
    h5::writeTextAttribute(array.isWhole ? h5::writeArray(file, path, H5T_NATIVE_INT64, shape, wholes.data())
                                         : h5::writeArray(file, path, H5T_NATIVE_DOUBLE, shape, array.values.data()),
                           "unit", array.unit);
}

void writeLongArray(hid_t file, const std::string& path, const LongArray& array, const std::stop_token& stop)
{
    const h5::Handle group = groupFor(file, path);
    const NumericArray::Info& info = array.values->info();
    const auto length = static_cast<hsize_t>(info.length);
    const h5::Handle inFile(H5Screate_simple(1, &length, nullptr));
    const bool isSingle = info.type == "float32";
    const hid_t type = isSingle ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    const h5::Handle dataset(H5Dcreate2(file, path.c_str(), type, inFile, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    Numbers part(std::min<hsize_t>(length, 1 << 17));
    std::vector<float> singles; // HDF5's own conversion is slow
    for (hsize_t first = 0; first < length; first += part.size()) {
        throwIfStopped(stop);
        const hsize_t count = std::min<hsize_t>(part.size(), length - first);
        array.values->read({0, 1}, {static_cast<std::int64_t>(first), static_cast<std::int64_t>(count)}, part.data());
        h5::checked(H5Sselect_hyperslab(inFile, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
        if (isSingle)
            singles.assign(part.begin(), part.end());
        h5::checked(H5Dwrite(dataset, type, h5::Handle(H5Screate_simple(1, &count, nullptr)), inFile, H5P_DEFAULT,
                             isSingle ? static_cast<const void*>(singles.data()) : part.data()));
    }
    h5::writeTextAttribute(dataset, "unit", array.unit);
    for (const auto& [name, value] : array.attributes) {
        for (const hid_t owner : {hid_t{dataset}, hid_t{group}}) {
            if (const auto* number = std::get_if<double>(&value))
                h5::writeAttribute(owner, name.c_str(), H5T_NATIVE_DOUBLE, number);
            else
                h5::writeTextAttribute(owner, name.c_str(), std::get<std::string>(value));
        }
    }
}

/// An attribute of the root lists those of each kind, a line for each.
void writeExtras(hid_t file, const Result& result, const std::stop_token& stop)
{
    const auto writeAll = [&](const char* attribute, const auto& all, const auto& write) {
        std::vector<std::string> names;
        for (const auto& [name, one] : all) {
            throwIfStopped(stop);
            write(names.emplace_back(name), one);
        }
        h5::writeTextAttribute(file, attribute, join(names, "\n"));
    };
    writeAll("tables", result.tables,
             [&](const std::string& name, const Table& table) { writeTable(file, name, TableRows(table), stop); });
    writeAll("arrays", result.arrays,
             [&](const std::string& path, const Array& array) { writeArray(file, path, array); });
    writeAll("long_arrays", result.longArrays,
             [&](const std::string& path, const LongArray& array) { writeLongArray(file, path, array, stop); });
}

/// What a result's last bytes hold. Numbers and texts have no checksums, so this is how a copy that stopped part-way
/// and left zeros is known. It is too long for HDF5 to put it in a gap.
std::vector<std::uint8_t> endMark()
{
    std::vector<std::uint8_t> mark(4096, 0xFF);
    return mark;
}

void writeEndMark(hid_t file)
{
    const std::vector<std::uint8_t> mark = endMark();
    const hsize_t length = mark.size();
    const h5::Handle dataset(H5Dcreate2(file, "end_mark", H5T_NATIVE_UINT8,
                                        h5::Handle(H5Screate_simple(1, &length, nullptr)), H5P_DEFAULT, H5P_DEFAULT,
                                        H5P_DEFAULT));
    h5::checked(H5Fflush(file, H5F_SCOPE_LOCAL)); // so that all else has its place
    h5::checked(H5Dwrite(dataset, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, mark.data()));
}

void requireWhole(hid_t file)
{
    if (h5::exists(file, "end_mark") &&
        h5::readArray<std::uint8_t>(h5::open(file, "end_mark"), H5T_NATIVE_UINT8) != endMark())
        throw h5::Error("it was cut short");
}

std::vector<std::string> listedIn(hid_t file, const char* attribute)
{
    const std::string lines = h5::readTextAttribute(file, attribute);
    return lines.empty() ? std::vector<std::string>() : split(lines, '\n');
}

Labels readLabels(hid_t dataset, std::size_t length)
{
    h5::requireStored(dataset);
    std::string cells(h5::shapeOf(dataset).front() * length, '\0');
    if (!cells.empty())
        h5::checked(H5Dread(dataset, h5::textType(length), H5S_ALL, H5S_ALL, H5P_DEFAULT, cells.data()));
    std::vector<std::string_view> views;
    for (std::size_t at = 0; at < cells.size(); at += length) {
        const std::string_view cell = std::string_view(cells).substr(at, length);
        views.push_back(cell.substr(0, cell.find('\0')));
    }
    return Labels::of(views);
}

Table readTable(hid_t file, const std::string& tableName)
{
    Table table;
    const h5::Handle group = h5::open(file, tableName);
    for (const std::string& name : h5::members(group)) {
        const h5::Handle dataset = h5::open(group, name);
        const h5::Handle type(H5Dget_type(dataset));
        const std::vector<hsize_t> shape = h5::shapeOf(dataset);
        if (shape.size() != 1 || (!table.columns.empty() && shape.front() != table.rowCount()))
            throw h5::Error(concat("/", tableName, "/", name, " is not as long as the other columns"));
        Column column{name, h5::readTextAttribute(dataset, "unit")};
        if (H5Tget_class(type) == H5T_STRING)
            column.values = readLabels(dataset, H5Tget_size(type));
        else if (H5Tget_class(type) == H5T_INTEGER)
            column.values = h5::readArray<std::int64_t>(dataset, H5T_NATIVE_INT64);
        else
            column.values = h5::readArray<double>(dataset, H5T_NATIVE_DOUBLE);
        table.columns.push_back(std::move(column));
    }
    return table;
}

Picture readPicture(hid_t dataset)
{
    const std::vector<hsize_t> shape = h5::shapeOf(dataset);
    if (shape.size() != 2)
        throw h5::Error("/render is not an image");
    return {static_cast<int>(shape[1]), static_cast<int>(shape[0]),
            h5::readNumberAttribute(dataset, "pixel_nm").value_or(1), h5::readArray<float>(dataset, H5T_NATIVE_FLOAT)};
}

Result readResult(hid_t file)
{
    requireWhole(file);
    Result result{.job = h5::readText(file, "job"),
                  .summary = Json::parse(h5::readText(file, "summary"), nullptr, false),
                  .table = readTable(file, "table")};
    if (!result.summary.is_object())
        throw h5::Error("/summary is not JSON");
    if (h5::exists(file, "kept_rows")) {
        result.keptRows = h5::readArray<std::int64_t>(h5::open(file, "kept_rows"), H5T_NATIVE_INT64);
        if (std::ranges::any_of(*result.keptRows, [&](std::size_t row) { return row >= result.table.rowCount(); }))
            throw h5::Error("/kept_rows names a row that /table lacks");
    }
    if (h5::exists(file, "corrected")) {
        result.uncorrected = readTable(file, "corrected").columns;
        for (Column& column : result.uncorrected) {
            const auto raw = std::ranges::find(result.table.columns, column.name, &Column::name);
            if (raw == result.table.columns.end() || raw->size() != column.size())
                throw h5::Error(concat("/corrected/", column.name, " does not match /table"));
            std::swap(*raw, column);
        }
    }
    if (h5::exists(file, "render"))
        result.render = readPicture(h5::open(file, "render"));
    for (const std::string& name : listedIn(file, "tables"))
        result.tables[name] = readTable(file, name);
    for (const std::string& path : listedIn(file, "arrays")) {
        const h5::Handle dataset = h5::open(file, path);
        const std::vector<hsize_t> shape = h5::shapeOf(dataset);
        result.arrays[path] = {{shape.begin(), shape.end()},
                               h5::readArray<double>(dataset, H5T_NATIVE_DOUBLE),
                               h5::readTextAttribute(dataset, "unit")};
    }
    const h5::Handle inputs = h5::open(file, "inputs");
    for (const std::string& name : h5::members(inputs)) {
        const h5::Handle input = h5::open(inputs, name);
        result.inputs.push_back({h5::readText(input, "name"), h5::readText(input, "checksum")});
    }
    return result;
}

} // namespace

void writeResultFile(PendingFile& file, const Result& result, const std::function<Json()>& summary,
                     const std::stop_token& stop)
{
    h5::writeFile(file, [&](hid_t root) {
        h5::writeText(root, "job", result.job);
        writeMainTable(root, TableRows(result.table), stop, result.uncorrected);
        writeExtras(root, result, stop);
        if (result.keptRows)
            h5::writeArray(root, "kept_rows", H5T_NATIVE_INT64, {result.keptRows->size()}, result.keptRows->data());
        if (const auto& render = result.render) {
            const h5::Handle image = h5::writeArray(
                root, "render", H5T_NATIVE_FLOAT,
                {static_cast<hsize_t>(render->height), static_cast<hsize_t>(render->width)}, render->pixels.data());
            h5::writeAttribute(image, "pixel_nm", H5T_NATIVE_DOUBLE, &render->pixelNm);
        }
        const h5::Handle inputs = h5::createGroup(root, "inputs");
        for (std::size_t i = 0; i < result.inputs.size(); ++i) {
            const h5::Handle input = h5::createGroup(inputs, std::to_string(i));
            h5::writeText(input, "name", result.inputs[i].path);
            h5::writeText(input, "checksum", result.inputs[i].checksum);
        }
        h5::writeText(root, "summary", jsonText(summary()));
        writeEndMark(root);
    });
}

bool isResultFile(const std::filesystem::path& path)
{
    try {
        const h5::Handle file = h5::openFile(path);
        return h5::readNumberAttribute(file, "format_version") && h5::exists(file, "job");
    } catch (const h5::Error&) {
        return false;
    }
}

Result readResultFile(const std::filesystem::path& path)
{
    try {
        const h5::Handle file = h5::openFile(path);
        const double version = h5::readNumberAttribute(file, "format_version").value_or(0);
        if (version > resultFormatVersion) {
            throw InputError({path.string()},
                             concat("its format_version is ", version, ", but this Warpfit reads up to ",
                                    resultFormatVersion, ". Open it with a newer one."));
        }
        Result result = readResult(file);
        for (const std::string& name : listedIn(file, "long_arrays")) {
            const std::shared_ptr<const NumericArray> values = openHdf5Array(path, name);
            result.longArrays[name] = {values, values->info().unit};
        }
        return result;
    } catch (const h5::Error& error) {
        throw InputError({path.string()}, concat("this result cannot be read: ", error.what(), "."));
    }
}

std::string readResultJob(const std::filesystem::path& path)
{
    return h5::reading(path, "this result", [&] { return h5::readText(h5::openFile(path), "job"); });
}

Json readResultSummary(const std::filesystem::path& path)
{
    const Json summary = h5::reading(
        path, "this result", [&] { return Json::parse(h5::readText(h5::openFile(path), "summary"), nullptr, false); });
    return summary.is_object() ? summary : Json::object();
}

void exportHdf5(const std::filesystem::path& path, const TableRows& rows, const std::stop_token& stop)
{
    PendingFile file(path);
    h5::writeFile(file, [&](hid_t root) { writeMainTable(root, rows, stop); });
    file.publish();
}

} // namespace warpfit
