#include "core/analyses/power/power_analysis.h"

#include "core/analyses/power/neural/training.h"
#include "core/analyses/power/output/headline.h"
#include "core/analyses/power/output/report.h"
#include "core/analyses/power/output/report_tables.h"
#include "core/analyses/power/power_workloads.h"
#include "core/analyses/power/real_data/real_data.h"
#include "core/analyses/power/settings/power_schema.h"
#include "core/analyses/power/settings/scenario_grid.h"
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
constexpr const char* nonInferiorityJob =
#include "examples/trial_noninferiority.inc"
    ;
constexpr const char* borrowingJob =
#include "examples/trial_borrowing.inc"
    ;
constexpr const char* delayedEffectJob =
#include "examples/trial_delayed_effect.inc"
    ;
constexpr const char* predictiveJob =
#include "examples/trial_predictive.inc"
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

    [[nodiscard]] std::unique_ptr<const Task> parse(const Settings& settings) const override
    {
        switch (runSpecOf(settings).task) {
        case TaskKind::Analyse:
            return std::make_unique<RealDataTask>(RealDataSpec(settings), m_kernels);
        case TaskKind::Rescore:
            return std::make_unique<RescoreTask>(RescoreSpec(settings), m_kernels);
        case TaskKind::Train:
            return std::make_unique<TrainingTask>(trainingSpecOf(settings), m_kernels);
        case TaskKind::Simulate:
        case TaskKind::Search:
        case TaskKind::Calibrate:
            break;
        }
        return std::make_unique<SimulationTask>(simulationSpecOf(settings), m_kernels);
    }

    /// A rescore says which keys it ignores once it has read the stored job.
    [[nodiscard]] std::vector<Warning> unusedKeys(const Settings& settings) const override
    {
        return runSpecOf(settings).task == TaskKind::Rescore ? std::vector<Warning>() : unusedKeysOf(settings);
    }

    [[nodiscard]] std::vector<std::string> companionFiles() const override
    {
        return {reportFileName, looksFileName, armsFileName, stressFileName};
    }

    [[nodiscard]] Facts headline(const Result& result) const override
    {
        Facts facts = powerHeadline(result);
        if (const Json& own = result.summary.at("result"); taskOf(result) != TaskKind::Analyse)
            facts.push_back({"Speed", concat(scaledNumber(numberOrNan(own.at("trials_per_s"))), " trials/s over ",
                                             counted(result.summary.at("items"), "trial"))});
        return facts;
    }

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
                {"trial_noninferiority", "A non-inferiority trial",
                 "The size that shows a cure rate to be within 10 points of the standard's.", nonInferiorityJob},
                {"trial_borrowing", "A trial that borrows controls",
                 "A robust prior from earlier trials, and its type I error if they mislead.", borrowingJob},
                {"trial_delayed_effect", "A survival trial with a delayed effect",
                 "The events that a Cox analysis needs when the benefit starts after three months.", delayedEffectJob},
                {"trial_predictive", "Stopping by predictive probability",
                 "Ends enrolment when success is likely, and the trial when it is not.", predictiveJob},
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
