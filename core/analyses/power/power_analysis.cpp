#include "core/analyses/power/power_analysis.h"

#include "core/analyses/power/power_schema.h"
#include "core/analyses/power/power_table.h"
#include "core/analyses/power/power_views.h"
#include "core/analyses/power/power_workloads.h"
#include "core/analyses/power/trial_stage.h"
#include "core/base/text.h"

#include <algorithm>

namespace warpfit::power {
namespace {

constexpr const char* continuousJob =
#include "examples/trial_continuous.inc"
    ;
constexpr const char* binaryJob =
#include "examples/trial_binary.inc"
    ;
constexpr const char* starterJob = "analysis: power\n"
                                   "truth:\n  effect: 0.4\n"
                                   "grid:\n  design.n_total: [50, 100, 150, 200, 300, 400]\n";

void warnOfDoubts(const Settings& settings, const std::vector<TrialCondition>& conditions, Progress& progress)
{
    const auto warnOfFirst = [&](const auto& applies, std::string_view problem) {
        if (const auto first = std::ranges::find_if(conditions, applies); first != conditions.end()) {
            const auto others = std::ranges::count_if(conditions, applies) - 1;
            progress.warn(concat("In condition ", first - conditions.begin() + 1,
                                 others > 0 ? concat(" and ", others, " more") : "", ", ", problem));
        }
    };
    warnOfFirst(std::not_fn(&TrialCondition::canBeAnalysed),
                "design.n_total leaves an arm empty or too few patients for the model, so trials decide nothing.");
    warnOfFirst(&TrialCondition::priorDominates,
                "the scale of priors.effect is under a quarter of the effect's standard error, "
                "so the prior all but decides the trial. Is it in the outcome's unit?");
    for (const Setting* setting : settings.schema().settings()) {
        const Node* grid = settings.root().find("grid");
        const Node* given = settings.root().find(setting->key);
        if (grid && given && given->origin.line == 0 && grid->entry(setting->key))
            progress.warn(concat("The grid varies ", setting->key, ", so setting it had no effect. Set grid.",
                                 setting->key, " instead."));
    }
    if (const double trials = settings.number("n_sims"); trials < 10'000) {
        progress.warn(concat("n_sims is ", trials, ", under 10,000, so a power may be off by ",
                             roundedNumber(0.98 / std::sqrt(trials), 2), " through chance alone."));
    }
}

class PowerAnalysis final : public Analysis {
public:
    explicit PowerAnalysis(TrialFactories::Factory gpuKernels) : m_kernels{cpuTrialKernels, std::move(gpuKernels)} {}

    [[nodiscard]] Identity identity() const override { return {"power", "Trial power", starterJob}; }
    [[nodiscard]] const Schema& schema() const override { return powerSchema(); }
    void check(const Settings& settings) const override { static_cast<void>(conditionsOf(settings)); }

    [[nodiscard]] Findings run(const Settings& settings, Dispatcher& dispatcher) const override
    {
        const std::vector<TrialCondition> conditions = conditionsOf(settings);
        warnOfDoubts(settings, conditions, dispatcher.progress());
        std::vector<TrialDesign> designs;
        for (const TrialCondition& condition : conditions) {
            if (condition.canBeAnalysed())
                designs.push_back(condition.design);
        }
        TrialStage stage(std::move(designs), settings.integer("n_sims"), settings.integer("seed"), m_kernels);
        dispatcher.run(stage);

        Findings findings{.result = {.table = powerTable(settings, conditions, stage.tallies())},
                          .items = stage.plan().items,
                          .computeSeconds = dispatcher.record().stageSeconds};
        findings.result.summary = {{"task", settings.text("task")},
                                   {"engine", settings.text("engine")},
                                   {"conditions", conditions.size()},
                                   {"trials_per_s", static_cast<double>(findings.items) / findings.computeSeconds}};
        return findings;
    }

    [[nodiscard]] Facts headline(const Result& result) const override
    {
        Facts facts = powerHeadline(result.table);
        facts.push_back({"Speed", concat(scaledNumber(numberOrNan(result.summary.at("result").at("trials_per_s"))),
                                         " trials/s over ", counted(result.summary.at("items"), "trial"))});
        return facts;
    }

    [[nodiscard]] std::vector<Example> examples() const override
    {
        return {{"trial_continuous", "A trial with a measured outcome",
                 "Power and futility against size, for four effects and an outcome adjusted for baseline.",
                 continuousJob},
                {"trial_binary", "A trial with a yes-or-no outcome",
                 "Power against size by Bayesian logistic regression, with type I error beside it.", binaryJob}};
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
