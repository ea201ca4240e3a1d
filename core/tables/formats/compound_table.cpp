#include "core/tables/formats/compound_table.h"

#include "core/base/checksum.h"
#include "core/base/text.h"
#include "core/engine/performance.h"
#include "core/engine/progress.h"
#include "core/io/arrays/hdf5_storage.h"
#include "core/io/images/image_series.h"
#include "core/tables/formats/exact_integers.h"
#include "core/tables/layout/header.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

namespace warpfit::tables {
namespace {

std::string takeName(char* fromLibrary)
{
    const std::unique_ptr<char, decltype(&H5free_memory)> owner(fromLibrary, H5free_memory);
    return h5::asUtf8(fromLibrary ? fromLibrary : "");
}

/// A number or a text in each record.
struct RecordField {
    std::string name;
    std::size_t offset;
    h5::Handle type;

    [[nodiscard]] bool mayExceedDouble() const { return H5Tget_class(type) == H5T_INTEGER && H5Tget_size(type) == 8; }
};

/// The fields of a compound type. Those of a nested record are named a.b, and those of an array a[0].
struct RecordLayout {
    void add(const std::string& name, std::size_t offset, h5::Handle type)
    {
        constexpr std::size_t maxFields = 16384;
        const H5T_class_t kind = H5Tget_class(type);
        if (fields.size() + leftOut.size() >= maxFields)
            throw h5::Error(concat("the limit for its fields is ", maxFields));
        if (offset + H5Tget_size(type) > recordBytes)
            throw h5::Error(concat("its field ", inQuotes(name), " lies outside the record"));
        if (kind == H5T_COMPOUND) {
            for (int i = 0; i < H5Tget_nmembers(type); ++i)
                add(concat(name, name.empty() ? "" : ".", takeName(H5Tget_member_name(type, i))),
                    offset + H5Tget_member_offset(type, i), h5::Handle(H5Tget_member_type(type, i)));
        } else if (kind == H5T_ARRAY) {
            const std::size_t bytes = std::max<std::size_t>(H5Tget_size(h5::Handle(H5Tget_super(type))), 1);
            for (std::size_t i = 0; i < H5Tget_size(type) / bytes; ++i)
                add(concat(name, "[", i, "]"), offset + i * bytes, h5::Handle(H5Tget_super(type)));
        } else if (kind == H5T_BITFIELD && H5Tget_size(type) == 1) { // PyTables' booleans
            fields.push_back({name, offset, h5::Handle(H5Tcopy(H5T_NATIVE_UINT8))});
        } else if (kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_STRING || kind == H5T_ENUM) {
            fields.push_back({name, offset, std::move(type)});
        } else {
            leftOut.push_back(inQuotes(name));
        }
    }

    std::size_t recordBytes = 0;
    std::vector<RecordField> fields;
    std::vector<std::string> leftOut;
};

/// Some records as HDF5 gives them. It frees the texts that they point to.
class RecordBlock {
public:
    RecordBlock(hid_t type, hsize_t count)
        : m_type(type), m_space(H5Screate_simple(1, &count, nullptr)), m_count(count), m_recordBytes(H5Tget_size(type)),
          m_bytes(count * m_recordBytes)
    {
    }
    ~RecordBlock() { H5Dvlen_reclaim(m_type, m_space, H5P_DEFAULT, m_bytes.data()); }
    RecordBlock(const RecordBlock&) = delete;
    RecordBlock& operator=(const RecordBlock&) = delete;

    [[nodiscard]] void* data() { return m_bytes.data(); }

    void appendTo(DataColumn& column, const RecordField& field) const
    {
        const std::size_t first = column.values.size();
        const H5T_class_t kind = H5Tget_class(field.type);
        // h5py's booleans are an enum of FALSE and TRUE.
        const bool isBoolean = kind == H5T_ENUM && H5Tget_nmembers(field.type) == 2 &&
                               H5Tget_member_index(field.type, "FALSE") == 0 &&
                               H5Tget_member_index(field.type, "TRUE") == 1;
        column.values.resize(first + m_count, notANumber);
        if (kind == H5T_INTEGER || kind == H5T_FLOAT || isBoolean) {
            convert(field, isBoolean ? h5::Handle(H5Tget_super(field.type)) : h5::Handle(H5Tcopy(field.type)),
                    H5T_NATIVE_DOUBLE, &column.values[first]);
            return;
        }
        const std::size_t bytes = H5Tget_size(field.type);
        const bool isPointer = H5Tis_variable_str(field.type) > 0;
        for (std::size_t row = 0; row < m_count; ++row) {
            const char* cell = &m_bytes[row * m_recordBytes + field.offset];
            const std::string text = kind == H5T_ENUM ? nameInEnum(field.type, cell)
                                                      : (isPointer ? textPointedTo(cell) : std::string(cell, bytes));
            if (const std::string_view label = trimmed(text.c_str()); !label.empty())
                column.texts.push_back({first + row, h5::asUtf8(std::string(label))});
        }
    }

