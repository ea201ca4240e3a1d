#include "core/analyses/power/settings/run_spec.h"

#include "core/analyses/power/settings/power_schema.h"
#include "core/base/text.h"
#include "core/job/settings/common_settings.h"

namespace warpfit::power {

RunSpec runSpecOf(const Settings& settings)
{
    const auto count = [&settings](const char* key) { return static_cast<int>(settings.integer(key)); };
    return {.task = settings.choice<TaskKind>("task"),
            .outcome = settings.choice<OutcomeKind>("model"),
            .options = {.trials = settings.integer("n_sims"),
                        .seed = seedOf(settings),
                        .engine = settings.choice<PosteriorEngine>("engine"),
                        .sampler = {.chains = count("mcmc.chains"),
                                    .warmup = count("mcmc.warmup"),
                                    .draws = count("mcmc.draws")},
                        .mixedPrecision = settings.flag("performance.mixed_precision"),
                        .summaries = settings.flag("summaries"),
                        .keepsRecords = settings.flag("store")},
            .auditTrials = settings.has("audit") ? std::optional(settings.integer("audit.trials")) : std::nullopt,
            .wantsTypeOneError = settings.flag("type_one_error")};
}

std::vector<Warning> unusedKeysOf(const Settings& settings)
{
    std::vector<Warning> warnings = settings.unusedKeys();
    const std::string task = settings.text("task");
    const auto ignore = [&](const char* key, const std::string& cause) {
        if (settings.has(key))
            warnings.push_back({concat("Ignored, because ", cause, ": ", key, "."), {key}});
    };
    if (task == "search" && !settings.has("search.events"))
        ignore("design.n_total", "task is search");
    if (task == "analyse") {
        ignore("decision.stop_accrual.predictive", "task is analyse");
        ignore("design.adapt", "task is analyse");
    }
    const bool mayVary = settings.has("grid") || settings.has("scenarios");
    if (task == "analyse" ? !settings.has("columns.covariate") : !settings.has("truth.covariate") && !mayVary)
        ignore("priors.covariate", "there is no covariate");
    return warnings;
}

Family familyOf(OutcomeKind outcome)
{
    if (outcome == OutcomeKind::Binary)
        return Family::Logistic;
    return outcome == OutcomeKind::Survival ? Family::Exponential : Family::Linear;
}

std::string nameOf(TaskKind task)
{
    return powerSchema().find("task")->choices.at(static_cast<std::size_t>(task));
}

std::string nameOf(PosteriorEngine engine)
{
    return powerSchema().find("engine")->choices.at(static_cast<std::size_t>(engine));
}

} // namespace warpfit::power
