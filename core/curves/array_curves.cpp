#include "core/curves/array_curves.h"

#include "core/base/text.h"
#include "core/io/data/numeric_array.h"
#include "core/io/images/image_series.h"

namespace warpfit::curves {
namespace {

/// Some rows of an array, read a few at a time.
class RowSource {
public:
    RowSource(std::shared_ptr<const NumericArray> array, std::optional<std::int64_t> onlyRow = {})
        : m_array(std::move(array)), m_rows{onlyRow.value_or(0), onlyRow ? 1 : info().rows}
    {
    }

    [[nodiscard]] const NumericArray::Info& info() const { return m_array->info(); }
    [[nodiscard]] const IndexRange& rows() const { return m_rows; }
    [[nodiscard]] std::uint64_t checksum() const { return m_checksum; }

    /// Puts part of row `index` of these into the curve. A single row serves for any index.
    void fill(RawCurve& curve, int role, std::int64_t index, IndexRange part)
    {
        const std::int64_t row = m_rows.first + (m_rows.count == 1 ? 0 : index);
        if (row < m_held.first || row >= m_held.end() || part.first != m_heldFrom) {
            const std::int64_t rows =
                part.count < info().length ? 1 : (1 << 20) / std::max<std::int64_t>(part.count, 1);
            m_held = {row, std::clamp<std::int64_t>(rows, 1, m_rows.end() - row)};
            m_heldFrom = part.first;
            m_values.resize(m_held.count * part.count);
            m_array->read(m_held, part, m_values.data());
            m_checksum += imageChecksum(std::as_bytes(std::span(m_values)), {row + part.first, m_held.count});
        }
        curve.columns[role] = std::span(m_values).subspan((row - m_held.first) * part.count, part.count);
        curve.labels[role] = info().name;
        curve.units[role] = info().unit;
    }

private:
    std::shared_ptr<const NumericArray> m_array;
    IndexRange m_rows;
    IndexRange m_held;
    std::int64_t m_heldFrom = 0;
    Numbers m_values;
    std::uint64_t m_checksum = 0;
};

/// In HDF5 a choice is a dataset; in a lone array, a row.
class ArrayFile {
public:
    explicit ArrayFile(const Input& input) : m_path(input.path)
    {
        if (input.array || sniffFormat(m_path) == FileFormat::Npy) {
            m_array = input.array ? numbersOfArray(m_path, *input.array) : wholeCurves(m_path, openNpyArray(m_path));
            return;
        }
        m_datasets = listDatasets(m_path);
        std::erase_if(m_datasets, std::not_fn(&DatasetInfo::holdsCurves));
    }

    [[nodiscard]] RowSource open(const ColumnChoice& choice) const
    {
        if (!m_array)
            return {wholeCurves(m_path, openHdf5Array(m_path, choice.node.text))};
        if (choice.number() < 1 || choice.number() > m_array->info().rows) {
            choice.fail(concat(m_path.string(), " is an array of ", counted(m_array->info().rows, "row"),
                               ", one for each curve. Give a row's number from 1, or for x {start, step}."));
        }
        return {m_array, choice.number() - 1};
    }

    /// What is left for y when `others` are taken.
    [[nodiscard]] std::vector<RowSource> rest(const std::vector<std::pair<int, RowSource>>& others) const
    {
        std::vector<RowSource> left;
        if (m_array && others.empty())
            return {{m_array}};
        for (std::int64_t row = 0; m_array && row < m_array->info().rows; ++row) {
            if (std::ranges::none_of(others, [&](const auto& other) { return other.second.rows().first == row; }))
                left.emplace_back(m_array, row);
        }
        std::vector<std::string> names;
        for (const DatasetInfo& dataset : m_datasets) {
            const RowSource source(wholeCurves(m_path, openHdf5Array(m_path, dataset)));
            if (std::ranges::none_of(
                    others, [&](const auto& other) { return other.second.info().name == source.info().name; })) {
                left.push_back(source);
                names.push_back(inQuotes(dataset.path));
            }
        }
        if (left.empty() || names.size() > 1) {
            throw InputError({m_path.string()},
                             left.empty() ? "it holds no numbers for y."
                                          : concat("y must name its dataset: ", alternatives(names), "."),
                             "y");
        }
        return left;
    }

private:
    std::filesystem::path m_path;
    std::shared_ptr<const NumericArray> m_array;
    std::vector<DatasetInfo> m_datasets;
};

void requireSameShape(const std::filesystem::path& path, const RowSource& y, const RowSource& other)
{
    if (other.info().length != y.info().length || (other.rows().count != 1 && other.rows().count != y.rows().count)) {
        throw InputError({path.string()},
                         concat(inQuotes(other.info().name), " is ", other.rows().count, " × ", other.info().length,
                                ", but ", inQuotes(y.info().name), " holds ", counted(y.rows().count, "curve"), " of ",
                                counted(y.info().length, "point"), ", one in each row."));
    }
}

std::string nameOf(const RowSource& y, std::int64_t index)
{
    if (y.info().isOneDimensional)
        return y.info().name.empty() ? "array" : y.info().name;
    return concat(y.info().name, "[", y.rows().first + index, "]");
}

} // namespace

std::string curvesOfArrays(const Input& input, const CurveChoice& choice, std::int64_t maxPoints,
                           const std::function<void(double values)>& willRead, const CurveSink& sink)
{
    const std::filesystem::path& path = input.path;
    if (!choice.groupBy.empty() || !choice.tables.empty())
        (choice.groupBy.empty() ? choice.tables : choice.groupBy)
            .front()
            .fail(path.string() + " holds arrays, not tables.");
    const ArrayFile file(input);
    std::vector<std::pair<int, RowSource>> others;
    others.reserve(columnCount);
    for (int i = 0; i < std::ssize(choice.x); ++i)
        others.emplace_back(i, file.open(choice.x[i]));
    if (choice.sigma)
        others.emplace_back(sigmaColumn, file.open(*choice.sigma));
    std::vector<RowSource> ys = choice.y.empty() ? file.rest(others) : std::vector<RowSource>();
    for (const ColumnChoice& y : choice.y)
        ys.push_back(file.open(y));

    double values = 0;
    for (const RowSource& y : ys) {
        double rows = static_cast<double>(y.rows().count) + 1;
        for (const auto& [role, other] : others) {
            requireSameShape(path, y, other);
            rows += static_cast<double>(other.rows().count);
        }
        values += rows * static_cast<double>(y.info().length);
    }
    willRead(values);

    std::uint64_t checksum = 0;
    RawCurve curve;
    for (RowSource& waiting : ys) {
        RowSource y = std::move(waiting); // so that its buffer goes when it is done
        const std::int64_t length = y.info().length;
        curve.isSingle = y.info().type == "float32";
        for (std::int64_t index = 0; index < y.rows().count; ++index) {
            curve.name = nameOf(y, index);
            IndexRange part;
            do {
                part = {part.end(), std::min(maxPoints, length - part.end())};
                curve.firstPoint = part.first;
                y.fill(curve, yColumn, index, part);
                for (auto& [role, other] : others)
                    other.fill(curve, role, index, part);
                sink(curve);
            } while (part.end() < length);
        }
        checksum += y.checksum();
    }
    for (const auto& [role, other] : others)
        checksum += other.checksum();
    return checksumText(checksum);
}

} // namespace warpfit::curves