    void appendTo(ExactIntegers& integers, const RecordField& field) const
    {
        const std::size_t first = integers.bits.size();
        integers.isSigned = H5Tget_sign(field.type) != H5T_SGN_NONE;
        integers.bits.resize(first + m_count);
        convert(field, field.type, integers.isSigned ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64, &integers.bits[first]);
    }

private:
    /// `wanted` is a type of eight bytes.
    void convert(const RecordField& field, hid_t type, hid_t wanted, void* out) const
    {
        const std::size_t bytes = H5Tget_size(type);
        std::vector<char> values(m_count * std::max(bytes, sizeof(double))); // HDF5 converts in place
        for (std::size_t row = 0; row < m_count; ++row)
            std::memcpy(&values[row * bytes], &m_bytes[row * m_recordBytes + field.offset], bytes);
        h5::checked(H5Tconvert(type, wanted, m_count, values.data(), nullptr, H5P_DEFAULT));
        std::memcpy(out, values.data(), m_count * sizeof(double));
    }

    /// Empty for a value that has no name.
    static std::string nameInEnum(hid_t type, const char* cell)
    {
        std::string name(1024, '\0');
        return H5Tenum_nameof(type, cell, name.data(), name.size() - 1) < 0 ? std::string() : name;
    }

    static std::string textPointedTo(const char* cell)
    {
        const char* letters = nullptr;
        std::memcpy(static_cast<void*>(&letters), cell, sizeof letters);
        return letters ? letters : "";
    }

    hid_t m_type;
    h5::Handle m_space;
    std::size_t m_count;
    std::size_t m_recordBytes;
    std::vector<char> m_bytes;
};

class CompoundReader {
public:
    CompoundReader(const std::filesystem::path& path, const ReadOptions& options, const std::stop_token& stop)
        : m_path(path), m_hdf5(h5::openFile(path)), m_options(options), m_stop(stop)
    {
    }

    void add(const DatasetInfo& dataset)
    {
        DataTable table{
            .source = concat(m_path.string(), " [", dataset.path, "]"), .name = dataset.path, .hasHeader = true};
        try {
            h5::reading(m_path, dataset.path, [&] { read(table); });
        } catch (const InputError& error) {
            table.problem = error;
            table.lines.clear();
            for (DataColumn& column : table.columns) {
                column.values = {};
                column.texts = {};
            }
        }
        if (!table.columns.empty())
            m_file.tables.push_back(std::move(table));
        else
            m_file.warnings.push_back(table.problem ? table.problem->what()
                                                    : concat(table.source, " has no field of numbers or text."));
    }

