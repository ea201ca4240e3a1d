#include "core/analyses/power/tasks/trial_tasks.h"

#include "core/analyses/power/kernel/trial.h"

#include <array>
#include <bit>

namespace warpfit::power {
namespace {

Method methodFor(const Design& design, const RunOptions& options)
{
    const Model& model = design.model;
    if (options.minExamplePatients > 0)
        return Method::Example;
    if (options.engine != PosteriorEngine::Auto)
        return options.engine == PosteriorEngine::Mcmc ? Method::Sampled : Method::Neural;
    if (model.hasArmPriors)
        return Method::ByArm;
    const bool isClosed = model.isStudent() && (model.effect.isFlat() || !options.summaries);
    return isClosed && !design.rules.isAdaptive() ? Method::Student : Method::General;
}

/// The most patients that an arm can have.
int rowsOf(const TrialCondition& condition, Method method, int arm)
{
    const TrialSchedule& schedule = condition.design.schedule;
    if (condition.given)
        return condition.given->statistics.arms[arm].rows;
    const bool isKnown = schedule.isBlocked && method != Method::Example &&
                         condition.design.rules.adaptation.kind != Adaptation::Kind::ByProbability;
    return isKnown ? static_cast<int>(condition.share(arm) * schedule.patients) + 2 : schedule.patients;
}

int posteriorScratch(const TrialTask& task)
{
    const Model& model = task.design.model;
    if (task.method == Method::ByArm)
        return model.family == Family::Logistic ? levelTablesBefore(model, model.arms) : 0;
    if (task.method == Method::Sampled)
        return (model.effects() + (model.hasArmPriors ? 1 : 0)) * task.drawsPerEffect();
    if (task.method != Method::General && (task.method != Method::Neural || model.isStudent()))
        return 0;
    return model.effects() * Marginal<float>::scratchLength +
           (model.effects() > 1 ? InterceptPriorConvolution<float>::scratchLength : 0);
}

/// Real data fill it from its start, in this order (given_data.cpp).
ScratchLayout scratchFor(const TrialCondition& condition, const TrialTask& task)
{
    const TrialSchedule& schedule = condition.design.schedule;
    const Model& model = condition.design.model;
    const bool isCox = model.family == Family::Cox;
    const bool predicts = condition.design.rules.predicts();
    ScratchLayout layout;
    const int perPatient =
        Enrolment<float>::scratchPerPatient + (model.isSurvival() ? SurvivalOutcomes<float>::scratchPerPatient : 0);
    int next = !schedule.isFixed || (isCox && predicts) ? perPatient * schedule.patients : 0;
    int rows = 0;
    for (int arm = 0; model.keepsCovariates() && arm < model.arms; ++arm) {
        layout.covariates[arm] = next + rows;
        rows += rowsOf(condition, task.method, arm);
    }
    layout.riskSets = next += rows;
    layout.odds = next += isCox ? RiskSets<float>::rowLength(model.arms) * schedule.patients : 0;
    layout.posterior = next +=
        isCox ? schedule.patients : (task.method == Method::Example || task.method == Method::Sampled ? 0 : rows);
    layout.prediction = next += posteriorScratch(task);
    if (predicts && model.family != Family::Linear)
        next += isCox ? CoxPrediction<float>::scratchLength(schedule.patients) : levelTablesBefore(model, 2);
    layout.length = next;
    return layout;
}

/// Of one analysis, on one core.
double posteriorSeconds(const TrialTask& task)
{
    const Model& model = task.design.model;
    const TrialSchedule& schedule = task.design.schedule;
    const double patients = schedule.patients;
    const double perDensity = 2e-8 + (model.keepsCovariates() || model.family == Family::Cox ? 1e-9 * patients : 0);
    const double probabilities = task.record.margins * model.effects();
    const bool isSmall = patients < 30 * model.arms * schedule.looks;
    switch (task.method) {
    case Method::Sampled:
        return 5.0 * task.sampler.chains * (task.sampler.warmup + task.sampler.draws) * (1e-7 + 2 * perDensity);
    case Method::Neural:
    case Method::Example:
        return 2e-7 + (model.family == Family::Linear ? 0 : 5 * perDensity);
    case Method::General:
        return perDensity *
               (isSmall || square(model.effect.scale) * patients < 50 ? 200 * model.effects() : 7 * probabilities);
    case Method::ByArm:
        return probabilities * model.control.count * model.treated.count * (model.hasCovariate ? 12 : 1) *
               (model.family == Family::Linear ? (model.estimatesSigma() ? 4e-7 : 1e-7) : 6e-7 + 3 * perDensity);
    case Method::Student:
        break;
    }
    return 5e-8 * probabilities;
}

/// The same for its predictions and its allocation.
double adaptationSeconds(const Design& design)
{
    const TrialSchedule& schedule = design.schedule;
    if (design.rules.adaptation.kind == Adaptation::Kind::ByProbability)
        return 2e-7 * square(design.model.arms);
    if (!design.rules.predicts() || design.model.family == Family::Linear)
        return 0;
    const bool variesInSize =
        design.model.family == Family::Logistic && (schedule.lossHazard > 0 || !schedule.isBlocked);
    return schedule.patients * (variesInSize ? 4e-7 : 2e-8);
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
    enrolment.enrol({});
    SufficientStatistics<float> statistics = noStatistics<float>(design.model);
    for (Look& look : condition.looks) {
        const LookCounts<float> lookCounts =
            enrolment.lookAt(enrolment.countOutcomes(look.target, statistics), &look == &condition.looks.back());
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
                   .method = methodFor(design, options),
                   .sampler = options.sampler,
                   .record = {design.model.effects(), design.rules.marginCount, options.summaries ? summarised : 0,
                              design.rules.predicts(), !design.schedule.isFixed},
                   .histogram = design.schedule.isFixed ? Histogram() : patientHistogram(design.schedule.patients),
                   .timeUnits = std::ldexp(1.0F, 36 - std::ilogb(static_cast<float>(design.schedule.patients + 1) +
                                                                 design.schedule.followUp)),
                   .keepsRecords = options.keepsRecords,
                   .keepsDraws = options.keepsDraws && options.engine == PosteriorEngine::Mcmc,
                   .minPatients = options.minExamplePatients,
                   .seed = options.seed};
    if (task.method == Method::Example)
        task.exampleLength = options.network ? 1 : inputCount(design.model) + 1;
    if (task.method == Method::ByArm) {
        const std::array priors{design.model.hasControl ? design.model.control : ArmPrior(), design.model.treated};
        task.priorIdentity =
            std::hash<std::string_view>()({reinterpret_cast<const char*>(priors.data()), sizeof priors});
    }
    task.scratch = scratchFor(condition, task);
    if (condition.given) {
        task.isGiven = true;
        task.given = condition.given->statistics;
        task.givenOutlook = condition.given->outlook;
        task.givenCount = static_cast<int>(condition.given->scratch.size());
        task.firstTrial = condition.given->number;
    }
    return task;
}

double secondsFor(const TrialTask& task)
{
    const Model& model = task.design.model;
    const TrialSchedule& schedule = task.design.schedule;
    const double patients = schedule.patients;
    const double drawing =
        (schedule.isFixed ? 0 : 2e-9 * patients) + (model.family == Family::Logistic ? 1e-9 * patients : 0);
    return schedule.looks * (posteriorSeconds(task) + adaptationSeconds(task.design)) + drawing;
}

std::size_t gpuBytesFor(const TrialTask& task)
{
    const std::size_t scratch = task.scratch.length * sizeof(float) + 1;
    const std::size_t sums = task.sumCount() * sizeof(std::int64_t);
    if (task.method == Method::General || task.method == Method::ByArm)
        return scratch + sums + sizeof(PausedTrial<Method::General>);
    return scratch + (task.method == Method::Sampled ? sums + sizeof(PausedTrial<Method::Sampled>) : 0);
}

std::string nameOf(Method method)
{
    constexpr std::array names{"trials with closed-form posteriors",
                               "trials with general posteriors",
                               "trials with priors by arm",
                               "trials by MCMC",
                               "trials by a network",
                               "examples for a network"};
    return names.at(static_cast<int>(method));
}

} // namespace warpfit::power
