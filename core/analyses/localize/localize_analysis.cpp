#include "core/analyses/localize/localize_analysis.h"

#include "core/analyses/localize/camera_settings.h"
#include "core/analyses/localize/fit_settings.h"
#include "core/analyses/localize/localize_examples.h"
#include "core/analyses/localize/localize_input.h"
#include "core/analyses/localize/localize_schema.h"
#include "core/analyses/localize/localize_summary.h"
#include "core/analyses/localize/localize_workloads.h"
#include "core/analyses/localize/render.h"
#include "core/analyses/localize/spot_stage.h"
#include "core/analyses/localize/spot_table.h"
#include "core/base/text.h"
#include "core/io/hdf5_images.h"

namespace warpfit::localize {
namespace {

/// The width and height, in pixels, of the frame that the images are or lie on.
std::array<double, 2> fieldOf(const LocalizeInput& input)
{
    Placement farthest;
    constexpr std::int64_t atOnce = 65536;
    for (std::int64_t first = input.images.first;
         !input.isMovie && input.series.hasPlacements() && first < input.images.end(); first += atOnce) {
        for (const Placement& at : input.series.placements({first, std::min(atOnce, input.images.end() - first)}))
            farthest = {std::max(farthest.x, at.x), std::max(farthest.y, at.y)};
    }
    return {static_cast<double>(farthest.x + input.series.shape().width),
            static_cast<double>(farthest.y + input.series.shape().height)};
}

/// The view of render.tif, if the job wants one.
std::optional<RenderView> renderViewOf(const Settings& settings, std::array<double, 2> fieldNm,
                                       const Dispatcher& dispatcher)
{
    if (!settings.root().entry("render"))
        return std::nullopt;
    const double pixelNm = settings.number("render.pixel_nm");
    const double width = std::ceil(fieldNm[0] / pixelNm - 1e-9);
    const double height = std::ceil(fieldNm[1] / pixelNm - 1e-9);
    dispatcher.requireMemory(
        width * height * sizeof(float),
        concat("with a render.pixel_nm of ", pixelNm, ", the image of ", width, " × ", height, " pixels"));
    return RenderView{.pixelNm = pixelNm,
                      .width = std::max(static_cast<int>(width), 1),
                      .height = std::max(static_cast<int>(height), 1)};
}

class LocalizeAnalysis final : public Analysis {
public:
    explicit LocalizeAnalysis(SpotFactories::Factory gpuKernels) : m_kernels{cpuSpotKernels, std::move(gpuKernels)} {}

    [[nodiscard]] Identity identity() const override { return {"localize", "Spot fitting", "analysis: localize\n"}; }
    [[nodiscard]] const Schema& schema() const override { return localizeSchema(); }

    void check(const Settings& settings) const override
    {
        settings.checkPresence();
        checkCamera(settings);
        static_cast<void>(fitOptionsOf(settings, largestRegion, largestRegion));
    }

