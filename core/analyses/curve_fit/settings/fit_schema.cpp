#include "core/analyses/curve_fit/settings/fit_schema.h"

#include "core/analyses/curve_fit/settings/builtin_models.h"
#include "core/formula/parser.h"
#include "core/job/settings/common_settings.h"
#include "core/job/settings/read_settings.h"
#include "core/signal/settings/step_schema.h"
#include "core/solvers/nuts.h"

namespace warpfit::curve_fit {
namespace {

using enum SettingType;

/// The edits for choosing a built-in model. They remove the formula, and any parameters that the model lacks.
Edits withModel(const Node& job, const Node& name)
{
    const auto model = std::ranges::find(builtinModels(), name.text, &BuiltinModel::name);
    Edits edits{{"formula", std::nullopt}};
    for (const Entry& entry : entriesOf(model == builtinModels().end() ? nullptr : job.find("parameters"))) {
        const bool isShared =
            !job.find("formula") && std::ranges::count(model->parameters, entry.key, &BuiltinParameter::name) > 0;
        if (!isShared && entry.key != "noise_sd")
            edits.emplace_back("parameters." + entry.key, std::nullopt);
    }
    return edits;
}

/// A formula takes the place of a model. Its new names become parameters, and those that it has lost go, unless the
/// user has given them more than the default start.
Edits withFormula(const Node& job, const Node& text)
{
    Edits edits{{"model", std::nullopt}};
    try {
        const std::vector<formula::Symbol> symbols = formula::parseFormula(text.text).symbols;
        const std::span<const Entry> listed = entriesOf(job.find("parameters"));
        for (const formula::Symbol& symbol : symbols) {
            const bool isVariable =
                symbol.name == "x" || (job.find("x") && job.find("x")->isList() && symbol.name.size() == 2 &&
                                       symbol.name >= "x1" && symbol.name <= "x4");
            if (!isVariable && std::ranges::count(listed, symbol.name, &Entry::key) == 0)
                edits.emplace_back("parameters." + symbol.name, Node::plain("1"));
        }
        for (const Entry& entry : listed) {
            if (entry.value.text == "1" && std::ranges::count(symbols, entry.key, &formula::Symbol::name) == 0)
                edits.emplace_back("parameters." + entry.key, std::nullopt);
        }
    } catch (const formula::FormulaError&) {
        return edits; // the check will say what is wrong
    }
    return edits;
}

Section modelSection()
{
    std::vector<std::string> models;
    for (const BuiltinModel& model : builtinModels())
        models.push_back(model.name);
    return {
        "Model",
        {
            {.key = "model",
             .label = "Model",
             .type = Choice,
             .whenUnset = "a formula",
             .choices = models,
             .companions = withModel,
             .help = "A built-in model finds its own starts."},
            {.key = "formula",
             .label = "Formula",
             .type = Text,
             .whenUnset = "a built-in model",
             .companions = withFormula,
             .help = "Of x and the parameters, such as a*exp(-x/tau)+c."},
            {.key = "parameters",
             .label = "Parameters",
             .type = Mapping,
             .whenUnset = "the model's own",
             .help = "Each with its start, or {start, min, max, fixed, prior}. A formula must list all of its own."},
            {.key = "noise",
             .label = "Noise",
             .type = Choice,
             .whenUnset = "log for rheology, else constant",
             .choices = {"constant", "log"},
             .help = "constant: every point errs by the same amount. log: by the same share of its value."},
            {.key = "method",
             .label = "Method",
             .type = Choice,
             .defaultValue = "least_squares",
             .choices = {"least_squares", "bayes"},
             .help = "bayes samples the posterior with NUTS."},
        }};
}

Section stepsSection()
{
    return {"Steps",
            {dsp::stepsSetting(true, "Done to each curve before it is fitted, as in a transform job. Smoothing makes "
                                     "the intervals too narrow.")}};
}

Section samplerSection()
{
    return {"Sampler",
            {
                {.key = "sampler.chains",
                 .label = "Chains",
                 .type = Integer,
                 .defaultValue = "4",
                 .range = {1, 1e6},
                 .advanced = true,
                 .help = "For each curve, where method is bayes."},
                {.key = "sampler.warmup",
                 .label = "Warm-up",
                 .type = Integer,
                 .defaultValue = "500",
                 .range = {0, 1e7},
                 .advanced = true,
                 .help = "The iterations in which a chain tunes itself."},
                {.key = "sampler.draws",
                 .label = "Draws",
                 .type = Integer,
                 .defaultValue = "1000",
                 .range = {8, 1e7},
                 .advanced = true,
                 .help = "For each chain, after its warm-up."},
                {.key = "sampler.target_accept",
                 .label = "Target acceptance",
                 .defaultValue = "0.8",
                 .range = Range::strictlyBetween(0, 1),
                 .advanced = true,
                 .help = "Higher takes shorter steps, which diverge less."},
                {.key = "sampler.max_depth",
                 .label = "Deepest tree",
                 .type = Integer,
                 .defaultValue = "10",
                 .range = {1, deepestTree},
                 .advanced = true,
                 .help = "A draw takes up to 2 to this power steps."},
            }};
}

Section outputSection()
{
    return {"Output",
            {
                {.key = "level",
                 .label = "Level",
                 .defaultValue = "0.95",
                 .range = Range::strictlyBetween(0, 1),
                 .help = "Of intervals and bands."},
                {.key = "interval",
                 .label = "Interval",
                 .type = Choice,
                 .defaultValue = "eti",
                 .choices = {"eti", "hdi"},
                 .advanced = true,
                 .help = "Equal tails, or the shortest, which needs method bayes."},
                {.key = "derived",
                 .label = "Derived values",
                 .type = Mapping,
                 .whenUnset = "none",
                 .advanced = true,
                 .help = "Each a name with a formula of the parameters. They get errors and intervals too."},
                {.key = "predict.x",
                 .label = "Predict at",
                 .type = Value,
                 .takes = "a list of numbers, or {from, to, points, log}",
                 .whenUnset = "no bands.csv",
                 .advanced = true,
                 .help = "Where to give the fit and its bands, in the unit of x. With several x, a list of lists."},
            }};
}

} // namespace

const Schema& fitSchema()
{
    static const Schema schema = withCommonSettings(
        {.sections = {curves::dataSection(), modelSection(), outputSection(), curves::conditionsSection(),
                      stepsSection(), samplerSection(), readSection()}});
    return schema;
}

} // namespace warpfit::curve_fit
