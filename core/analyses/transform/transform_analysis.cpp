#include "core/analyses/transform/transform_analysis.h"

#include "core/analyses/transform/output/transform_result.h"
#include "core/analyses/transform/settings/transform_schema.h"
#include "core/analyses/transform/tasks/transform_task.h"
#include "core/analyses/transform/transform_workloads.h"
#include "core/base/text.h"
#include "core/io/files/pending_file.h"
#include "core/io/images/image_file.h"
#include "core/solvers/random_stream.h"
#include "core/tables/table_file.h"

namespace warpfit::transform {
namespace {

using namespace dsp;

constexpr const char* exampleJob =
#include "examples/raman_spectra.inc"
    ;

/// Writes spectra of three peaks on a broad background, with noise and a few cosmic-ray spikes.
void writeSpectra(const std::filesystem::path& path)
{
    RandomStream random(1, 0, 0);
    std::string text = "Raman shift (1/cm),fresh (counts),aged (counts),cured (counts)\n";
    for (int shift = 400; shift <= 2000; ++shift) {
        text += concat(shift);
        for (const double cure : {0.1, 0.5, 0.9}) {
            const auto peak = [shift](double centre, double width) {
                return std::exp(-0.5 * square((shift - centre) / width));
            };
            double score = 0;
            random.fillNormal(&score, 1);
            const double mean = 900 * peak(1002, 9) + 600 * (1 - cure) * peak(1635, 14) + 350 * peak(1450, 22) +
                                1500 * cure * peak(1500, 700) + 300;
            text += concat(",", std::lround(mean + std::sqrt(mean) * score + (random.uniform() < 0.002 ? 1500 : 0)));
        }
        text += "\n";
    }
    writeTextFile(path, text);
}

class TransformAnalysis final : public Analysis {
public:
    explicit TransformAnalysis(SignalFactories::Factory gpuKernels) : m_kernels{cpuSignalKernels, std::move(gpuKernels)}
    {
    }

    [[nodiscard]] Identity identity() const override
    {
        return {"transform", "Signal processing", "analysis: transform\n"};
    }
    [[nodiscard]] const Schema& schema() const override { return transformSchema(); }

    [[nodiscard]] std::unique_ptr<const Task> parse(const Settings& settings) const override
    {
        return std::make_unique<TransformTask>(transformSpecOf(settings), m_kernels);
    }

    [[nodiscard]] std::vector<std::string> companionFiles() const override { return {pointsFileName}; }
    [[nodiscard]] Facts headline(const Result& result) const override { return transformHeadline(result); }

    [[nodiscard]] std::vector<Example> examples() const override
    {
        return {{"raman_spectra",
                 "Cleaning up spectra",
                 "Spikes, noise and a glowing background removed in steps, and a peak's area.",
                 exampleJob,
                 {{"spectra.csv", writeSpectra}}}};
    }

    [[nodiscard]] std::vector<Workload> workloads() const override { return transformWorkloads(m_kernels); }

    [[nodiscard]] std::optional<Inspection> inspect(const std::filesystem::path& path,
                                                    const tables::ReadOptions& options) const override
    {
        if (isCameraFile(path))
            return std::nullopt;
        tables::ReadOptions glance = options;
        glance.maxBytes = std::min<std::size_t>(options.maxBytes, 1 << 21);
        return Inspection{tables::holdsArrays(path) ? tables::describeArrays(path)
                                                    : tables::describeTables(tables::readTables(path, glance)),
                          false};
    }

private:
    SignalFactories m_kernels;
};

} // namespace

std::unique_ptr<Analysis> makeTransformAnalysis(SignalFactories::Factory gpuKernels)
{
    return std::make_unique<TransformAnalysis>(std::move(gpuKernels));
}

} // namespace warpfit::transform
