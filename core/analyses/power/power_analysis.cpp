#include "core/analyses/power/power_analysis.h"

#include "core/analyses/power/neural/training.h"
#include "core/analyses/power/output/report.h"
#include "core/analyses/power/output/report_tables.h"
#include "core/analyses/power/power_workloads.h"
#include "core/analyses/power/settings/power_schema.h"
#include "core/analyses/power/settings/scenario_grid.h"
#include "core/analyses/power/tasks/real_data.h"
#include "core/analyses/power/tasks/rescore.h"
#include "core/analyses/power/tasks/simulation.h"
#include "core/base/text.h"

namespace warpfit::power {
namespace {

constexpr const char* continuousJob =
#include "examples/trial_continuous.inc"
    ;
constexpr const char* proportionJob =
#include "examples/trial_proportion.inc"
    ;
constexpr const char* binaryJob =
#include "examples/trial_binary.inc"
    ;
constexpr const char* survivalJob =
#include "examples/trial_survival.inc"
    ;
constexpr const char* searchJob =
#include "examples/trial_search.inc"
    ;
constexpr const char* networkJob =

#include "examples/trial_network.inc"
    ;
constexpr const char* starterJob = "analysis: power\n"
                                   "truth:\n  effect: 0.4\n"
                                   "grid:\n  design.n_total: [50, 100, 150, 200, 300, 400]\n";

class PowerAnalysis final : public Analysis {
public:
    explicit PowerAnalysis(TrialFactories::Factory gpuKernels) : m_kernels{cpuTrialKernels, std::move(gpuKernels)} {}

    [[nodiscard]] Identity identity() const override { return {"power", "Trial power", starterJob}; }
    [[nodiscard]] const Schema& schema() const override { return powerSchema(); }

    void followOverride(Node& job, const std::string& key) const override { overrideVariations(job, key); }

    void check(const Settings& settings) const override
    {
        const std::string task = settings.text("task");
        if (task == "analyse")
            checkRealData(settings);
        else if (task == "train")
            checkTraining(settings);
        else if (task != "rescore")
            checkSimulation(settings);
        else if (!settings.has("input") || settings.files("input").size() != 1)
            settings.fail("input", "must name the one result.h5 to rescore, from a run with store: true.");
    }

    [[nodiscard]] AnalysisOutput run(const Settings& settings, Dispatcher& dispatcher) const override
    {
        TrialRunner runner(dispatcher, m_kernels);
        if (settings.text("task") == "rescore")
            return runRescore(settings, runner);
        dispatcher.progress().warn(settings.unusedKeys());
        if (settings.text("task") == "train")
            return runTraining(settings, runner);
        return settings.text("task") == "analyse" ? analyseRealData(settings, runner) : runSimulation(settings, runner);
    }

    [[nodiscard]] std::vector<std::string> extraFiles(const Settings& settings) const override
    {
        if (settings.text("task") == "analyse")
            return {"report.html"};
        return {"report.html", settings.text("task") == "train" ? networkFileName : "looks.csv"};
    }

    [[nodiscard]] Facts headline(const Result& result) const override
    {
        Facts facts = powerHeadline(result);
        if (const Json& own = result.summary.at("result"); own.at("task") != "analyse")
            facts.push_back({"Speed", concat(scaledNumber(numberOrNan(own.at("trials_per_s"))), " trials/s over ",
                                             counted(result.summary.at("items"), "trial"))});
        return facts;
    }

    [[nodiscard]] std::string report(const Result& result) const override { return powerReport(result); }

    [[nodiscard]] std::vector<Example> examples() const override
    {
        return {{"trial_continuous", "A trial with a measured outcome",
                 "Power and futility against size, for four effects and an outcome adjusted for baseline.",
                 continuousJob},
                {"trial_proportion", "A three-arm trial of a proportion",
                 "Assurance for two doses whose effects are uncertain, with an interim look.", proportionJob},
                {"trial_binary", "A trial with a yes-or-no outcome",
                 "Power against size by Bayesian logistic regression, with type I error beside it.", binaryJob},
                {"trial_survival", "A survival trial with interim looks",
                 "Three event-driven looks with O'Brien-Fleming spending, futility and dropout.", survivalJob},
                {"trial_search", "The size of a sequential trial",
                 "Calibrates a threshold to 2.5% type I error, and finds the size for 90% power.", searchJob},
                {"trial_network", "A network for trials' posteriors",
                 "Trains and calibrates an amortized posterior, and audits it against MCMC.", networkJob}};
    }

    [[nodiscard]] std::vector<Workload> workloads() const override { return powerWorkloads(m_kernels); }

    [[nodiscard]] std::optional<Inspection> inspect(const std::filesystem::path& /*file*/,
                                                    const tables::ReadOptions& /*options*/) const override
    {
        return std::nullopt;
    }

private:
    TrialFactories m_kernels;
};

} // namespace

std::unique_ptr<Analysis> makePowerAnalysis(TrialFactories::Factory gpuKernels)
{
    return std::make_unique<PowerAnalysis>(std::move(gpuKernels));
}

} // namespace warpfit::power
