#include "core/analyses/curve_fit/fit_analysis.h"

#include "core/analyses/curve_fit/fit_examples.h"
#include "core/analyses/curve_fit/fit_workloads.h"
#include "core/analyses/curve_fit/input/fit_input.h"
#include "core/analyses/curve_fit/output/fit_summary.h"
#include "core/analyses/curve_fit/settings/fit_schema.h"
#include "core/analyses/curve_fit/tasks/bayes.h"
#include "core/analyses/curve_fit/tasks/chain_stage.h"
#include "core/analyses/curve_fit/tasks/least_squares.h"
#include "core/analyses/curve_fit/tasks/long_curves.h"
#include "core/base/text.h"
#include "core/io/images/image_file.h"
#include "core/io/results/result_store.h"
#include "core/tables/table_file.h"

namespace warpfit::curve_fit {
namespace {

/// The keys of a first job for the file: for a rheometer's flow curve, its columns and a model.
Json suggestionFor(const tables::TableFile& file)
{
    for (const tables::DataTable& table : file.tables) {
        const auto first = [&](std::string_view unit, const char* name) -> const tables::DataColumn* {
            if (const auto named = table.named(name); named.size() == 1)
                return named.front();
            const auto found = std::ranges::find_if(table.columns, [&](const tables::DataColumn& column) {
                return unit == "1/s" ? column.unit == unit : tables::conversion(column.unit, unit).has_value();
            });
            return found == table.columns.end() ? nullptr : &*found;
        };
        const tables::DataColumn* rate = first("1/s", "shear rate");
        const tables::DataColumn* viscosity = first("Pa·s", "viscosity");
        if (const tables::DataColumn* stress = first("Pa", "stress"); rate && (viscosity || stress))
            return {{"x", rate->name},
                    {"y", (viscosity ? viscosity : stress)->name},
                    {"model", viscosity ? "power_law" : "herschel_bulkley"}};
        if (const tables::DataColumn* temperature = first("K", "temperature");
            temperature && viscosity && file.tables.size() == 1)
            return {{"x", temperature->name}, {"y", viscosity->name}, {"model", "arrhenius"}};
    }
    return Json::object();
}

void keepPoints(const curves::CurveSet& curves, Result& result, Dispatcher& dispatcher)
{
    if (curves.bytes() <= 1e9)
        curves.store(result);
    else
        dispatcher.progress().warn("The points are left out of result.h5, since they take over 1 GB.");
}

class CurveFitAnalysis final : public Analysis {
public:
    explicit CurveFitAnalysis(CurveFactories::Factory gpuKernels) : m_kernels{cpuCurveKernels, std::move(gpuKernels)} {}

    [[nodiscard]] Identity identity() const override
    {
        return {"curve_fit", "Curve fitting", "analysis: curve_fit\nmodel: exponential\n"};
    }
    [[nodiscard]] const Schema& schema() const override { return fitSchema(); }

    void check(const Settings& settings) const override
    {
        settings.checkPresence();
        checkSteps(settings, fitSpecOf(settings));
    }

    [[nodiscard]] AnalysisOutput run(const Settings& settings, Dispatcher& dispatcher) const override
    {
        const Stopwatch clock;
        dispatcher.progress().announce("Reading");
        FitSpec spec = fitSpecOf(settings);
        const FitInput input = readFitInput(settings, spec, dispatcher.scratchFolder(), dispatcher.stopToken());
        dispatcher.finishReading();
        spec.setUnitOfX(input.xUnit);
        dispatcher.progress().warn(input.warnings);
        dispatcher.progress().warn(modelWarnings(spec, input));
        dispatcher.requireMemory(
            2 * static_cast<double>(input.curves.bytes()) + estimateBytes(spec, input.curves.size()),
            concat("holding ", counted(input.curves.size(), "curve"), spec.predictAt.empty() ? "" : " with bands"));
        const double readSeconds = clock.seconds();

        Estimates estimates = estimate(CurveModel(spec), input, dispatcher);
        for (std::size_t curve = 0; curve < input.hasBadX.size(); ++curve)
            estimates.statuses[curve] = input.hasBadX[curve] ? Status::BadX : estimates.statuses[curve];
        const double computeSeconds = clock.seconds() - readSeconds - dispatcher.record().startupSeconds;
        dispatcher.progress().warn(statusWarnings(settings, spec, input, estimates));
        Json summary = fitSummary(spec, input, estimates);
        AnalysisOutput output{std::move(estimates).result(spec, input), input.curves.size(), readSeconds,
                              computeSeconds};
        summary["status_counts"] = curves::statusCounts(output.result.table);
        output.result.summary = std::move(summary);
        keepPoints(input.curves, output.result, dispatcher);
        return output;
    }

    [[nodiscard]] std::vector<std::string> extraFiles(const Settings& settings) const override
    {
        return settings.has("predict.x") ? std::vector<std::string>{bandsFileName} : std::vector<std::string>();
    }

    [[nodiscard]] Facts headline(const Result& result) const override { return fitHeadline(result); }
    [[nodiscard]] std::vector<Example> examples() const override { return fitExamples(); }
    [[nodiscard]] std::vector<Workload> workloads() const override { return fitWorkloads(m_kernels); }

    [[nodiscard]] std::optional<Inspection> inspect(const std::filesystem::path& path,
                                                    const tables::ReadOptions& options) const override
    {
        if (sniffFormat(path) == FileFormat::Tiff)
            return std::nullopt;
        const bool isArrays = tables::holdsArrays(path);
        const tables::TableFile file = isArrays ? tables::TableFile() : tables::readTables(path, options);
        Inspection inspection{isArrays ? tables::describeArrays(path) : tables::describeTables(file)};
        inspection.facts["suggested"] = suggestionFor(file);
        return inspection;
    }

private:
    [[nodiscard]] Estimates estimate(const CurveModel& model, const curves::CurveInput& input,
                                     Dispatcher& dispatcher) const
    {
        const FitWork work{model, input.curves, m_kernels, dispatcher.stopToken()};
        if (model.spec.isBayes) // the sampling decides the device, not the fits that lead up to it
            static_cast<void>(dispatcher.engineFor(
                ChainStage::planFor(model, work.curves, work.curves.size() * model.spec.sampler.chains)));
        FitStage stage(work, work.curves.size());
        dispatcher.run(stage);
        Fits fits = stage.takeFits();
        refineLongCurves(work, dispatcher, fits);
        return model.spec.isBayes ? bayesEstimates(work, input, fits, dispatcher)
                                  : leastSquaresEstimates(work, input, fits);
    }

    CurveFactories m_kernels;
};

} // namespace

std::unique_ptr<Analysis> makeCurveFitAnalysis(CurveFactories::Factory gpuKernels)
{
    return std::make_unique<CurveFitAnalysis>(std::move(gpuKernels));
}

} // namespace warpfit::curve_fit
