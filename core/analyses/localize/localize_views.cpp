#include "core/analyses/localize/localize_views.h"

#include "core/analyses/localize/spot_stage.h"
#include "core/analyses/localize/spot_table.h"
#include "core/engine/dispatcher.h"
#include "core/math/statistics.h"

namespace warpfit::localize {

ImagePreview previewImage(const LocalizeInput& input, std::int64_t index, const std::stop_token& stop)
{
    ImagePreview preview{input.series.image(index)};
    preview.darkAdu = quantile(preview.adu, 0.01);
    preview.brightAdu = quantile(preview.adu, 0.9995);

    Performance performance = Performance::automatic();
    performance.device.kind = DeviceRequest::Kind::Cpu;
    const SpotFactories kernels{cpuSpotKernels};
    SpotStage stage({input.series, {index, 1}, input.isMovie, false}, input.setup, kernels);
    Progress progress;
    Dispatcher(performance, *makeAbsentGpuRuntime(), progress, stop).run(stage);
    const SpotBlock block = SpotBlock::of(stage.takeOutputs().at(0));
    for (std::size_t i = 0; i < block.rows.size(); ++i) {
        const Placement corner = input.isMovie ? block.placements[i] : Placement{};
        if (const SpotRow& row = block.rows[i]; row.status == SpotStatus::Ok)
            preview.spots.push_back({corner.x + double{row.value[X]}, corner.y + double{row.value[Y]}});
    }
    return preview;
}

DensityImage densityImage(const Result& result, RenderView view, const std::stop_token& stop)
{
    view.leastWidthNm = 0.7 * view.pixelNm;
    DensityImage image{renderSpots(result.kept(), RenderMethod::Gaussian, view, stop).pixels};
    const auto pixelsPerUm2 = static_cast<float>(square(1000 / view.pixelNm));
    float brightest = 0;
    for (float& value : image.spotsPerUm2) {
        value *= pixelsPerUm2;
        brightest = std::max(brightest, value);
    }
    std::vector<float> lit = image.spotsPerUm2;
    std::erase_if(lit, [brightest](float value) { return value <= 0.002F * brightest; });
    image.bright = lit.empty() ? 1 : quantile(std::move(lit), 0.985);
    return image;
}

std::vector<Distribution> distributionsOf(const Result& result)
{
    const Json& own = result.summary.at("result");
    std::vector<Distribution> all{
        {"x_se_nm", "Precision in x (nm)"}, {"photons", "Photons"}, {"background", "Background (photons/px)"}};
    if (own.at("model") != "fixed")
        all.push_back({"sigma_x_nm", "Width in x (nm)"});
    if (own.at("model") == "astigmatic")
        all.insert(all.end(), {{"z_nm", "z (nm)"}, {"z_se_nm", "Precision in z (nm)"}});
    all.push_back({"p_value", "Goodness of fit (p-value)"});
    return all;
}

Chart distributionChart(const Result& result, const Distribution& distribution)
{
    const Integers good = okRows(result.table);
    return histogramChart(TableRows(result.table, &good).numbers(distribution.column), distribution.label);
}

} // namespace warpfit::localize
