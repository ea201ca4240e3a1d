#include "core/analyses/localize/tasks/spot_fitting.h"

#include "core/analyses/localize/output/localize_summary.h"
#include "core/analyses/localize/output/spot_table.h"
#include "core/analyses/localize/tasks/spot_stage.h"
#include <cmath>

namespace warpfit::localize {
namespace {

/// Counts a movie's spots on a grid that would fill a screen, and shows that a few times a second.
class GrowingImage {
public:
    GrowingImage(const ImageShape& frame, double pixelNm, Progress& progress)
        : m_zoom(640.0 / std::max(frame.width, frame.height)),
          m_progress(progress), m_image{pixelsAlong(frame.width), pixelsAlong(frame.height), pixelNm / 1000 / m_zoom}
    {
        m_image.counts.resize(static_cast<std::size_t>(m_image.width) * m_image.height);
    }

    void add(const SpotBlock& block)
    {
        const auto [checksums, noiseRatio, placements, rows] = block.arrays();
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const double x = m_zoom * (placements[i].x + double{rows[i].value[X]});
            const double y = m_zoom * (placements[i].y + double{rows[i].value[Y]});
            if (rows[i].status == SpotStatus::Ok && x >= 0 && y >= 0 && x < m_image.width && y < m_image.height)
                ++m_image.counts[static_cast<std::size_t>(y) * m_image.width + static_cast<std::size_t>(x)];
        }
        if (!m_sinceShown || m_sinceShown->seconds() > 0.2) {
            m_progress.setImage(std::make_shared<const LiveImage>(m_image));
            m_sinceShown.emplace();
        }
    }

private:
    [[nodiscard]] int pixelsAlong(int side) const { return std::max(static_cast<int>(std::lround(side * m_zoom)), 2); }

    double m_zoom;
    Progress& m_progress;
    LiveImage m_image;
    std::optional<Stopwatch> m_sinceShown;
};

} // namespace

std::array<double, 2> fieldOf(const LocalizeInput& input)
{
    Placement farthest;
    constexpr std::int64_t atOnce = 65536;
    for (std::int64_t first = input.images.first;
         !input.isMovie && input.series.hasPlacements() && first < input.images.end(); first += atOnce) {
        for (const Placement& at : input.series.placements({first, std::min(atOnce, input.images.end() - first)}))
            farthest = {std::max(farthest.x, at.x), std::max(farthest.y, at.y)};
    }
    const double pixelNm = input.spec.camera.pixelSizeNm();
    return {pixelNm * (farthest.x + input.series.shape().width), pixelNm * (farthest.y + input.series.shape().height)};
}

AnalysisOutput fitSpots(LocalizeInput& input, std::array<double, 2> fieldNm, const SpotFactories& kernels,
                        RunContext& context)
{
    const Stopwatch clock;
    const double pixelNm = input.spec.camera.pixelSizeNm();
    if (context.performance().loadsAllInput()) {
        context.requireMemory(static_cast<double>(input.images.count) *
                                  static_cast<double>(input.series.storedShape().imageBytes()),
                              "with performance.strategy_override standard, the input");
        input.series.preload(input.images);
    }
    const double loadSeconds = clock.seconds();

    SpotStage stage({input.series, input.images, input.isMovie}, input.setup, kernels);
    std::optional<GrowingImage> image;
    if (input.isMovie) {
        stage.watch([&growing = image.emplace(input.series.shape(), pixelNm, context.progress())](
                        const SpotBlock& block) { growing.add(block); });
    }
    for (const ImageFileInfo& file : input.series.files()) {
        if (!file.isArray)
            context.addInput(file.path);
    }
    context.dispatcher().runLast(stage);
    const double stageSeconds = context.dispatcher().record().stageSeconds;
    const double streamingSeconds = context.performance().loadsAllInput() ? 0 : stageSeconds * stage.readShare();

    SpotFindings spots = tabulate(stage.takeBlocks(), input.setup.fit.psf, pixelNm);
    AnalysisOutput output{.result = {.table = std::move(spots.table)},
                          .readSeconds = input.openSeconds + loadSeconds + streamingSeconds,
                          .computeSeconds = stageSeconds - streamingSeconds};
    Result& result = output.result;
    output.items = static_cast<std::int64_t>(result.table.rowCount());
    result.inputs = recordsOf(input.series, spots.checksums);
    result.inputs.insert(result.inputs.end(), input.otherFiles.begin(), input.otherFiles.end());
    result.summary = summarizeFits(result.table,
                                   {.acquisition = {input.isMovie, input.spec.psf.model, pixelNm, fieldNm,
                                                    input.isMovie ? input.images : framesIn(result.table)},
                                    .images = input.images.count,
                                    .noiseRatios = spots.noiseRatios,
                                    .computeSeconds = output.computeSeconds},
                                   context.progress());
    return output;
}

} // namespace warpfit::localize
