#include "core/analyses/localize/tasks/spot_fitting.h"

#include "core/analyses/localize/output/localize_summary.h"
#include "core/analyses/localize/output/spot_table.h"
#include "core/analyses/localize/survey/camera_survey.h"
#include "core/analyses/localize/tasks/spot_stage.h"
#include "core/base/text.h"
#include "core/io/images/tiff/split_movie.h"
#include "core/math/statistics.h"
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
    const ImageShape shape = input.isMovie ? input.series.storedShape() : input.series.shape();
    return {pixelNm * (farthest.x + shape.width), pixelNm * (farthest.y + shape.height)};
}

void declareFilesOf(const ImageSpec& spec, RunContext& context)
{
    const std::vector<Input> inputs = spec.input.resolve();
    if (spec.input.isPlural || inputs.size() != 1 || inputs.front().array)
        return;
    std::vector<std::string> ignored;
    for (const std::filesystem::path& part :
         filesOfMovie(inputs.front().path, spec.planes.position.has_value(), ignored))
        context.addInput(part);
}

void addCostsAndInputs(AnalysisOutput& whole, const AnalysisOutput& part)
{
    whole.items += part.items;
    whole.readSeconds += part.readSeconds;
    whole.computeSeconds += part.computeSeconds;
    for (const InputRecord& input : part.result.inputs) {
        if (std::ranges::count(whole.result.inputs, input.path, &InputRecord::path) == 0)
            whole.result.inputs.push_back(input);
    }
}

AnalysisOutput fitSpots(LocalizeInput& input, std::array<double, 2> fieldNm, const SpotFactories& kernels,
                        RunContext& context, bool isLast)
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

    SpotStage stage(SpotSource::of(input, input.images, true), input.setup, kernels);
    std::optional<GrowingImage> image;
    if (input.isMovie) {
        stage.watch([&growing = image.emplace(input.series.storedShape(), pixelNm, context.progress())](
                        const SpotBlock& block) { growing.add(block); });
    }
    const double earlierSeconds = context.dispatcher().record().stageSeconds;
    if (isLast)
        context.dispatcher().runLast(stage);
    else
        context.dispatcher().run(stage);
    const double stageSeconds = context.dispatcher().record().stageSeconds - earlierSeconds;
    const double streamingSeconds = context.performance().loadsAllInput() ? 0 : stageSeconds * stage.readShare();

    SpotFindings spots = tabulate(stage.takeBlocks(), input.setup.fit.psf, pixelNm, input.spec.psf.depthCurve);
    AnalysisOutput output{.result = {.table = std::move(spots.table)},
                          .readSeconds = input.openSeconds + loadSeconds + streamingSeconds,
                          .computeSeconds = stageSeconds - streamingSeconds};
    Result& result = output.result;
    output.items = static_cast<std::int64_t>(result.table.rowCount());
    result.inputs = recordsOf(input.series, spots.checksums);
    result.inputs.insert(result.inputs.end(), input.otherFiles.begin(), input.otherFiles.end());
    const double noiseRatio = median(spots.noiseRatios);
    if (const std::optional<std::string> warning = noiseWarning(input, noiseRatio, context.stopToken()))
        context.progress().warn(*warning);
    if (input.isWidthGuessed && !okRows(result.table).empty()) {
        context.progress().warn(concat("Too few spots are bright enough to measure their width, so it was taken to be ",
                                       input.setup.fit.psf.sigmaNm, " nm. Give psf.sigma_nm."));
    }
    result.summary =
        summarizeFits(result.table,
                      {.acquisition = {input.isMovie, input.spec.psf.model, pixelNm, fieldNm,
                                       input.isMovie ? input.images : framesIn(result.table)},
                       .images = input.images.count,
                       .noiseRatio = noiseRatio,
                       .sigmaNm = hasDepth(input.spec.psf.model) ? notANumber : input.setup.fit.psf.sigmaNm,
                       .camera = cameraSummary(input),
                       .computeSeconds = output.computeSeconds},
                      context.progress());
    return output;
}

} // namespace warpfit::localize
