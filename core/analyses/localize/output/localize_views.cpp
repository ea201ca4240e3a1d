#include "core/analyses/localize/output/localize_views.h"

#include "core/analyses/localize/calibrate/z_calibration.h"
#include "core/analyses/localize/kernel/psf.h"
#include "core/analyses/localize/output/localize_summary.h"
#include "core/analyses/localize/output/spot_table.h"
#include "core/analyses/localize/tasks/spot_fit_task.h"
#include "core/analyses/localize/tasks/spot_stage.h"
#include "core/base/text.h"
#include "core/engine/run_context.h"
#include "core/job/job.h"
#include "core/job/settings/common_settings.h"
#include "core/math/statistics.h"
#include <algorithm>
#include <cmath>

namespace warpfit::localize {

namespace {

/// `images` must lie within one block.
SpotBlock fitOnCpu(const LocalizeInput& input, IndexRange images, const std::stop_token& stop)
{
    const SpotFactories kernels{cpuSpotKernels};
    SpotStage stage({input.series, images, input.isMovie, false}, input.setup, kernels);
    CpuRun(Performance::automatic(), stop).context().dispatcher().run(stage);
    return stage.takeBlocks().at(0);
}

} // namespace

std::optional<LocalizeInput> previewInput(const Settings& settings)
{
    SpotSpec spec = spotSpecOf(settings);
    if (earlierResultIn(spec.images.input))
        return std::nullopt;
    if (taskKindOf(settings) == TaskKind::CalibrateZ)
        spec = beadFittingSpec(spec);
    try {
        return openInput(spec, performanceOf(settings));
    } catch (const InputError& error) {
        if (error.key() != pixelSizeKey || spec.camera.pixelNm)
            throw;
        // The frames can be shown while the job still lacks their scale.
        spec.camera.pixelNm = spec.camera.pixelSizeNm();
        LocalizeInput input = openInput(spec, performanceOf(settings));
        if (taskKindOf(settings) != TaskKind::CalibrateCamera)
            input.pixelSizeProblem = error.what();
        return input;
    }
}

ImagePreview previewImage(const LocalizeInput& input, std::int64_t index, const std::stop_token& stop)
{
    ImagePreview preview{index, input.series.image(index)};
    preview.darkAdu = quantile(preview.adu, 0.01);
    preview.brightAdu = quantile(preview.adu, 0.9995);

    const auto [checksums, noiseRatio, placements, rows] = fitOnCpu(input, {index, 1}, stop).arrays();
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const Placement corner = input.isMovie ? placements[i] : Placement{};
        if (const SpotRow& row = rows[i]; row.status == SpotStatus::Ok)
            preview.spots.push_back({corner, row});
    }
    return preview;
}

