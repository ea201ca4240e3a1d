#include "core/analyses/localize/localize_analysis.h"

#include "core/analyses/localize/calibrate/camera_maps.h"
#include "core/analyses/localize/calibrate/z_calibration.h"
#include "core/analyses/localize/input/movie_input.h"
#include "core/analyses/localize/input/spot_import.h"
#include "core/analyses/localize/localize_examples.h"
#include "core/analyses/localize/localize_workloads.h"
#include "core/analyses/localize/output/localize_summary.h"
#include "core/analyses/localize/postprocess/postprocess.h"
#include "core/analyses/localize/settings/localize_schema.h"
#include "core/analyses/localize/tasks/spot_fit_task.h"
#include "core/base/text.h"
#include "core/io/images/hdf5_images.h"
#include <algorithm>

namespace warpfit::localize {
namespace {

class LocalizeAnalysis final : public Analysis {
public:
    explicit LocalizeAnalysis(SpotFactories::Factory gpuKernels) : m_kernels{cpuSpotKernels, std::move(gpuKernels)} {}

    [[nodiscard]] Identity identity() const override { return {"localize", "Spot fitting", "analysis: localize\n"}; }
    [[nodiscard]] const Schema& schema() const override { return localizeSchema(); }

    [[nodiscard]] std::unique_ptr<const Task> parse(const Settings& settings) const override
    {
        settings.checkPresence();
        switch (taskKindOf(settings)) {
        case TaskKind::CalibrateZ:
            return std::make_unique<ZCalibrationTask>(zCalibrationSpecOf(settings), m_kernels);
        case TaskKind::CalibrateCamera:
            return std::make_unique<CameraCalibrationTask>(cameraCalibrationSpecOf(settings), m_kernels);
        case TaskKind::Fit:
            break;
        }
        return std::make_unique<SpotFitTask>(spotFitSpecOf(settings), m_kernels);
    }

    [[nodiscard]] std::vector<std::string> companionFiles() const override
    {
        return postprocessingFiles({.correctsDrift = true,
                                    .render = RenderSpec{.figures = {FigureFormat::Png, FigureFormat::Pdf}},
                                    .exportsPicasso = true,
                                    .exportsThunderstorm = true});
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
        if (holdsForeignSpots(file))
            return Inspection{{{"read_as", "spots"}}};
        const FileFormat format = sniffFormat(file);
        if ((format == FileFormat::Text || format == FileFormat::Unknown) && !isCameraFile(file))
            return std::nullopt;
        Json datasets = Json::array();
        std::vector<std::string> stacks;
        if (format == FileFormat::Hdf5) {
            bool mayHideStack = false;
            for (const DatasetInfo& dataset : listDatasets(file)) {
                mayHideStack = mayHideStack || dataset.mayHideNumbers();
                datasets.push_back({{"name", dataset.path}, {"shape", dataset.dimensions}, {"dtype", dataset.type}});
                if (dataset.holdsStack())
                    stacks.push_back(dataset.path);
            }
            if (stacks.size() > 1 || (stacks.empty() && !mayHideStack)) {
                return Inspection{{{"format", "HDF5"},
                                   {"datasets", datasets},
                                   {"warnings",
                                    {concat("It holds ", counted(std::ssize(stacks), "3-D dataset"),
                                            ", so a job must name one in data.dataset.")}}},
                                  !stacks.empty()};
            }
        }
        return Inspection{movieFacts(file, datasets)};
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
