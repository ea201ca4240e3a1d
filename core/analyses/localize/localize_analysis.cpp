#include "core/analyses/localize/localize_analysis.h"

#include "core/analyses/localize/calibrate/camera_maps.h"
#include "core/analyses/localize/calibrate/z_calibration.h"
#include "core/analyses/localize/input/camera_input.h"
#include "core/analyses/localize/localize_examples.h"
#include "core/analyses/localize/localize_workloads.h"
#include "core/analyses/localize/output/localize_summary.h"
#include "core/analyses/localize/postprocess/postprocess.h"
#include "core/analyses/localize/postprocess/spot_filter.h"
#include "core/analyses/localize/settings/kernel_options.h"
#include "core/analyses/localize/settings/localize_schema.h"
#include "core/analyses/localize/tasks/spot_fitting.h"
#include "core/base/text.h"
#include "core/io/images/hdf5_images.h"
#include <algorithm>

namespace warpfit::localize {
namespace {

void checkAstigmatism(const Settings& settings)
{
    if (settings.has("psf.calibration") && settings.has("psf.astigmatism"))
        settings.fail("psf.calibration", "and psf.astigmatism are two forms of one thing. Give only one.");
    if (settings.text("psf.model") != "astigmatic" || settings.has("psf.calibration"))
        return;
    for (const char* name : {"sigma_x_nm", "sigma_y_nm", "gamma_nm", "depth_nm"}) {
        if (const std::string key = concat("psf.astigmatism.", name); !settings.has(key))
            settings.fail(key, concat("is missing. It must be ", settings.schema().find(key)->expectation(),
                                      ", unless psf.calibration names a file."));
    }
}

Inspection inspectImages(const std::filesystem::path& file, const Json& datasets)
{
    std::unique_ptr<ImageFile> images = openImageFile(file);
    const bool isMovie = looksLikeMovie(images->info().shape);
    const ImageFileInfo info = withoutZeroTail(std::move(images), isMovie)->info();
    const int channels = std::max(info.channels.count, 1);
    Json facts{{"format", info.format},
               {"read_as", isMovie ? "movie" : "rois"},
               {"frames", info.channels.ofEachImage.empty()
                              ? info.shape.count / channels
                              : std::ranges::count(info.channels.ofEachImage, info.channels.ofEachImage.front())},
               {"channels", channels},
               {"height", info.shape.height},
               {"width", info.shape.width},
               {"dtype", sampleName(info.shape.type)},
               {"pixel_size_nm", orNull(info.pixelNm)},
               {"dataset", info.dataset.empty() ? Json() : Json(info.dataset)},
               {"datasets", datasets},
               {"warnings", info.warnings}};
    if (channels > 1)
        facts["suggested"]["data.channel"] = info.channels.ofEachImage.empty() ? 0 : info.channels.ofEachImage.front();
    return {facts};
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
        const std::string task = settings.text("task");
        if (task == "calibrate_z" && settings.number("beads.step_nm") == 0)
            settings.fail("beads.step_nm", "is 0, but the slices must differ in z.");
        if (task != "fit")
            return;
        checkAstigmatism(settings);
        checkPostprocessing(settings);
        // Widths are judged in pixels, whose size the data may give.
        if (settings.has("camera.pixel_size_nm") && !settings.has("psf.calibration"))
            static_cast<void>(fitOptionsOf(settings, largestRegion, largestRegion));
    }

    [[nodiscard]] AnalysisOutput run(const Settings& settings, Dispatcher& dispatcher) const override
    {
        dispatcher.progress().announce("Opening");
        dispatcher.progress().warn(settings.unusedKeys());
        if (settings.text("task") == "calibrate_z")
            return calibrateZ(settings, m_kernels, dispatcher);
        if (settings.text("task") == "calibrate_camera")
            return calibrateCamera(settings, dispatcher);
        if (takesResult(settings))
            return postprocessResult(settings, dispatcher);
        static_cast<void>(filterOf(settings));
        LocalizeInput input = openInput(settings);
        dispatcher.progress().warn(input.warnings);
        const std::array<double, 2> fieldNm = fieldOf(input);
        checkPictures(settings, fieldNm, dispatcher);
        AnalysisOutput output = fitSpots(input, fieldNm, m_kernels, dispatcher);
        postprocessSpots(output.result, settings, dispatcher);
        return output;
    }

    [[nodiscard]] std::vector<std::string> extraFiles(const Settings& settings) const override
    {
        if (settings.text("task") == "calibrate_z")
            return {calibrationFileName};
        return settings.text("task") == "fit" ? postprocessingFiles(settings) : cameraMapFiles(settings);
    }

    [[nodiscard]] Facts headline(const Result& result) const override
    {
        const Json& own = result.summary.at("result");
        if (own.at("kind") == "z_calibration")
            return calibrationHeadline(own);
        return own.at("kind") == "camera_maps" ? cameraHeadline(own) : localizeHeadline(result);
    }

    [[nodiscard]] std::vector<Example> examples() const override { return localizeExamples(); }
    [[nodiscard]] std::vector<Workload> workloads() const override { return localizeWorkloads(m_kernels); }

    [[nodiscard]] std::optional<Inspection> inspect(const std::filesystem::path& file,
                                                    const tables::ReadOptions& /*options*/) const override
    {
        const FileFormat format = sniffFormat(file);
        if ((format == FileFormat::Text || format == FileFormat::Unknown) && !isCameraFile(file))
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
        return inspectImages(file, datasets);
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
