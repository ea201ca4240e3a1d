#include "core/analyses/localize/input/spot_import.h"

#include "core/analyses/localize/input/movie_input.h"
#include "core/analyses/localize/output/spot_table.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "core/io/images/picasso_info.h"
#include "core/math/statistics.h"
#include "core/tables/table_file.h"

#include <algorithm>
#include <numeric>

namespace warpfit::localize {
namespace {

/// A file's columns of numbers by their names in lower case, which are taken out as they are used.
class ForeignColumns {
public:
    ForeignColumns(const tables::DataTable& table, std::optional<double> pixelNm) : m_table(table), m_pixelNm(pixelNm)
    {
        // Some tables have their whole header in one pair of quotes, which makes it a title.
        const std::vector<std::string> title = split(table.name, ',');
        const bool isTitled = !table.hasHeader && title.size() == table.columns.size();
        for (std::size_t i = 0; i < table.columns.size(); ++i) {
            std::string header = isTitled ? title[i] : table.columns[i].header;
            std::erase(header, '"');
            header = lowerCase(header);
            const std::size_t bracket = header.ends_with(']') ? header.rfind('[') : std::string::npos;
            m_left.push_back(
                {std::string(trimmed(header.substr(0, bracket))),
                 bracket == std::string::npos ? "" : header.substr(bracket + 1, header.size() - bracket - 2),
                 &table.columns[i]});
        }
    }

    [[nodiscard]] bool has(std::string_view name) const { return std::ranges::count(m_left, name, &Named::name) > 0; }

    /// The first of these columns that the file has; NaN if it has none.
    [[nodiscard]] Numbers take(std::initializer_list<const char*> names, double* nmPerUnit = nullptr)
    {
        for (const char* name : names) {
            const auto found = std::ranges::find(m_left, name, &Named::name);
            if (found == m_left.end())
                continue;
            const Named named = std::move(*found);
            m_left.erase(found);
            if (nmPerUnit && !named.unit.empty())
                *nmPerUnit = named.unit == "px" ? notANumber : nanometresIn(named.unit).value_or(0);
            if (nmPerUnit ? *nmPerUnit == 0 : named.unit == "adu")
                throw refusal(concat("its column ", name, " is in ", inQuotes(named.unit), ". Export it in ",
                                     nmPerUnit ? "nm." : "photons."));
            return m_table.numbers(*named.column);
        }
        Numbers none(m_table.rowCount(), notANumber);
        return none;
    }

    /// The same in nm. A column that names no unit is in `nmPerUnit`, where NaN stands for pixels.
    [[nodiscard]] Numbers takeLengths(std::initializer_list<const char*> names, double nmPerUnit, double origin = 0)
    {
        const bool isThere = std::ranges::any_of(names, [this](const char* name) { return has(name); });
        Numbers values = take(names, &nmPerUnit);
        if (isThere && std::isnan(nmPerUnit) && !m_pixelNm)
            throw refusal(
                concat("its lengths are in pixels, and no file says how large those are. Give ", pixelSizeKey, "."),
                pixelSizeKey);
        for (double& value : values)
            value = (value + origin) * (std::isnan(nmPerUnit) ? m_pixelNm.value_or(0) : nmPerUnit);
        return values;
    }

    void require(std::initializer_list<const char*> names, const char* meaning) const
    {
        if (std::ranges::none_of(names, [this](const char* name) { return has(name); }))
            throw refusal(concat("it has no column ", alternatives({names.begin(), names.end()}), ", ", meaning, "."));
    }

    /// Frames from 0, where the file's count from `first`.
    [[nodiscard]] Integers takeFrames(int first)
    {
        if (!has("frame"))
            return Integers(m_table.rowCount());
        const tables::DataColumn& column = *std::ranges::find(m_left, "frame", &Named::name)->column;
        Integers frames;
        for (const double frame : take({"frame"})) {
            if (frame != std::floor(frame) || frame < first || frame > UINT32_MAX)
                throw InputError(m_table.placeOf(frames.size(), column),
                                 concat("a frame must be a whole number from ", first, " on."));
            frames.push_back(static_cast<std::int64_t>(frame) - first);
        }
        return frames;
    }

