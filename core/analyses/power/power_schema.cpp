#include "core/analyses/power/power_schema.h"

#include "core/job/common_settings.h"

namespace warpfit::power {
namespace {

using enum SettingType;

const Condition continuous{"model", {"continuous"}};
const Condition binary{"model", {"binary"}};
const Range probability = Range::strictlyBetween(0, 1);

Section trialSection()
{
    return {
        "Trial",
        {
            {.key = "model",
             .label = "Outcome",
             .type = Choice,
             .fallback = "continuous",
             .choices = {"continuous", "binary"},
             .help = "A normal outcome, whose effect is a difference of means, or a yes-or-no one, whose effect is a "
                     "log odds ratio."},
            {.key = "design.n_total",
             .label = "Patients",
             .type = Integer,
             .range = {2, 1e6},
             .required = true,
             .help = "In both arms together. The grid may give it instead."},
            {.key = "design.allocation",
             .label = "Allocation",
             .type = NumberList,
             .fallback = "[1, 1]",
             .range = {.low = 0, .high = 1e6, .lowIsOpen = true},
             .length = 2,
             .help = "The weights of the control and the treated arm."},
            {.key = "design.randomization",
             .label = "Randomization",
             .type = Choice,
             .fallback = "blocked",
             .choices = {"blocked"},
             .advanced = true,
             .help = "Each patient joins the arm that is furthest behind its share."},
            {.key = "grid",
             .label = "Grid",
             .type = Mapping,
             .whenUnset = "one condition",
             .dottedKeys = true,
             .help = "Dotted keys of design, truth, priors and decision, each with a list of values. Every combination "
                     "is a condition; the last key varies fastest."},
            {.key = "n_sims",
             .label = "Simulated trials",
             .type = Integer,
             .fallback = "100000",
             .range = {1, 1e12},
             .help = "For each condition."},
            {.key = "task",
             .label = "Task",
             .type = Choice,
             .fallback = "simulate",
             .choices = {"simulate"},
             .advanced = true,
             .help = "Simulates trials and counts their decisions."},
            {.key = "engine",
             .label = "Engine",
             .type = Choice,
             .fallback = "auto",
             .choices = {"auto"},
             .advanced = true,
             .help = "Finds posteriors by closed forms, quadrature and higher-order asymptotics, with no sampling."},
        }};
}

Section truthSection()
{
    return {
        "Truth",
        {
            {.key = "truth.effect",
             .label = "Effect",
             .required = true,
             .help = "Treated less control: a difference of means, or a log odds ratio. The grid may give it instead."},
            {.key = "truth.sigma",
             .label = "Residual SD",
             .fallback = "1",
             .range = Range::above(0),
             .appliesWhen = continuous,
             .help = "The outcome's standard deviation given the arm and the covariate."},
            {.key = "truth.control_rate",
             .label = "Control rate",
             .range = probability,
             .appliesWhen = binary,
             .help = "The chance of the outcome for a control whose covariate is 0. Give this or truth.intercept."},
            {.key = "truth.covariate",
             .label = "Covariate",
             .unit = "per SD",
             .whenUnset = "no covariate",
             .help = "The coefficient of a standard normal baseline value that the analysis adjusts for. 0 fits a "
                     "useless one."},
            {.key = "truth.intercept",
             .label = "Intercept",
             .whenUnset = "0",
             .advanced = true,
             .help = "The mean, or the log odds, of a control whose covariate is 0."},
        }};
}

Section priorSection()
{
    return {
        "Priors",
        {
            {.key = "priors.effect",
             .label = "Effect",
             .type = Text,
             .whenUnset = "flat; binary: student_t(3, 0, 1)",
             .help = "normal(mean, sd), student_t(df, location, scale), cauchy(location, scale) or, for a continuous "
                     "outcome, flat."},
            {.key = "priors.intercept",
             .label = "Intercept",
             .type = Text,
             .whenUnset = "flat; binary: normal(0, 5)",
             .advanced = true,
             .help = "On the mean of the linear predictor over the patients. A continuous outcome takes only flat."},
            {.key = "priors.covariate",
             .label = "Covariate",
             .type = Text,
             .whenUnset = "flat; binary: student_t(3, 0, 1)",
             .advanced = true,
             .help = "A continuous outcome takes only flat."},
            {.key = "priors.sigma",
             .label = "Residual SD",
             .type = Text,
             .fallback = "jeffreys",
             .advanced = true,
             .appliesWhen = continuous,
             .help = "jeffreys (1/σ), or constant(value) for an analysis that takes sigma as known."},
        }};
}

Section decisionSection()
{
    return {"Decision",
            {
                {.key = "decision.direction",
                 .label = "Better is",
                 .type = Choice,
                 .fallback = "higher",
                 .choices = {"higher", "lower"},
                 .help = "lower swaps above and below in both rules. Margins keep their sign."},
                {.key = "decision.efficacy.margin",
                 .label = "Efficacy margin",
                 .fallback = "0",
                 .help = "Efficacy needs the effect to be above this. decision.efficacy may be a list of up to 4 "
                         "criteria, which must all hold."},
                {.key = "decision.efficacy.probability",
                 .label = "with probability",
                 .fallback = "0.975",
                 .range = probability,
                 .help = "The posterior probability that efficacy needs."},
                {.key = "decision.futility.margin",
                 .label = "Futility margin",
                 .fallback = "0",
                 .help = "Futility needs the effect to be below this. decision.futility may be a list too. Efficacy "
                         "wins if both rules hold."},
                {.key = "decision.futility.probability",
                 .label = "with probability",
                 .whenUnset = "no futility rule",
                 .range = probability,
                 .help = "The posterior probability that futility needs."},
            }};
}

} // namespace

const Schema& powerSchema()
{
    static const Schema schema =
        withCommonSettings({.sections = {trialSection(), truthSection(), priorSection(), decisionSection()},
                            .repeatable = {"decision.efficacy", "decision.futility"},
                            .optional = {"decision.futility"}});
    return schema;
}

} // namespace warpfit::power