SpotCloseUp closeUpOf(const LocalizeInput& input, const ImagePreview& preview, const PreviewSpot& spot)
{
    const FitOptions& options = input.setup.fit;
    const Camera& camera = input.setup.camera;
    const double pixelNm = input.spec.camera.pixelSizeNm();
    const Placement onMaps = input.isMovie ? spot.corner : input.series.placements({preview.index, 1}).front();
    const Table table = tabulate({SpotBlock({}, {}, {&onMaps, 1}, {&spot.fit, 1})}, options.psf, pixelNm).table;
    const auto cell = [&table](const char* column) { return table.column(column).number(0); };
    const Profile<float> across(options.width, spot.fit.value[X],
                                {static_cast<float>(cell("sigma_x_nm") / pixelNm), 1});
    const Profile<float> down(options.height, spot.fit.value[Y], {static_cast<float>(cell("sigma_y_nm") / pixelNm), 1});
    ColouredImage data{
        .width = options.width, .height = options.height, .palette = Palette::Grey, .valueLabel = "Data"};
    ColouredImage model = data;
    ColouredImage residual{options.width, options.height, {}, {}, -4, 4, Palette::Diverging, "Residual, ±4 SD"};
    for (int y = 0; y < options.height; ++y) {
        for (int x = 0; x < options.width; ++x) {
            const float adu =
                preview
                    .adu[static_cast<std::size_t>(spot.corner.y + y) * input.series.shape().width + spot.corner.x + x];
            const float photons = data.values.emplace_back(camera.photons(adu, onMaps.x + x, onMaps.y + y));
            const float expected = model.values.emplace_back(spot.fit.value[Background] +
                                                             spot.fit.value[Photons] * across.share[x] * down.share[y]);
            residual.values.push_back(
                (photons - expected) /
                std::sqrt(camera.numbers.excessNoise * (expected + camera.variance(onMaps.x + x, onMaps.y + y))));
        }
    }
    model.valueLabel = "Model";
    model.high = data.high = std::max(std::ranges::max(data.values), std::ranges::max(model.values));
    SpotCloseUp closeUp{{data, model, residual}};
    for (const auto& [label, value, error] : {std::array{"x (nm)", "x_nm", "x_se_nm"},
                                              {"y (nm)", "y_nm", "y_se_nm"},
                                              {"z (nm)", "z_nm", "z_se_nm"},
                                              {"Photons", "photons", "photons_se"},
                                              {"Background", "background", "background_se"},
                                              {"x width (nm)", "sigma_x_nm", "sigma_x_se_nm"}}) {
        if (!std::isnan(cell(value)))
            closeUp.facts.push_back({label, std::isnan(cell(error)) ? roundedNumber(cell(value))
                                                                    : withUncertainty(cell(value), cell(error))});
    }
    closeUp.facts.push_back({"p-value", roundedNumber(cell("p_value"), 2)});
    return closeUp;
}

std::vector<Distribution> distributionsOf(const Result& result)
{
    const PsfModel model = Acquisition::of(result.summary.at("result"), result.table).model;
    std::vector<Distribution> all{
        {"x_se_nm", "Precision in x (nm)"}, {"photons", "Photons"}, {"background", "Background (photons/px)"}};
    if (model != PsfModel::Fixed)
        all.push_back({"sigma_x_nm", "Width in x (nm)"});
    if (model == PsfModel::Astigmatic)
        all.insert(all.end(), {{"z_nm", "z (nm)"}, {"z_se_nm", "Precision in z (nm)"}});
    all.push_back({"p_value", "Goodness of fit (p-value)"});
    return all;
}

Chart distributionChart(const Result& result, const Distribution& distribution)
{
    const Integers good = okRows(result.table);
    return histogramChart(TableRows(result.table, &good).numbers(distribution.column), distribution.label);
}

Chart driftChart(const Result& result)
{
    const Table& drift = result.tables.at("drift");
    const TableRows rows(drift);
    Chart chart{.x = {.label = "Frame"}, .y = {.label = "Drift (nm)"}};
    for (const Column& column : std::span(drift.columns).subspan(1)) {
        chart.series.push_back({.name = column.name.substr(1, 1),
                                .style = Series::Style::Line,
                                .x = rows.numbers("frame"),
                                .y = rows.numbers(column.name),
                                .colour = static_cast<int>(chart.series.size())});
    }
    return chart;
}

Chart spotsPerFrameChart(const Result& result)
{
    const IndexRange frames = Acquisition::of(result.summary.at("result"), result.table).frames;
    const std::int64_t together = 1 + frames.count / 1000;
    Series series{.name = "Spots", .style = Series::Style::Line, .y = Numbers(divideUp(frames.count, together))};
    const Integers good = okRows(result.table);
    for (const double frame : TableRows(result.table, &good).numbers("frame"))
        ++series.y.at((static_cast<std::int64_t>(frame) - frames.first) / together);
    for (std::int64_t bin = 0; bin < std::ssize(series.y); ++bin) {
        const auto length = static_cast<double>(std::min(together, frames.count - bin * together));
        series.x.push_back(static_cast<double>(frames.first + bin * together) + (length - 1) / 2);
        series.y[bin] /= length;
    }
    return {.x = {.label = "Frame"}, .y = {.label = "Spots per frame", .fromZero = true}, .series = {series}};
}