    void appendRest(ImportedSpots& spots) const
    {
        for (const Named& named : m_left) {
            std::string name = named.name;
            std::ranges::replace(name, '/', '_');
            if (name.empty() || name == "." || name == "frames" || name == "source" || hasColumn(spots.table, name))
                name = concat("imported_", name.empty() ? concat(named.column->position) : name);
            if (named.column->texts.empty() && !hasColumn(spots.table, name))
                spots.table.columns.push_back({name, named.unit, named.column->values});
            else
                spots.warnings.push_back(
                    concat("The column ", inQuotes(named.name), " of ", m_table.source, " is left out."));
        }
    }

private:
    struct Named {
        std::string name;
        std::string unit;
        const tables::DataColumn* column;
    };

    [[nodiscard]] InputError refusal(const std::string& cause, const char* key = "input") const
    {
        return {{m_table.source}, cause, key};
    }

    const tables::DataTable& m_table;
    std::optional<double> m_pixelNm;
    std::vector<Named> m_left;
};

using NamedNumbers = std::map<std::string, Numbers>;

NamedNumbers picassoNumbers(ForeignColumns& columns)
{
    columns.require({"lpy"}, "the precision along y");
    constexpr double inPixels = notANumber;
    return {{"x_nm", columns.takeLengths({"x"}, inPixels, 0.5)},
            {"y_nm", columns.takeLengths({"y"}, inPixels, 0.5)},
            {"z_nm", columns.takeLengths({"z"}, 1)},
            {"photons", columns.take({"photons"})},
            {"background", columns.take({"bg"})},
            {"sigma_x_nm", columns.takeLengths({"sx"}, inPixels)},
            {"sigma_y_nm", columns.takeLengths({"sy"}, inPixels)},
            {"x_se_nm", columns.takeLengths({"lpx"}, inPixels)},
            {"y_se_nm", columns.takeLengths({"lpy"}, inPixels)},
            {"z_se_nm", columns.takeLengths({"lpz"}, 1)}};
}

NamedNumbers thunderstormNumbers(ForeignColumns& columns)
{
    columns.require({"uncertainty_xy", "uncertainty"}, "the precision that drawing, linking and drift need");
    const Numbers width = columns.takeLengths({"sigma"}, 1);
    const Numbers error = columns.takeLengths({"uncertainty_xy", "uncertainty"}, 1);
    const bool hasTwoWidths = columns.has("sigma1");
    return {{"x_nm", columns.takeLengths({"x"}, 1)},
            {"y_nm", columns.takeLengths({"y"}, 1)},
            {"z_nm", columns.takeLengths({"z"}, 1)},
            {"photons", columns.take({"intensity"})},
            {"background", columns.take({"offset"})},
            {"sigma_x_nm", hasTwoWidths ? columns.takeLengths({"sigma1"}, 1) : width},
            {"sigma_y_nm", hasTwoWidths ? columns.takeLengths({"sigma2"}, 1) : width},
            {"x_se_nm", error},
            {"y_se_nm", error},
            {"z_se_nm", columns.takeLengths({"uncertainty_z"}, 1)},
            {"chi2", columns.take({"chi2"})}};
}

/// A spot is `ok` if it has a place and its errors.
Table spotTableOf(NamedNumbers numbers, Integers frames, bool hasDepth)
{
    const std::size_t rows = frames.size();
    Table table = emptySpotTable();
    for (Column& column : table.columns) {
        if (std::holds_alternative<Numbers>(column.values))
            column.values =
                numbers.contains(column.name) ? std::move(numbers.at(column.name)) : Numbers(rows, notANumber);
        else if (!column.isText())
            column.values = Integers(rows);
    }
    std::iota(std::get<Integers>(table.columns[0].values).begin(), std::get<Integers>(table.columns[0].values).end(),
              0);
    table.columns[1].values = std::move(frames);
    const std::array<const Numbers*, 5> of{&numbersIn(table, "x_nm"), &numbersIn(table, "y_nm"),
                                           &numbersIn(table, hasDepth ? "z_nm" : "x_nm"), &numbersIn(table, "x_se_nm"),
                                           &numbersIn(table, "y_se_nm")};
    auto& statuses = std::get<Labels>(std::ranges::find(table.columns, "status", &Column::name)->values).codes;
    for (std::size_t row = 0; row < rows; ++row) {
        constexpr double largestNm = 1e9;
        const auto isLength = [row](const Numbers* values) { return std::abs((*values)[row]) < largestNm; };
        const auto isError = [&](const Numbers* values) { return isLength(values) && (*values)[row] > 0; };
        const SpotStatus placed = isError(of[3]) && isError(of[4]) ? SpotStatus::Ok : SpotStatus::Singular;
        statuses.push_back(static_cast<std::uint32_t>(
            std::all_of(of.begin(), of.begin() + 3, isLength) ? placed : SpotStatus::BadData));
    }
    return table;
}

} // namespace

bool holdsForeignSpots(const Input& input)
{
    if (input.array)
        return false;
    if (sniffFormat(input.path) == FileFormat::Hdf5) {
        return h5::reading(input.path, "it", [&] {
            const h5::Handle file = h5::openFile(input.path);
            if (H5Lexists(file, "locs", H5P_DEFAULT) <= 0)
                return false;
            const h5::Handle locs = h5::open(file, "locs");
            return H5Iget_type(locs) == H5I_DATASET && H5Tget_class(h5::Handle(H5Dget_type(locs))) == H5T_COMPOUND;
        });
    }
    std::string head = lowerCase(InputFile(input.path).head(4096));
    std::erase(head, '\0');
    const auto has = [&head](const char* text) { return head.find(text) != std::string::npos; };
    return has("frame") && ((has("x [") && has("y [") && has("intensity [")) || (has("lpx") && has("lpy")));
}

ImportedSpots importSpots(const std::filesystem::path& path, std::optional<double> pixelNm, const std::stop_token& stop)
{
    const tables::TableFile file = tables::readTables(path, {}, stop);
    const auto locs = std::ranges::find(file.tables, "/locs", &tables::DataTable::name);
    if (locs == file.tables.end() && file.tables.size() > 1)
        throw InputError({path.string()},
                         concat("it holds ", file.tables.size(), " tables, but a table of spots must be one."),
                         "input");
    const tables::DataTable& table = locs == file.tables.end() ? file.tables.front() : *locs;
    const bool isPicassos = ForeignColumns(table, {}).has("lpx");
    const PicassoInfo info =
        isPicassos ? readPicassoInfo(std::filesystem::path(path).replace_extension(".yaml")) : PicassoInfo();
    pixelNm = pixelNm ? pixelNm : info.pixelNm;
    ForeignColumns columns(table, pixelNm);
    columns.require({"x"}, "the position");
    columns.require({"y"}, "the position");
    const bool hasDepth = columns.has("z");
    static_cast<void>(columns.take({"id"}));
    Integers frames = columns.takeFrames(isPicassos ? 0 : 1);
    ImportedSpots spots{.table = spotTableOf(isPicassos ? picassoNumbers(columns) : thunderstormNumbers(columns),
                                             std::move(frames), hasDepth),
                        .inputs = {{std::filesystem::absolute(path).string(), file.checksum}},
                        .warnings = file.warnings};
    columns.appendRest(spots);

    const Integers good = okRows(spots.table);
    const TableRows rows(spots.table, &good);
    const auto extent = [&](const char* column, std::optional<double> pixels) {
        return pixels && pixelNm ? *pixels * *pixelNm
                                 : 100 * std::ceil(std::fmax(quantile(rows.numbers(column), 1), 0.0) / 100 + 1);
    };
    const bool hasTwoWidths = rows.numbers("sigma_x_nm") != rows.numbers("sigma_y_nm");
    const std::int64_t end = std::max(framesIn(spots.table).end(), static_cast<std::int64_t>(info.frames.value_or(0)));
    spots.acquisition = {true,
                         hasDepth ? PsfModel::Astigmatic : (hasTwoWidths ? PsfModel::SigmaXy : PsfModel::Sigma),
                         pixelNm.value_or(notANumber),
                         {extent("x_nm", info.width), extent("y_nm", info.height)},
                         {0, end}};
    return spots;
}

} // namespace warpfit::localize