    [[nodiscard]] TableFile finish() &&
    {
        m_file.checksum = checksumText(m_checksum);
        return std::move(m_file);
    }

private:
    void read(DataTable& table)
    {
        const h5::Storage storage = h5::storageOf(h5::open(m_hdf5, table.name));
        const h5::Handle dataset = h5::openDataset(m_hdf5, table.name, storage.isFiltered() ? storage.chunkBytes : 0);
        const h5::Handle type(H5Dget_type(dataset));
        RecordLayout layout{H5Tget_size(type)};
        layout.add({}, 0, h5::Handle(H5Tcopy(type)));
        for (const RecordField& field : layout.fields) {
            const Heading heading = splitHeading(field.name.ends_with(']') && isElement(field.name) ? "" : field.name);
            table.columns.push_back({.name = heading.unit.empty() ? field.name : heading.name,
                                     .unit = heading.unit,
                                     .header = field.name,
                                     .position = static_cast<int>(table.columns.size()) + 1});
        }
        if (!layout.leftOut.empty())
            m_file.warnings.push_back(concat(table.source, ": the fields that are neither numbers nor text were left ",
                                             "out: ", join(layout.leftOut, ", "), "."));

        h5::Box box{.count = h5::shapeOf(dataset)};
        box.start.resize(box.count.size());
        const auto axis = std::ranges::max_element(box.count) - box.count.begin();
        const hsize_t rows = std::min<hsize_t>(box.count[axis], m_options.maxBytes / layout.recordBytes);
        m_file.isWhole = m_file.isWhole && rows == box.count[axis];
        h5::requireStored(dataset);
        h5::requireRoomForChunk(m_path, table.name, storage);
        const double bytes = makeRoom(table, layout, rows);
        std::map<std::size_t, ExactIntegers> integers;
        for (hsize_t first = 0; first < rows; first += box.count[axis]) {
            throwIfStopped(m_stop);
            box.start[axis] = first;
            box.count[axis] = std::min<hsize_t>((1U << 20U) / layout.recordBytes + 1, rows - first);
            RecordBlock records(type, box.count[axis]);
            h5::readBox(dataset, storage, box, type, records.data());
            for (std::size_t i = 0; i < layout.fields.size(); ++i) {
                records.appendTo(table.columns[i], layout.fields[i]);
                if (layout.fields[i].mayExceedDouble())
                    records.appendTo(integers[i], layout.fields[i]);
            }
        }
        tally(table, integers);
        keepExactIntegers(table, std::move(integers), [&] { hold(bytes, table); });
    }

    void tally(DataTable& table, const std::map<std::size_t, ExactIntegers>& integers)
    {
        for (const auto& [column, exact] : integers)
            m_checksum = checksumOf(std::as_bytes(std::span(exact.bits)), m_checksum + column);
        for (DataColumn& column : table.columns) {
            column.numberCount = std::ranges::count_if(column.values, [](double value) { return !std::isnan(value); });
            m_checksum = checksumOf(std::as_bytes(std::span(column.values)), m_checksum);
            for (const DataColumn::TextCell& cell : column.texts)
                m_checksum = checksumOf(std::as_bytes(std::span(cell.text)), m_checksum + cell.row);
        }
    }

    /// Whether a name such as a[0] ends in an index, and not in a unit.
    static bool isElement(const std::string& name)
    {
        const std::size_t bracket = name.find_last_not_of("0123456789", name.size() - 2);
        return bracket != std::string::npos && name[bracket] == '[';
    }

    void hold(double bytes, const DataTable& table)
    {
        Performance{.hostBudgetBytes = m_options.memoryBytes}.requireMemory(m_heldBytes + bytes, "holding the table",
                                                                            {table.source});
        m_heldBytes += bytes;
    }

    /// Returns the bytes that the table will take.
    double makeRoom(DataTable& table, const RecordLayout& layout, hsize_t rows)
    {
        constexpr hsize_t maxRows = 2'000'000'000;
        if (rows > maxRows)
            throw h5::Error(concat("it has ", rows, " rows, but the limit is ", maxRows));
        std::size_t rowBytes = sizeof(int);
        for (const RecordField& field : layout.fields) {
            const bool isText = H5Tget_class(field.type) == H5T_STRING || H5Tget_class(field.type) == H5T_ENUM;
            rowBytes += sizeof(double) + (isText ? sizeof(DataColumn::TextCell) + H5Tget_size(field.type) : 0);
            rowBytes += field.mayExceedDouble() ? sizeof(std::uint64_t) : 0;
        }
        const double bytes = static_cast<double>(rows) * static_cast<double>(rowBytes);
        hold(bytes, table);
        table.lines.resize(rows);
        std::iota(table.lines.begin(), table.lines.end(), 1);
        for (DataColumn& column : table.columns)
            column.values.reserve(rows);
        return bytes;
    }

    const std::filesystem::path& m_path;
    h5::Handle m_hdf5;
    const ReadOptions& m_options;
    const std::stop_token& m_stop;
    TableFile m_file{.format = "HDF5"};
    double m_heldBytes = 0;
    std::uint64_t m_checksum = 0;
};

} // namespace

TableFile readCompoundTables(const std::filesystem::path& path, const std::vector<DatasetInfo>& datasets,
                             const ReadOptions& options, const std::stop_token& stop)
{
    return h5::reading(path, "the HDF5 file", [&] {
        CompoundReader reader(path, options, stop);
        for (const DatasetInfo& dataset : datasets) {
            if (dataset.holdsTable())
                reader.add(dataset);
        }
        return std::move(reader).finish();
    });
}

} // namespace warpfit::tables
