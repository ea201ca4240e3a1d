#include "core/analyses/power/settings/power_schema.h"

#include "core/analyses/power/settings/design/model_settings.h"
#include "core/analyses/power/settings/design/truth_settings.h"
#include "core/analyses/power/settings/power_shapes.h"
#include "core/job/settings/common_settings.h"
#include "core/job/settings/read_settings.h"

namespace warpfit::power {
namespace {

using enum SettingType;

const Condition linear{"model", {"continuous", "proportion"}};
const Condition binary{"model", {"binary"}};
const Condition survival{"model", {"survival"}};
const Condition notSurvival{"model", {"continuous", "proportion", "binary"}};
const Condition simulating{"task", {"simulate", "search", "calibrate"}};
const Condition computing{"task", {"simulate", "search", "calibrate", "analyse"}};
const Condition modelling{"task", {"simulate", "search", "calibrate", "analyse", "train"}};
const Condition deciding{"task", {"simulate", "search", "calibrate", "analyse", "rescore"}};
const Condition trainingOnly{"task", {"train"}};
const Condition searching{"task", {"search"}};
const Range patientRange{2, 1e6};
constexpr const char* trueValue = "a number, a design prior or pilot";
constexpr const char* trueEffect = "a number, a design prior or pilot; or a list, one for each treated arm";
constexpr const char* armPriorForms = "beta(a, b) or normal(mean, sd), or a list of up to 4 {weight, prior}";
constexpr const char* thresholdForms = "a number above 0 and below 1, a list by look, or a boundary";

Section usedOnlyWhen(const Condition& when, Section section)
{
    for (Setting& setting : section.settings) {
        if (setting.usedWhen.key.empty())
            setting.usedWhen = when;
    }
    return section;
}

/// Says in the form what applies with no value, which depends on the outcome.
auto byOutcome(const char* ifLinear, const char* ifBinary, const char* ifSurvival)
{
    return [=](const Node& job) -> std::string {
        const std::string model = job.find("model") ? job.find("model")->text : "";
        return model == "binary" ? ifBinary : (model == "survival" ? ifSurvival : ifLinear);
    };
}

/// In the form these keys share a row, and a value for one removes the others.
void makeRivals(Section& section, const std::vector<std::string>& keys)
{
    for (Setting& setting : section.settings) {
        if (std::ranges::count(keys, setting.key) == 0)
            continue;
        setting.rivalOf = keys.front();
        setting.companions = [keys, own = setting.key](const Node& job, const Node& /*value*/) {
            Edits edits;
            for (const std::string& key : keys) {
                if (key != own && job.find(key))
                    edits.emplace_back(key, std::nullopt);
            }
            return edits;
        };
    }
}

Section questionSection()
{
    return {"Question",
            {{.key = "task",
              .label = "Task",
              .type = Choice,
              .defaultValue = "simulate",
              .choices = {"simulate", "search", "calibrate", "analyse", "rescore", "train"},
              .help = "simulate gives the power of a design, search its size and calibrate its threshold. analyse "
                      "gives the posteriors of real data. rescore decides stored trials by other rules. train makes a "
                      "network for the neural engine."},
             {.key = "model",
              .label = "Outcome",
              .type = Choice,
              .defaultValue = "continuous",
              .choices = {"continuous", "proportion", "binary", "survival"},
              .usedWhen = modelling,
              .help = "The effect is a difference of means, a difference of mean logits, a log odds ratio or a log "
                      "hazard ratio."},
             {.key = "baseline",
              .label = "Baseline hazard",
              .type = Choice,
              .whenUnset = "cox; with priors.intercept, constant",
              .choices = {"cox", "constant"},
              .appliesWhen = survival,
              .usedWhen = computing,
              .unsetIn = [](const Node& job) { return job.find("priors.intercept") ? "constant" : "cox"; },
              .help = "cox leaves the hazard's shape free. constant takes survival as exponential, and is wrong where "
                      "it is not."},
             {.key = "search.power",
              .label = "Power wanted",
              .defaultValue = "0.8",
              .range = Range::strictlyBetween(0, 1),
              .usedWhen = searching,
              .help = "The size found is the smallest that reaches this."},
             {.key = "search.n_total",
              .label = "Patients, from and to",
              .type = NumberList,
              .whenUnset = "[20, 2000]",
              .range = patientRange,
              .length = 2,
              .whole = true,
              .usedWhen = searching,
              .help = "The sizes to search."},
             {.key = "search.events",
              .label = "or events, from and to",
              .type = NumberList,
              .range = {1, 1e6},
              .length = 2,
              .whole = true,
              .appliesWhen = survival,
              .usedWhen = searching,
              .help = "Finds the last look's events for a given design.n_total. Earlier design.looks.events keep their "
                      "proportion."},
             {.key = "search.step",
              .label = "in steps of",
              .type = Integer,
              .defaultValue = "1",
              .range = {1, 1e6},
              .usedWhen = searching,
              .help = "Only the lowest size plus a multiple of this is tried."},
             {.key = "search.alpha",
              .label = "Type I error",
              .whenUnset = "keep the threshold",
              .range = Range::strictlyBetween(0, 1),
              .usedWhen = searching,
              .help = "At each size, first scales the efficacy thresholds to hold this type I error."},
             {.key = "calibrate.alpha",
              .label = "Type I error",
              .defaultValue = "0.025",
              .range = Range::strictlyBetween(0, 1),
              .usedWhen = {"task", {"calibrate"}},
              .help = "The efficacy thresholds are scaled until this share of trials show efficacy under the job's "
                      "truth, futility ignored."},
             {.key = "look",
              .label = "Look",
              .type = Integer,
              .whenUnset = "the only one",
              .range = {1, maxLooks},
              .usedWhen = {"task", {"analyse"}},
              .help = "The look of the plan, from 1, whose thresholds give the verdict."}}};
}

Section networkSection()
{
    return usedOnlyWhen(trainingOnly,
                        {"Network",
                         {{.key = "neural.n_total",
                           .label = "Patients, from and to",
                           .type = NumberList,
                           .defaultValue = "[20, 1000]",
                           .range = {4, 1e6},
                           .length = 2,
                           .whole = true,
                           .help = "The sizes, at any look, that the network will answer for."},
                          {.key = "neural.sigma",
                           .label = "Residual SD, from and to",
                           .type = NumberList,
                           .defaultValue = "[0.5, 2]",
                           .range = {1e-9, 1e9},
                           .length = 2,
                           .help = "Those that it will answer for, with a continuous outcome or a proportion."},
                          {.key = "neural.steps",
                           .label = "Training steps",
                           .type = Integer,
                           .defaultValue = "12000",
                           .range = {1, 1e6},
                           .help = "Each learns from 1,024 trials."}}});
}

Section trialSection()
{
    return usedOnlyWhen(
        computing,
        {"Trial",
         {{.key = "design.n_total",
           .label = "Patients",
           .type = Integer,
           .range = patientRange,
           .help = "In all arms together. The grid may give it instead, and a search for it needs none."},
          {.key = "design.allocation",
           .label = "Allocation",
           .type = NumberList,
           .defaultValue = "[1, 1]",
           .range = {.low = 0, .high = 1e6, .lowIsOpen = true},
           .help = "The weights of 2 to 6 arms, the control's first; or [1], for a single binary arm."},
          {.key = "design.randomization",
           .label = "Randomization",
           .type = Choice,
           .defaultValue = "blocked",
           .choices = {"blocked", "simple"},
           .advanced = true,
           .help = "blocked gives each patient to the arm that is furthest behind its share; simple draws each "
                   "patient's arm independently."},
          {.key = "grid",
           .label = "Grid",
           .type = Mapping,
           .whenUnset = "one condition",
           .dottedKeys = true,
           .usedWhen = simulating,
           .help = "Dotted keys of design, truth, priors and decision, each with a list of values. Every combination "
                   "is a condition; the last key varies fastest."},
          {.key = "scenarios",
           .label = "Scenarios",
           .type = List,
           .whenUnset = "none",
           .advanced = true,
           .usedWhen = simulating,
           .help = "Mappings of such keys to values, which vary together. Each is crossed with the grid."}}});
}

Section truthSection()
{
    Section section{
        "Truth",
        {{.key = "truth.effect",
          .label = "Effect",
          .type = Value,
          .takes = trueEffect,
          .help = "Treated less control, on the model's scale. A design prior, such as normal(0.3, 0.2), is drawn once "
                  "for each trial, and makes the power an assurance."},
         {.key = "truth.odds_ratio",
          .label = "Odds ratio",
          .type = Value,
          .takes = trueEffect,
          .appliesWhen = binary,
          .help = "In place of truth.effect, which is its logarithm."},
         {.key = "truth.treated_rate",
          .label = "Treated rate",
          .type = Value,
          .takes = trueEffect,
          .appliesWhen = binary,
          .help = "In place of truth.effect: the chance of the outcome for a treated patient whose covariate is 0."},
         {.key = "truth.rate",
          .label = "Single arm's rate",
          .type = Value,
          .takes = trueValue,
          .appliesWhen = binary,
          .help = "With design.allocation: [1], the chance of the outcome for a patient whose covariate is 0."},
         {.key = "truth.hazard_ratio",
          .label = "Hazard ratio",
          .type = Value,
          .takes = trueEffect,
          .appliesWhen = survival,
          .help = "In place of truth.effect, which is its logarithm."},
         {.key = "truth.treated_median",
          .label = "Treated median",
          .type = Value,
          .takes = trueEffect,
          .appliesWhen = survival,
          .help = "In place of truth.effect: the median survival time under treatment."},
         {.key = "truth.sigma",
          .label = "Residual SD",
          .type = Value,
          .takes = trueValue,
          .defaultValue = "1",
          .appliesWhen = linear,
          .help = "The standard deviation of the outcome, or of its logit, given the arm and the covariate."},
         {.key = "truth.control_rate",
          .label = "Control rate",
          .type = Value,
          .takes = trueValue,
          .appliesWhen = binary,
          .help = "The chance of the outcome for a control whose covariate is 0. Give this or truth.intercept."},
         {.key = "truth.control_median",
          .label = "Control median",
          .type = Value,
          .takes = trueValue,
          .appliesWhen = survival,
          .help = "The controls' median survival time. Give this or truth.intercept."},
         {.key = "truth.shape",
          .label = "Weibull shape",
          .whenUnset = "1, exponential",
          .range = {0.05, 20},
          .appliesWhen = survival,
          .help = "Of the controls' survival. Above 1 the hazard rises with time, and below 1 it falls."},
         {.key = "truth.cured",
          .label = "Cured controls",
          .whenUnset = "0",
          .range = {.low = 0, .high = 1, .highIsOpen = true},
          .advanced = true,
          .appliesWhen = survival,
          .help = "The share of controls who never have the event. The median is that of the others."},
         {.key = "truth.periods.from",
          .label = "Periods from",
          .type = NumberList,
          .range = {0, 1e12},
          .appliesWhen = survival,
          .help = "The times since entry at which the hazards change, starting with 0. Up to 12."},
         {.key = "truth.periods.hazard_ratio",
          .label = "Periods' hazard ratios",
          .type = NumberList,
          .range = {1e-6, 1e6},
          .appliesWhen = survival,
          .help = "One for each period, in place of truth.hazard_ratio. [1, 0.6] is a delayed effect."},
         {.key = "truth.periods.control_hazard",
          .label = "Periods' control hazards",
          .type = NumberList,
          .range = {0, 1e12},
          .advanced = true,
          .appliesWhen = survival,
          .help = "One for each period, in place of truth.control_median and truth.shape."},
         {.key = "truth.covariate",
          .label = "Covariate",
          .type = Value,
          .takes = trueValue,
          .unit = "per SD",
          .whenUnset = "no covariate",
          .appliesWhen = notSurvival,
          .usedWhen = {"task", {"simulate", "search", "calibrate", "train"}},
          .help = "The coefficient of a standard normal baseline value that the analysis adjusts for. 0 fits a useless "
                  "one."},
         {.key = "truth.intercept",
          .label = "Intercept",
          .type = Value,
          .takes = trueValue,
          .whenUnset = "0",
          .advanced = true,
          .help = "The mean, log odds or log hazard of a control whose covariate is 0."}}};
    for (Setting& setting : section.settings) {
        if (setting.type == Value)
            setting.shape = setting.takes == trueEffect ? effectShape() : truthShape();
    }
    for (const std::span<const TruthForm> forms :
         {std::span<const TruthForm>(effectForms), std::span<const TruthForm>(interceptForms)}) {
        std::vector<std::string> keys(forms.size());
        std::ranges::transform(forms, keys.begin(), &TruthForm::key);
        makeRivals(section, keys);
    }
    return usedOnlyWhen(simulating, std::move(section));
}

Section scheduleSection()
{
    const Range time{0, 1e12};
    const Range rate{1e-12, 1e12};
    Section section{
        "Looks and timing",
        {{.key = "design.looks.fractions",
          .label = "Looks at fractions",
          .type = NumberList,
          .whenUnset = "one, at the end",
          .range = {.low = 0, .high = 1, .lowIsOpen = true},
          .help = "Of design.n_total, rounded half up, whose outcomes are in. Up to 50 looks, the final one included, "
                  "so the last is 1."},
         {.key = "design.looks.patients",
          .label = "Looks at patients",
          .type = NumberList,
          .range = {1, 1e6},
          .whole = true,
          .help = "The outcomes that are in at each look. The last is design.n_total."},
         {.key = "design.looks.events",
          .label = "Looks at events",
          .type = NumberList,
          .range = {1, 1e6},
          .whole = true,
          .appliesWhen = survival,
          .help = "The events at each look. If the trial ends first, its analysis at the end is the final one."},
         {.key = "design.looks.times",
          .label = "Looks at times",
          .type = NumberList,
          .range = rate,
          .help = "From the start of accrual. No look is later than the trial's end."},
         {.key = "design.accrual.rate",
          .label = "Accrual rate",
          .type = Value,
          .takes = "a number above 0, or a list with one for each period",
          .whenUnset = "no times",
          .shape = shapes::words().collapsing(),
          .help = "Patients in each unit of time. All times and hazards are in that unit, whichever it is."},
         {.key = "design.accrual.from",
          .label = "Accrual rates from",
          .type = NumberList,
          .range = time,
          .advanced = true,
          .help = "When each of several rates starts, the first at 0. Up to 12."},
         {.key = "design.accrual.pattern",
          .label = "Accrual pattern",
          .type = Choice,
          .defaultValue = "uniform",
          .choices = {"uniform", "poisson", "ramp"},
          .advanced = true,
          .help = "Evenly spaced; with exponential gaps; or at a rate that rises from 0 to twice design.accrual.rate."},
         {.key = "design.follow_up",
          .label = "Follow-up",
          .whenUnset = "0",
          .range = time,
          .help = "The time from entry to outcome. A trial ends this long after its last entry, and a survival trial "
                  "follows everyone until then."},
         {.key = "design.dropout.proportion",
          .label = "Dropout",
          .whenUnset = "none",
          .range = {.low = 0, .high = 1, .highIsOpen = true},
          .help = "The share that is lost by design.dropout.by, at a constant hazard. They are not replaced."},
         {.key = "design.dropout.by",
          .label = "Dropout by",
          .whenUnset = "the follow-up; survival needs one",
          .range = rate,
          .unsetIn = byOutcome("the follow-up", "the follow-up", "needed with dropout"),
          .help = "From entry, by which that share is lost."},
         {.key = "design.dropout.hazard",
          .label = "Dropout hazard",
          .range = time,
          .advanced = true,
          .help = "The same for each unit of time."}}};
    makeRivals(section,
               {"design.looks.fractions", "design.looks.patients", "design.looks.events", "design.looks.times"});
    makeRivals(section, {"design.dropout.proportion", "design.dropout.hazard"});
    return usedOnlyWhen(computing, std::move(section));
}

Section adaptationSection()
{
    Section section{"Adaptive arms",
                    {{.key = "design.adapt.keep_best",
                      .label = "Keep the best",
                      .type = Integer,
                      .range = {1, maxEffects},
                      .help = "So many treated arms go on, ranked by the first efficacy criterion's probability."},
                     {.key = "design.adapt.at_look",
                      .label = "Kept at look",
                      .type = Integer,
                      .whenUnset = "1",
                      .range = {1, maxLooks},
                      .help = "The interim look, from 1, at which they are chosen."},
                     {.key = "design.adapt.drop",
                      .label = "Drop arms that are",
                      .type = Choice,
                      .choices = {"futile"},
                      .help = "At each look, drops the arms for which futility holds. Their later places stay empty."},
                     {.key = "design.adapt.allocation",
                      .label = "Allocate by",
                      .type = Choice,
                      .choices = {"probability"},
                      .help = "After each look, the treated arms share their patients by their chances of being best."},
                     {.key = "design.adapt.min_share",
                      .label = "Least share",
                      .whenUnset = "0",
                      .range = {0, 1},
                      .help = "The share of all later patients that each treated arm gets in any case."}}};
    for (Setting& setting : section.settings) {
        setting.advanced = true;
        setting.appliesWhen = notSurvival;
    }
    makeRivals(section, {"design.adapt.keep_best", "design.adapt.drop", "design.adapt.allocation"});
    return usedOnlyWhen(computing, std::move(section));
}

/// The keys of one criterion of a rule, but for its probability.
void addCriterion(Section& section, const std::string& rule, const std::string& name, const char* help)
{
    section.settings.insert(
        section.settings.end(),
        {{.key = rule + ".margin", .label = name + " margin", .whenUnset = "0", .help = help},
         {.key = rule + ".ratio",
          .label = name + " ratio",
          .range = Range::above(0),
          .appliesWhen = {"model", {"binary", "survival"}},
          .help = "The margin as an odds ratio or a hazard ratio."},
         {.key = rule + ".difference",
          .label = name + " difference",
          .range = Range::strictlyBetween(-1, 1),
          .appliesWhen = binary,
          .help = "The margin as the treated rate less the control's, at the mean covariate."},
         {.key = rule + ".rate",
          .label = name + " rate",
          .range = Range::strictlyBetween(0, 1),
          .advanced = true,
          .appliesWhen = binary,
          .help = "The rate that a single arm is compared with."},
         {.key = rule + ".direction",
          .label = name + ": better is",
          .type = Choice,
          .whenUnset = "decision.direction",
          .choices = {"higher", "lower"},
          .advanced = true,
          .unsetIn = [](const Node& /*job*/) { return "As above"; },
          .help = "This criterion's own direction. Two opposite ones make a rule of equivalence."}});
    makeRivals(section, {rule + ".margin", rule + ".ratio", rule + ".difference", rule + ".rate"});
}

Section decisionSection()
{
    constexpr const char* predictiveForms = "a number above 0 and below 1, or a list by look";
    Section section{"Decision",
                    {{.key = "decision.direction",
                      .label = "Better is",
                      .type = Choice,
                      .whenUnset = "higher; survival: lower",
                      .choices = {"higher", "lower"},
                      .unsetIn = byOutcome("higher", "higher", "lower"),
                      .help = "lower swaps above and below in both rules. Margins keep their sign."}}};
    addCriterion(section, "decision.efficacy", "Efficacy",
                 "Efficacy needs the effect to be above this. decision.efficacy may be a list of up to 4 criteria, "
                 "which must all hold.");
    section.settings.push_back({.key = "decision.efficacy.probability",
                                .label = "Efficacy probability",
                                .type = Value,
                                .takes = thresholdForms,
                                .defaultValue = "0.975",
                                .shape = thresholdShape(),
                                .help = "The posterior probability that efficacy needs: 0.975, [0.999, 0.98], [null, "
                                        "0.975] or {type: obf, alpha: 0.025}."});
    addCriterion(section, "decision.futility", "Futility",
                 "Futility needs the effect to be below this. decision.futility may be a list too. Efficacy wins if "
                 "both rules hold.");
    section.settings.insert(
        section.settings.end(),
        {{.key = "decision.futility.probability",
          .label = "Futility probability",
          .type = Value,
          .takes = thresholdForms,
          .whenUnset = "no futility rule",
          .shape = thresholdShape(),
          .help = "The posterior probability that futility needs."},
         {.key = "decision.futility.predictive",
          .label = "Predictive futility",
          .type = Value,
          .takes = predictiveForms,
          .shape = byLookShape(),
          .help = "A trial is futile when its predictive probability of efficacy at the last look is below this."},
         {.key = "decision.stop_accrual.predictive",
          .label = "Stop accrual above",
          .type = Value,
          .takes = predictiveForms,
          .whenUnset = "never",
          .advanced = true,
          .shape = byLookShape(),
          .help =
              "Enrolment ends when the predictive probability of efficacy with the patients already in is above this."},
         {.key = "decision.success",
          .label = "Effective arms needed",
          .type = Choice,
          .defaultValue = "any",
          .choices = {"any", "all"},
          .advanced = true,
          .help = "With any, futility needs all treated arms to be futile; with all, one."}});
    makeRivals(section, {"decision.futility.probability", "decision.futility.predictive"});
    return section;
}

Section labelSection()
{
    return {"Report",
            {{.key = "labels.title", .label = "Title", .type = Text, .advanced = true, .help = "Of the report."},
             {.key = "labels.endpoint",
              .label = "Endpoint",
              .type = Text,
              .advanced = true,
              .help = "The outcome's name, such as overall survival."},
             {.key = "labels.arms",
              .label = "Arms",
              .type = List,
              .advanced = true,
              .usedWhen = {"task", {"simulate", "search", "calibrate", "rescore"}},
              .shape = shapes::rows(shapes::text()),
              .help = "A name for each arm, the control's first."},
             {.key = "labels.time_unit",
              .label = "Unit of time",
              .type = Text,
              .advanced = true,
              .help = "Such as months."}}};
}

Section priorSection()
{
    return usedOnlyWhen(
        modelling,
        {"Priors",
         {{.key = "priors.effect",
           .label = "Effect",
           .type = Text,
           .whenUnset = "flat; binary: priors by arm; survival: normal(0, 2)",
           .shape = shapes::distribution(priorFormsFor("effect")),
           .unsetIn = byOutcome("flat", "by arm", "normal(0, 2)"),
           .help = "normal(mean, sd), student_t(df, location, scale), cauchy(location, scale) or, for a "
                   "continuous outcome or a proportion, flat. Each treated arm has its own."},
          {.key = "priors.control",
           .label = "Control arm",
           .type = Value,
           .takes = armPriorForms,
           .whenUnset = "flat; binary: beta(1, 1)",
           .appliesWhen = notSurvival,
           .shape = armPriorShape(),
           .unsetIn = byOutcome("flat", "beta(1, 1)", ""),
           .help = "On its rate or its mean, at the mean covariate. It is how a trial borrows from earlier ones."},
          {.key = "priors.treated",
           .label = "Treated arms",
           .type = Value,
           .takes = armPriorForms,
           .whenUnset = "flat; binary: beta(1, 1)",
           .advanced = true,
           .appliesWhen = notSurvival,
           .shape = armPriorShape(),
           .unsetIn = byOutcome("flat", "beta(1, 1)", ""),
           .help = "The same for each treated arm."},
          {.key = "priors.intercept",
           .label = "Intercept",
           .type = Text,
           .whenUnset = "flat; binary and survival: normal(0, 5)",
           .advanced = true,
           .shape = shapes::distribution(priorFormsFor("intercept")),
           .unsetIn = byOutcome("flat", "normal(0, 5)", "normal(0, 5)"),
           .help = "On the mean of the linear predictor over the analysed patients."},
          {.key = "priors.covariate",
           .label = "Covariate",
           .type = Text,
           .whenUnset = "flat; binary and survival: student_t(3, 0, 1) per SD",
           .advanced = true,
           .shape = shapes::distribution(priorFormsFor("covariate")),
           .unsetIn = byOutcome("flat", "t(3, 0, 1) per SD", "t(3, 0, 1) per SD"),
           .help = "On its coefficient. One that is given is per SD in a simulation, and per unit of the column in "
                   "real data."},
          {.key = "priors.sigma",
           .label = "Residual SD",
           .type = Text,
           .defaultValue = "jeffreys",
           .advanced = true,
           .appliesWhen = linear,
           .shape = shapes::distribution(priorFormsFor("sigma")),
           .help = "jeffreys (1/σ), half_normal(scale), constant(value) to take it as known, or the part "
                   "above 0 of any prior that the effect takes."}}});
}

Section dataSection()
{
    const auto column = [](const char* key, const char* label, const char* help, Condition when = {}) {
        return Setting{.key = key,
                       .label = label,
                       .type = Text,
                       .appliesWhen = std::move(when),
                       .usedWhen = computing,
                       .shape = shapes::column(),
                       .help = help};
    };
    Setting success = column("columns.success", "Success label", "The outcome that counts as 1.", binary);
    success.defaultValue = "1";
    success.shape = shapes::text().offering("labels of columns.outcome");
    Setting control = column("columns.control", "Control label", "It is the control's label in the arm column.");
    control.shape = shapes::text().offering("labels of columns.arm");
    Setting covariate =
        column("columns.covariate", "Covariate columns",
               "Baseline values to adjust for. A column of text gives an indicator for each level but the commonest.");
    covariate.type = Value;
    covariate.shape = shapes::rows(shapes::column()).collapsing();
    covariate.takes = "a column, or a list of them";
    return {"Real or pilot data",
            {{.key = "input",
              .label = "File",
              .type = Files,
              .help = "It names tables with a row for each patient, to analyse or to take pilot values from; or the "
                      "result.h5 to rescore."},
             column("columns.arm", "Arm column",
                    "It names the column of each patient's arm. Without it a binary trial has a single arm."),
             control,
             column("columns.outcome", "Outcome column",
                    "It names the column of values, proportions between 0 and 1, labels or survival times."),
             covariate,
             column("columns.event", "Event column",
                    "It names the column that has 1 for an event and 0 for a censored time.", survival),
             success,
             column("columns.by", "Split by column", "Each of its values is a data set of its own.")}};
}

Section methodSection()
{
    return usedOnlyWhen(
        modelling,
        {"Method",
         {{.key = "n_sims",
           .label = "Simulated trials",
           .type = Integer,
           .defaultValue = "100000",
           .range = {1, 1e12},
           .usedWhen = simulating,
           .help = "For each condition."},
          {.key = "engine",
           .label = "Engine",
           .type = Choice,
           .defaultValue = "auto",
           .choices = {"auto", "mcmc", "neural"},
           .help =
               "auto finds posteriors by closed forms, higher-order asymptotics and quadrature, with no sampling. "
               "mcmc samples each with NUTS. neural asks a network that has been trained for the model and priors."},
          {.key = "neural.file",
           .label = "Network",
           .type = Files,
           .usedWhen = {"engine", {"neural"}},
           .help = "The network.h5 that a job with task: train wrote."},
          {.key = "audit.trials",
           .label = "Audit trials",
           .type = Integer,
           .defaultValue = "200",
           .range = {1, 100'000},
           .advanced = true,
           .help = "With audit in the job, this many trials are analysed by MCMC too, and compared."},
          {.key = "mcmc.chains",
           .label = "MCMC chains",
           .type = Integer,
           .defaultValue = "4",
           .range = {1, 64},
           .advanced = true,
           .help = "For each trial and look."},
          {.key = "mcmc.warmup",
           .label = "MCMC warm-up",
           .type = Integer,
           .defaultValue = "500",
           .range = {10, 100'000},
           .advanced = true,
           .help = "Iterations of each chain."},
          {.key = "mcmc.draws",
           .label = "MCMC draws",
           .type = Integer,
           .defaultValue = "1000",
           .range = {10, 250'000},
           .advanced = true,
           .help = "Of each chain."},
          {.key = "summaries",
           .label = "Posterior summaries",
           .type = Boolean,
           .defaultValue = "false",
           .advanced = true,
           .usedWhen = simulating,
           .help =
               "Adds the average posterior mean, SD and quantiles of the first effect, with its bias and coverage."},
          {.key = "store",
           .label = "Store every trial",
           .type = Boolean,
           .defaultValue = "false",
           .usedWhen = simulating,
           .help = "Keeps each trial's probabilities at every look in result.h5, to be rescored."},
          {.key = "type_one_error",
           .label = "Report type I error",
           .type = Boolean,
           .defaultValue = "true",
           .advanced = true,
           .usedWhen = simulating,
           .help = "Simulates each design under its nulls too, with up to 100,000 trials, and again with its "
                   "assumptions varied."}}});
}

Schema makeSchema()
{
    Schema schema = withCommonSettings(
        {.sections = {questionSection(), networkSection(), trialSection(), truthSection(), scheduleSection(),
                      adaptationSection(), usedOnlyWhen(deciding, decisionSection()), priorSection(), dataSection(),
                      methodSection(), labelSection(), readSection()},
         .repeatable = {"decision.efficacy", "decision.futility"},
         .optional = {"decision.futility", "design.accrual", "audit"},
         .words = {{"pilot", "From pilot data"}, {"cox", "Any shape (Cox)"}}});
    describeVariations(schema);
    return schema;
}

} // namespace

const Schema& powerSchema()
{
    static const Schema schema = makeSchema();
    return schema;
}

} // namespace warpfit::power
