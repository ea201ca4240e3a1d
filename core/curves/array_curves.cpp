#include "core/curves/array_curves.h"

#include "core/base/text.h"
#include "core/io/arrays/read_limits.h"
#include "core/io/data/array_archive.h"
#include "core/io/images/image_series.h"
#include "core/io/results/result_file.h"
#include "core/tables/array_file.h"

#include <algorithm>

namespace warpfit::curves {
namespace {

/// Some rows of an array, read a few at a time.
class RowSource {
public:
    RowSource(std::shared_ptr<const NumericArray> array, IndexRange rows) : m_array(std::move(array)), m_rows(rows) {}

    [[nodiscard]] const NumericArray::Info& info() const { return m_array->info(); }
    [[nodiscard]] std::uint64_t checksum() const { return m_checksum; }

    /// Puts part of row `index` of these into the curve. A single row serves for any index.
    void fill(RawCurve& curve, int role, std::int64_t index, IndexRange part)
    {
        const std::int64_t row = m_rows.first + (m_rows.count == 1 ? 0 : index);
        if (row < m_held.first || row >= m_held.end() || part.first != m_heldFrom) {
            m_held = {row, std::min(part.count < info().length ? 1 : rowsAtOnce(), m_rows.end() - row)};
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
    /// A million values, or whole chunks if memory allows, since those would otherwise be unpacked for every read.
    [[nodiscard]] std::int64_t rowsAtOnce() const
    {
        const std::int64_t length = std::max<std::int64_t>(info().length, 1);
        const std::int64_t usual = std::max<std::int64_t>((1 << 20) / length, 1);
        const auto room = static_cast<std::int64_t>(ReadLimits::current().cacheBytes() / 4 / sizeof(double)) / length;
        const std::int64_t chunk = info().chunkRows;
        return chunk <= usual ? usual - usual % chunk : std::max(std::min(chunk, room), usual);
    }

    std::shared_ptr<const NumericArray> m_array;
    IndexRange m_rows;
    IndexRange m_held;
    std::int64_t m_heldFrom = 0;
    Numbers m_values;
    std::uint64_t m_checksum = 0;
};

/// The rows that are chosen for x, y or sigma. Their array is opened only to be read, as a job may name thousands.
struct ChosenRows {
    DatasetInfo dataset;
    bool isTransposed = false;
    NumericArray::Info info;
    IndexRange rows;
};

/// The curves that share their x and sigma.
struct CurveFamily {
    std::vector<std::pair<int, ChosenRows>> others; ///< by role
    std::vector<ChosenRows> ys;
};

/// In HDF5 or a .npz, a choice is a dataset. In a lone array it is a row, or a column.
class ArrayFile {
public:
    ArrayFile(const Input& input, bool inColumns) : m_path(input.path), m_inColumns(inColumns)
    {
        if (!input.array && sniffFormat(m_path) != FileFormat::Npy) {
            m_archive = openArrayArchive(m_path);
            return;
        }
        std::unique_ptr<NumericArray> array =
            input.array ? numbersOfArray(m_path, *input.array) : wholeCurves(m_path, openNpyArray(m_path));
        const bool isTransposed = inColumns && !array->info().isOneDimensional;
        m_array = isTransposed ? transposed(std::move(array)) : std::move(array);
    }

    [[nodiscard]] ChosenRows choose(const ColumnChoice& choice) const
    {
        if (m_archive)
            return allOf(m_archive->requireCurves(choice.node.text, choice.key));
        if (choice.number() < 1 || choice.number() > m_array->info().rows) {
            choice.fail(concat(m_path.string(), " is an array of ", counted(m_array->info().rows, line()),
                               ", one for each curve. Give a ", line(), "'s number from 1, or for x {start, step}."));
        }
        return {.info = m_array->info(), .rows = {choice.number() - 1, 1}};
    }

    /// What is left for y when `others` are taken.
    [[nodiscard]] std::vector<ChosenRows> rest(const std::vector<std::pair<int, ChosenRows>>& others) const
    {
        if (m_archive)
            return {allOf(onlyOtherDataset(others))};
        std::vector<std::int64_t> taken{m_array->info().rows};
        for (const auto& [role, other] : others)
            taken.push_back(other.rows.first);
        std::ranges::sort(taken);
        std::vector<ChosenRows> left;
        for (std::int64_t first = 0; const std::int64_t end : taken) {
            if (end > first)
                left.push_back({.info = m_array->info(), .rows = {first, end - first}});
            first = end + 1;
        }
        if (left.empty())
            throw InputError({m_path.string()}, "it holds no numbers for y.", "y");
        return left;
    }

    /// Throws unless `other` has a value for each of y's points, in one row or in as many as y has.
    void requireSameShape(const ChosenRows& y, const ChosenRows& other) const
    {
        if (other.info.length == y.info.length && (other.rows.count == 1 || other.rows.count == y.rows.count))
            return;
        const bool fitsOtherWay = !y.info.isOneDimensional && y.info.rows == other.info.length;
        const auto [height, width] = other.isTransposed ? std::pair(other.info.length, other.rows.count)
                                                        : std::pair(other.rows.count, other.info.length);
        throw InputError({m_path.string()},
                         concat(inQuotes(other.info.name), " is ", height, " × ", width, ", but ",
                                inQuotes(y.info.name), " holds ", counted(y.rows.count, "curve"), " of ",
                                counted(y.info.length, "point"), ", one in each ", line(), ".",
                                fitsOtherWay ? concat(" Set curves_in to ", m_inColumns ? "rows." : "columns.") : ""),
                         fitsOtherWay ? "curves_in" : "");
    }

    [[nodiscard]] RowSource open(const ChosenRows& chosen) const
    {
        return {m_archive ? openDataset(chosen) : m_array, chosen.rows};
    }

private:
    [[nodiscard]] const char* line() const { return m_inColumns ? "column" : "row"; }

    [[nodiscard]] std::shared_ptr<const NumericArray> openDataset(const ChosenRows& chosen) const
    {
        std::unique_ptr<NumericArray> array = wholeCurves(m_path, m_archive->open(chosen.dataset));
        return chosen.isTransposed ? transposed(std::move(array)) : std::move(array);
    }

    [[nodiscard]] ChosenRows allOf(DatasetInfo dataset) const
    {
        const bool isVector =
            dataset.dimensions.size() == 1 || (dataset.isFromMatlab && std::ranges::count(dataset.dimensions, 1) > 0);
        ChosenRows chosen{std::move(dataset), m_inColumns && !isVector};
        chosen.info = openDataset(chosen)->info();
        chosen.rows = {0, chosen.info.rows};
        return chosen;
    }

    [[nodiscard]] DatasetInfo onlyOtherDataset(const std::vector<std::pair<int, ChosenRows>>& others) const
    {
        std::vector<DatasetInfo> left = m_archive->list();
        const std::string hidden = hiddenDatasetsText(left);
        std::erase_if(left, [&](const DatasetInfo& dataset) {
            return !dataset.holdsCurves() ||
                   std::ranges::any_of(others, [&](const auto& one) { return one.second.dataset.isSameAs(dataset); });
        });
        if (left.size() == 1)
            return left.front();
        throw InputError({m_path.string()},
                         concat(left.empty() ? "it holds no numbers for y."
                                             : concat("y must name its dataset: ", alternativeDatasets(left), "."),
                                hidden),
                         "y");
    }

    std::filesystem::path m_path;
    bool m_inColumns;
    std::shared_ptr<const NumericArray> m_array;
    std::unique_ptr<ArrayArchive> m_archive;
};

std::vector<CurveFamily> chooseFamilies(const ArrayFile& file, const CurveChoice& choice)
{
    std::vector<CurveFamily> families(choice.paired ? choice.x.size() : 1);
    for (std::size_t i = 0; i < choice.x.size(); ++i)
        families[choice.paired ? i : 0].others.emplace_back(choice.paired ? 0 : i, file.choose(choice.x[i]));
    if (choice.sigma) {
        const ChosenRows sigma = file.choose(*choice.sigma);
        for (CurveFamily& family : families)
            family.others.emplace_back(sigmaColumn, sigma);
    }
    for (std::size_t i = 0; i < choice.y.size(); ++i) {
        std::vector<ChosenRows>& ys = families.at(choice.paired ? i : 0).ys;
        ChosenRows y = file.choose(choice.y[i]);
        // Neighbours in a lone array are read together.
        if (!ys.empty() && y.dataset.path.empty() && ys.back().rows.end() == y.rows.first)
            ++ys.back().rows.count;
        else
            ys.push_back(std::move(y));
    }
    if (choice.y.empty())
        families.at(0).ys = file.rest(families.at(0).others);
    return families;
}

/// The same curves with row i of each dataset in turn, since those are joined into one.
std::vector<CurveFamily> interleaved(const std::vector<CurveFamily>& families, const CurveChoice& choice)
{
    const ChosenRows& first = families.front().ys.front();
    if (first.dataset.path.empty())
        return families;
    std::vector<CurveFamily> rows;
    for (std::int64_t row = 0; row < first.rows.count; ++row) {
        for (CurveFamily family : families) {
            for (ChosenRows& y : family.ys) {
                if (y.rows.count != first.rows.count)
                    choice.y.front().fail(concat("it has another number of curves than ", inQuotes(y.info.name), "."));
                y.rows = {row, 1};
            }
            for (auto& [role, other] : family.others)
                other.rows = {other.rows.count == 1 ? 0 : row, 1};
            rows.push_back(std::move(family));
        }
    }
    return rows;
}

std::string nameOf(const ChosenRows& y, std::int64_t index)
{
    if (y.info.isOneDimensional)
        return y.info.name.empty() ? "array" : y.info.name;
    return concat(y.info.name, "[", y.rows.first + index, "]");
}

/// Returns a checksum of what was read.
std::uint64_t readFamily(const ArrayFile& file, const CurveFamily& family, std::int64_t maxPoints,
                         const CurveSink& sink)
{
    std::vector<std::pair<int, RowSource>> others;
    others.reserve(family.others.size());
    for (const auto& [role, other] : family.others)
        others.emplace_back(role, file.open(other));
    std::uint64_t checksum = 0;
    RawCurve curve;
    for (const ChosenRows& chosen : family.ys) {
        RowSource y = file.open(chosen);
        const std::int64_t length = chosen.info.length;
        curve.isSingle = chosen.info.type == "float32";
        for (std::int64_t index = 0; index < chosen.rows.count; ++index) {
            curve.name = nameOf(chosen, index);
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
    return checksum;
}

/// The first of the keys that only a table can answer.
const ColumnChoice* choiceOfTables(const CurveChoice& choice)
{
    if (!choice.groupBy.empty())
        return &choice.groupBy.front();
    return choice.tables.empty() ? nullptr : &choice.tables.front();
}

} // namespace

bool choosesArrays(const Input& input, const CurveChoice& choice)
{
    const std::filesystem::path& path = input.path;
    if (input.array || sniffFormat(path) != FileFormat::Hdf5)
        return input.array || tables::isArrayFile(path);
    const std::unique_ptr<ArrayArchive> archive = openHdf5Archive(path);
    if (isResultFile(path))
        return !choice.y.empty() && choice.y.front().node.text.starts_with('/');
    const std::vector<ColumnChoice>& named = choice.y.empty() ? choice.x : choice.y;
    if (!named.empty() && !choiceOfTables(choice)) {
        if (const auto dataset = archive->find(named.front().node.text); dataset && !dataset->holdsTable())
            return true;
    }
    std::vector<DatasetInfo> datasets = archive->list();
    if (std::ranges::none_of(datasets, &DatasetInfo::holdsTable))
        return true;
    if (!named.empty() || choiceOfTables(choice) || std::ranges::none_of(datasets, &DatasetInfo::holdsCurves))
        return false;
    std::erase_if(datasets, [](const DatasetInfo& one) { return !one.holdsCurves() && !one.holdsTable(); });
    throw InputError({path.string()},
                     concat("it holds both arrays and tables. Name an array in y, or a table in tables: ",
                            alternativeDatasets(datasets), "."),
                     "y");
}

std::string curvesOfArrays(const Input& input, const CurveChoice& choice, std::int64_t maxPoints,
                           const std::function<void(double values)>& willRead, const CurveSink& sink)
{
    if (const ColumnChoice* ofTables = choiceOfTables(choice))
        ofTables->fail(input.path.string() + " holds arrays, not tables.");
    const ArrayFile file(input, choice.curvesInColumns);
    std::vector<CurveFamily> families = chooseFamilies(file, choice);
    double values = 0;
    for (const CurveFamily& family : families) {
        for (const ChosenRows& y : family.ys) {
            double rows = static_cast<double>(y.rows.count) + 1;
            for (const auto& [role, other] : family.others) {
                file.requireSameShape(y, other);
                rows += static_cast<double>(other.rows.count);
            }
            values += rows * static_cast<double>(y.info.length);
        }
    }
    willRead(values);
    if (choice.joinsY)
        families = interleaved(families, choice);

    std::uint64_t checksum = 0;
    for (const CurveFamily& family : families)
        checksum += readFamily(file, family, maxPoints, sink);
    return checksumText(checksum);
}

} // namespace warpfit::curves
