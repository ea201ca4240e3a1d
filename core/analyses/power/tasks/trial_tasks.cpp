#include "core/analyses/power/tasks/trial_tasks.h"

#include "core/analyses/power/kernel/trial.h"

#include <array>
#include <bit>

namespace warpfit::power {
namespace {

Method methodFor(const Model& model, const RunOptions& options)
{
    if (options.minExamplePatients > 0)
        return Method::Example;
    if (options.engine != PosteriorEngine::Auto)
        return options.engine == PosteriorEngine::Mcmc ? Method::Sampled : Method::Neural;
    return model.isStudent() && (model.effect.isFlat() || !options.summaries) ? Method::Student : Method::General;
}

ScratchLayout scratchFor(const TrialCondition& condition, const TrialTask& task)
{
    const TrialSchedule& schedule = condition.design.schedule;
    const Model& model = condition.design.model;
    ScratchLayout layout;
    int next = schedule.isFixed ? 0 : Enrolment<float>::scratchPerPatient * schedule.patients;
    int rows = 0;
    for (int arm = 0; model.keepsCovariates() && arm < model.arms; ++arm) {
        layout.covariates[arm] = next + rows;
        if (condition.given)
            rows += condition.given->statistics.arms[arm].rows;
        else
            rows += schedule.isBlocked && task.method != Method::Example
                        ? static_cast<int>(condition.share(arm) * schedule.patients) + 2
                        : schedule.patients;
    }
    layout.odds = next += rows;
    layout.posterior = next += task.method == Method::General ? rows : 0;
    if (task.method == Method::General || task.method == Method::Sampled)
        next +=
            model.effects() * (task.method == Method::General ? Marginal<float>::scratchLength : task.drawsPerEffect());
    if (task.method == Method::General && model.effects() > 1)
        next += InterceptPriorConvolution<float>::scratchLength;
    layout.length = next;
    return layout;
}

Histogram patientHistogram(int patients)
{
    const int shift = std::bit_width(static_cast<unsigned>(patients / Histogram::maxBins));
    const int bins = (patients >> shift) + 1;
    return {Histogram::Of::Patients, bins, patients + 1 - (bins << shift), shift};
}

} // namespace

void planSchedule(TrialCondition& condition)
{
    const Design& design = condition.design;
    if (!design.schedule.isFixed || condition.given)
        return;
    std::vector<float> scratch(static_cast<std::size_t>(Enrolment<float>::scratchPerPatient) *
                               design.schedule.patients);
    Enrolment<float> enrolment(design, {scratch.data()});
    enrolment.enrol({}, {});
    SufficientStatistics<float> statistics = noStatistics<float>(design.model);
    for (Look& look : condition.looks) {
        const LookCounts<float> lookCounts =
            enrolment.lookAt(look.target, &look == &condition.looks.back(), statistics);
        look.takesPlace = lookCounts.takesPlace;
        look.enrolled = lookCounts.enrolled;
        look.time = lookCounts.time;
        for (int arm = 0; arm < design.model.arms; ++arm)
            look.patients[arm] = statistics.arms[arm].patients;
    }
}

TrialTask taskFor(const TrialCondition& condition, const RunOptions& options)
{
    const Design& design = condition.design;
    const int summarised = condition.given ? design.model.effects() : 1;
    TrialTask task{.design = design,
                   .method = methodFor(design.model, options),
                   .sampler = options.sampler,
                   .record = {design.model.effects(), design.rules.marginCount, options.summaries ? summarised : 0},
                   .histogram = design.schedule.isFixed ? Histogram() : patientHistogram(design.schedule.patients),
                   .timeUnits = std::ldexp(1.0F, 36 - std::ilogb(static_cast<float>(design.schedule.patients + 1) +
                                                                 design.schedule.followUp)),
                   .keepsRecords = options.keepsRecords,
                   .keepsDraws = options.keepsDraws && options.engine == PosteriorEngine::Mcmc,
                   .minPatients = options.minExamplePatients,
                   .seed = options.seed};
    if (task.method == Method::Example)
        task.exampleLength = options.network ? 1 : inputCount(design.model) + 1;
    task.scratch = scratchFor(condition, task);
    if (condition.given) {
        task.isGiven = true;
        task.given = condition.given->statistics;
        task.firstTrial = condition.given->number;
    }
    return task;
}

double secondsFor(const TrialTask& task)
{
    const Model& model = task.design.model;
    const TrialSchedule& schedule = task.design.schedule;
    const double patients = schedule.patients;
    const double perDensity = 2e-8 + (model.keepsCovariates() ? 1e-9 * patients : 0);
    double posterior = 5e-8 * task.record.margins * model.effects();
    if (task.method == Method::Sampled) {
        posterior = 5.0 * task.sampler.chains * (task.sampler.warmup + task.sampler.draws) * (1e-7 + 2 * perDensity);
    } else if (task.method == Method::Neural || task.method == Method::Example) {
        posterior = 2e-7 + (model.family == Family::Linear ? 0 : 5 * perDensity);
    } else if (task.method == Method::General) {
        const bool needsGrid =
            patients < 30 * model.arms * schedule.looks || model.effect.scale * model.effect.scale * patients < 50;
        posterior = perDensity * model.effects() * (needsGrid ? 200 : 7 * task.record.margins);
    }
    const double drawing =
        (schedule.isFixed ? 0 : 2e-9 * patients) + (model.family == Family::Logistic ? 1e-9 * patients : 0);
    return schedule.looks * posterior + drawing;
}

std::size_t gpuBytesFor(const TrialTask& task)
{
    const std::size_t scratch = task.scratch.length * sizeof(float) + 1;
    const std::size_t sums = task.sumCount() * sizeof(std::int64_t);
    if (task.method == Method::General)
        return scratch + sums + sizeof(PausedTrial<Method::General>);
    return scratch + (task.method == Method::Sampled ? sums + sizeof(PausedTrial<Method::Sampled>) : 0);
}

std::string nameOf(Method method)
{
    constexpr std::array names{"trials with closed-form posteriors", "trials with general posteriors", "trials by MCMC",
                               "trials by a network", "examples for a network"};
    return names.at(static_cast<int>(method));
}

} // namespace warpfit::power