Chart defocusChart(const Result& result)
{
    const Integers order =
        sortedRows(TableRows(result.table), &result.table.column("z_nm") - result.table.columns.data(), false);
    const TableRows rows(result.table, &order);
    Chart chart{.x = {.label = "z (nm)"}, .y = {.label = "Width (nm)"}};
    for (int colour = 0; const char* axis : {"x", "y"}) {
        chart.series.push_back({.name = concat("Beads, along ", axis),
                                .style = Series::Style::Points,
                                .x = rows.numbers("z_nm"),
                                .y = rows.numbers(concat("sigma_", axis, "_nm")),
                                .colour = 5 - colour});
        chart.series.push_back({.name = concat("Curve, along ", axis),
                                .style = Series::Style::Line,
                                .x = rows.numbers("z_nm"),
                                .y = rows.numbers(concat("model_", axis, "_nm")),
                                .colour = colour});
        ++colour;
    }
    return chart;
}

Chart photonTransferChart(const Result& result)
{
    const Integers order =
        sortedRows(TableRows(result.table), &result.table.column("mean_adu") - result.table.columns.data(), false);
    const TableRows rows(result.table, &order);
    return {
        .x = {.label = "Mean (ADU)"},
        .y = {.label = "Variance (ADU²)", .fromZero = true},
        .series = {{.name = "The median pixel", .x = rows.numbers("mean_adu"), .y = rows.numbers("variance_adu2")}}};
}

LocalizeInput inputBehind(const Result& result)
{
    SpotSpec spec = spotSpecOf(localizeSettings(result.job));
    constexpr int longestChain = 20; // results could name each other in a cycle
    for (int step = 0; step < longestChain; ++step) {
        const std::optional<std::filesystem::path> earlier = earlierResultIn(spec.images.input);
        if (!earlier)
            break;
        spec = spotSpecOf(localizeSettings(readJob(*earlier).yaml));
    }
    // Results of version 0.1.0 may have been fitted with a default size.
    if (const Json pixelNm = result.summary.at("result").value("pixel_size_nm", Json()); pixelNm.is_number())
        spec.camera.pixelNm = pixelNm.get<double>();
    return openInput(std::move(spec), ambientPerformance());
}

SpotCloseUp closeUpOfRow(const LocalizeInput& input, const Result& result, std::int64_t row,
                         const std::stop_token& stop)
{
    const auto fitted = [&](const char* name) {
        const auto raw = std::ranges::find(result.uncorrected, name, &Column::name);
        return (raw == result.uncorrected.end() ? result.table.column(name) : *raw).number(row);
    };
    const std::int64_t index =
        input.isMovie ? std::llround(fitted("frame")) : input.images.first + std::llround(fitted("id"));
    const Place file{input.series.files().front().path.string()};
    if (index < 0 || index >= input.series.shape().count)
        throw InputError(file, "it no longer has this spot's image.");
    const ImagePreview preview{index, input.series.image(index)};
    const double pixelNm = input.spec.camera.pixelSizeNm();
    // The noise is measured on a block's first frame, so the fit must start there to find the same spots as the run.
    const std::int64_t first = input.isMovie ? std::max(index - index % framesPerBlock, input.images.first) : index;
    const IndexRange images{
        first,
        input.isMovie ? std::min(first - first % framesPerBlock + framesPerBlock, input.images.end()) - first : 1};
    const auto [checksums, noiseRatio, placements, rows] = fitOnCpu(input, images, stop).arrays();
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const PreviewSpot spot{input.isMovie ? placements[i] : Placement{.frame = index}, rows[i]};
        if (!input.isMovie || (spot.corner.frame == index && std::hypot(spot.x() - fitted("x_nm") / pixelNm,
                                                                        spot.y() - fitted("y_nm") / pixelNm) < 0.1))
            return closeUpOf(input, preview, spot);
    }
    throw InputError(file, "this spot is no longer found in it.");
}

} // namespace warpfit::localize
