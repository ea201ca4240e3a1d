#include "core/analyses/localize/output/spot_table.h"

#include "core/analyses/localize/kernel/psf.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpfit::localize {
namespace {

/// The columns between `frame` and `iterations`, with their units.
constexpr std::array<std::array<const char*, 2>, 17> measures{{
    {"x_nm", "nm"},
    {"y_nm", "nm"},
    {"z_nm", "nm"},
    {"photons", "photons"},
    {"background", "photons/px"},
    {"sigma_x_nm", "nm"},
    {"sigma_y_nm", "nm"},
    {"x_se_nm", "nm"},
    {"y_se_nm", "nm"},
    {"z_se_nm", "nm"},
    {"photons_se", "photons"},
    {"background_se", "photons/px"},
    {"sigma_x_se_nm", "nm"},
    {"sigma_y_se_nm", "nm"},
    {"deviance", ""},
    {"chi2", ""},
    {"p_value", ""},
}};

using Measures = std::array<double, measures.size()>;

Measures measuresOf(const SpotRow& row, Placement placement, const Psf& psf, double pixelNm,
                    const DepthCurve& depthCurve)
{
    if (row.status == SpotStatus::BadData) {
        Measures none{};
        none.fill(notANumber);
        return none;
    }
    const bool hasDepth = localize::hasDepth(psf.model);
    const auto width = [&](const DefocusCurve& curve, Parameter fitted) {
        if (psf.model == PsfModel::Fixed && std::isnan(row.value[Shape])) // unless it is out of focus
            return psf.sigmaNm;
        return pixelNm * (hasDepth ? widthAt(curve, row.value[Shape]).sigma : row.value[fitted]);
    };
    const auto widthError = [&](Parameter fitted) { return hasDepth ? notANumber : pixelNm * row.error[fitted]; };
    const Parameter widthY = psf.model == PsfModel::SigmaXy ? ShapeY : Shape;
    return {pixelNm * (placement.x + double{row.value[X]}),
            pixelNm * (placement.y + double{row.value[Y]}),
            hasDepth ? depthCurve.at(row.value[Shape]) : notANumber,
            row.value[Photons],
            row.value[Background],
            width(psf.alongX, Shape),
            width(psf.alongY, widthY),
            pixelNm * row.error[X],
            pixelNm * row.error[Y],
            hasDepth ? depthCurve.slopeAt(row.value[Shape]) * row.error[Shape] : notANumber,
            row.error[Photons],
            row.error[Background],
            widthError(Shape),
            widthError(widthY),
            row.deviance,
            row.chi2,
            std::exp(double{row.logP})};
}

} // namespace

SpotFindings tabulate(std::vector<SpotBlock> blocks, const Psf& psf, double pixelNm, const DepthCurve& depthCurve)
{
    std::size_t maxRows = 0;
    for (const SpotBlock& block : blocks)
        maxRows += block.byteCount() / sizeof(SpotRow);
    Integers ids;
    Integers frames;
    Integers iterations;
    Integers neighbours;
    std::array<Numbers, measures.size()> numbers;
    Labels statuses{{statusNames.begin(), statusNames.end()}};
    for (Integers* column : {&ids, &frames, &iterations, &neighbours})
        column->reserve(maxRows);
    for (Numbers& column : numbers)
        column.reserve(maxRows);

    SpotFindings findings;
    for (SpotBlock& block : blocks) {
        const auto [checksums, noiseRatio, placements, rows] = SpotBlock(std::move(block)).arrays();
        for (const ChecksumPart& part : checksums) {
            findings.checksums.resize(std::max<std::size_t>(findings.checksums.size(), part.file + 1));
            findings.checksums[part.file] += part.sum;
        }
        findings.noiseRatios.insert(findings.noiseRatios.end(), noiseRatio.begin(), noiseRatio.end());
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const Placement placement = placements.empty() ? Placement{} : placements[i];
            const Measures values = measuresOf(rows[i], placement, psf, pixelNm, depthCurve);
            for (std::size_t column = 0; column < values.size(); ++column)
                numbers[column].push_back(values[column]);
            ids.push_back(std::ssize(ids));
            frames.push_back(placement.frame);
            iterations.push_back(rows[i].iterations);
            neighbours.push_back(rows[i].neighbours);
            statuses.codes.push_back(static_cast<std::uint32_t>(rows[i].status));
        }
    }

    std::vector<Column>& columns = findings.table.columns;
    columns.push_back({"id", "", std::move(ids)});
    columns.push_back({"frame", "", std::move(frames)});
    for (std::size_t i = 0; i < measures.size(); ++i)
        columns.push_back({measures[i][0], measures[i][1], std::move(numbers[i])});
    columns.push_back({"iterations", "", std::move(iterations)});
    columns.push_back({"status", "", std::move(statuses)});
    columns.push_back({"neighbours", "", std::move(neighbours)});
    return findings;
}

Numbers& numbersIn(Table& table, std::string_view column)
{
    return std::get<Numbers>(table.columns[&table.column(column) - table.columns.data()].values);
}

bool hasColumn(const Table& table, std::string_view name)
{
    return std::ranges::count(table.columns, name, &Column::name) > 0;
}

Integers okRows(const Table& table)
{
    const auto& [texts, statuses] = std::get<Labels>(table.column("status").values);
    const auto ok = std::ranges::find(texts, "ok") - texts.begin(); // a table that was read has codes of its own
    Integers rows;
    for (std::size_t row = 0; row < statuses.size(); ++row) {
        if (statuses[row] == ok)
            rows.push_back(static_cast<std::int64_t>(row));
    }
    return rows;
}

} // namespace warpfit::localize