    [[nodiscard]] Findings run(const Settings& settings, Dispatcher& dispatcher) const override
    {
        const Stopwatch clock;
        dispatcher.progress().announce("Opening");
        LocalizeInput input = openInput(settings);
        dispatcher.progress().warn(input.warnings);
        const double pixelNm = pixelSizeNm(settings);
        const std::array<double, 2> fieldPx = fieldOf(input);
        const std::array fieldNm{fieldPx[0] * pixelNm, fieldPx[1] * pixelNm};
        const std::optional<RenderView> view = renderViewOf(settings, fieldNm, dispatcher);
        if (dispatcher.performance().loadAllInput) {
            dispatcher.requireMemory(static_cast<double>(input.images.count) *
                                         static_cast<double>(input.series.storedShape().imageBytes()),
                                     "with performance.strategy_override standard, the input");
            input.series.preload(input.images);
        }
        const double openSeconds = clock.seconds();

        SpotStage stage({input.series, input.images, input.isMovie}, input.setup, m_kernels);
        dispatcher.run(stage);
        const double stageSeconds = dispatcher.record().stageSeconds;
        const double streamingSeconds = dispatcher.performance().loadAllInput ? 0 : stageSeconds * stage.readShare();
        SpotFindings spots = tabulate(stage.takeOutputs(), input.setup.fit.psf, pixelNm);

        Findings findings{.result = {.table = std::move(spots.table)},
                          .readSeconds = openSeconds + streamingSeconds,
                          .computeSeconds = stageSeconds - streamingSeconds};
        Result& result = findings.result;
        findings.items = static_cast<std::int64_t>(result.table.rowCount());
        if (input.isMovie)
            result.keptRows = okRows(result.table);
        const std::vector<ImageFileInfo> files = input.series.files();
        spots.checksums.resize(files.size());
        for (std::size_t i = 0; i < files.size(); ++i)
            result.inputs.push_back(
                {std::filesystem::absolute(files[i].path).string(), checksumText(spots.checksums[i])});
        result.inputs.insert(result.inputs.end(), input.maps.begin(), input.maps.end());
        result.summary = summarize(result,
                                   {.isMovie = input.isMovie,
                                    .model = settings.text("psf.model"),
                                    .images = input.images.count,
                                    .pixelNm = pixelNm,
                                    .fieldNm = fieldNm,
                                    .noiseRatios = spots.noiseRatios,
                                    .computeSeconds = findings.computeSeconds},
                                   dispatcher.progress());
        if (view) {
            dispatcher.progress().announce("Drawing");
            const RenderMethod method =
                settings.text("render.method") == "histogram" ? RenderMethod::Histogram : RenderMethod::Gaussian;
            result.render = renderSpots(result.kept(), method, *view, dispatcher.stopToken());
        }
        return findings;
    }

    [[nodiscard]] Facts headline(const Result& result) const override { return localizeHeadline(result); }
    [[nodiscard]] std::vector<Example> examples() const override { return localizeExamples(); }
    [[nodiscard]] std::vector<Workload> workloads() const override { return localizeWorkloads(m_kernels); }

    [[nodiscard]] std::optional<Inspection> inspect(const std::filesystem::path& file,
                                                    const tables::ReadOptions& /*options*/) const override
    {
        const FileFormat format = sniffFormat(file);
        if (format == FileFormat::Text || format == FileFormat::Unknown)
            return std::nullopt;
        Json datasets = Json::array();
        std::vector<std::string> stacks;
        if (format == FileFormat::Hdf5) {
            for (const DatasetInfo& dataset : listDatasets(file)) {
                datasets.push_back({{"name", dataset.path}, {"shape", dataset.dimensions}, {"dtype", dataset.type}});
                if (dataset.dimensions.size() == 3)
                    stacks.push_back(dataset.path);
            }
            if (stacks.size() != 1) {
                return Inspection{{{"format", "HDF5"},
                                   {"datasets", datasets},
                                   {"warnings",
                                    {concat("It holds ", counted(std::ssize(stacks), "3-D dataset"),
                                            ", so a job must name one in data.dataset.")}}},
                                  !stacks.empty()};
            }
        }
        const ImageFileInfo info = openImageFile(file)->info();
        return Inspection{{{"format", info.format},
                           {"read_as", looksLikeMovie(info.shape) ? "movie" : "rois"},
                           {"frames", info.shape.count},
                           {"height", info.shape.height},
                           {"width", info.shape.width},
                           {"dtype", sampleName(info.shape.type)},
                           {"dataset", info.dataset.empty() ? Json() : Json(info.dataset)},
                           {"datasets", datasets},
                           {"warnings", info.warnings}}};
    }

private:
    SpotFactories m_kernels;
};

} // namespace

std::unique_ptr<Analysis> makeLocalizeAnalysis(SpotFactories::Factory gpuKernels)
{
    return std::make_unique<LocalizeAnalysis>(std::move(gpuKernels));
}

} // namespace warpfit::localize
