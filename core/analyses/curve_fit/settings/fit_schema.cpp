#include "core/analyses/curve_fit/settings/fit_schema.h"

#include "core/analyses/curve_fit/settings/parameter_spec.h"
#include "core/curves/settings/x_values.h"
#include "core/formula/parser.h"
#include "core/job/settings/common_settings.h"
#include "core/job/settings/read_settings.h"
#include "core/signal/settings/step_schema.h"
#include "core/solvers/nuts.h"
#include "core/solvers/prior_text.h"

namespace warpfit::curve_fit {
namespace {

using enum SettingType;

/// The edits for choosing a built-in model. They remove the formula, and any keys and parameters that the model lacks.
Edits withModel(const Node& job, const Node& name)
{
    Edits edits{{"formula", std::nullopt}};
    if (std::ranges::count(builtinModelNames(), name.text) == 0)
        return edits;
    const BuiltinModel model = builtinModel({name.text});
    edits.emplace_back("terms", model.choice.maxTerms() == 0
                                    ? std::nullopt
                                    : std::optional(Node::plain(name.text == "peaks" ? "auto" : "2")));
    if (name.text != "peaks")
        edits.insert(edits.end(), {{"shape", std::nullopt}, {"background", std::nullopt}});
    for (const Entry& entry : entriesOf(job.find("parameters"))) {
        const bool isKept =
            !job.find("formula") && std::ranges::count(model.parameters, entry.key, &BuiltinParameter::name) > 0;
        if (!isKept && entry.key != noiseName)
            edits.emplace_back("parameters." + entry.key, std::nullopt);
    }
    return edits;
}

/// A formula takes the place of a model. Parameters that it has lost go, if they have no more than a start.
Edits withFormula(const Node& job, const Node& text)
{
    Edits edits{
        {"model", std::nullopt}, {"terms", std::nullopt}, {"shape", std::nullopt}, {"background", std::nullopt}};
    try {
        const std::vector<formula::Symbol> symbols = formula::parseFormula(text.text).symbols;
        for (const Entry& entry : entriesOf(job.find("parameters"))) {
            if (!entry.value.isMap() && std::ranges::count(symbols, entry.key, &formula::Symbol::name) == 0)
                edits.emplace_back("parameters." + entry.key, std::nullopt);
        }
    } catch (const formula::FormulaError&) {
        return edits; // the check will say what is wrong
    }
    return edits;
}

Shape parametersShape()
{
    using namespace shapes;
    const Shape sharing = oneOf({constant("").named("Each curve has its own"),
                                 constant("true").named("All curves share it"), text().named("Shared by a condition")});
    const Shape each =
        record({number().at("start", "Start").orElse("found"), number().at("min", "At least"),
                number().at("max", "At most"), text().at("fixed", "Fixed at"), sharing.at("shared", "Sharing"),
                distribution(priorForms()).at("prior", "Prior").orElse("the usual")});
    return namedRows({each.expanding(shortFor("start"))}).offering("parameters");
}

Shape rivalsShape()
{
    using namespace shapes;
    return rows(oneOf({choice(builtinModelNames()).named("Model"), text().named("Formula"),
                       record({choice(builtinModelNames()).at("model", "Model"), text().at("terms", "Terms"),
                               text().at("shape", "Peaks"), text().at("background", "Background")})
                           .named("Model with terms")
                           .startingAs("{model: exponentials, terms: 2}")}));
}

Section modelSection()
{
    Section section{"Model", modelSettings()};
    section.settings.insert(
        section.settings.end(),
        {
            {.key = "parameters",
             .label = "Parameters",
             .type = Mapping,
             .whenUnset = "all are found",
             .shape = parametersShape(),
             .help = "Each with its start, or {start, min, max, fixed, shared, prior}. None needs to be listed."},
            {.key = "noise",
             .label = "Noise",
             .type = Choice,
             .whenUnset = "log for rheology, else constant",
             .choices = {"constant", "log", "poisson", "robust"},
             .help = "constant: every point errs by the same amount. log: by the same share of its value. poisson: y "
                     "are counts. robust: a few points may be far off."},
            {.key = "method",
             .label = "Method",
             .type = Choice,
             .defaultValue = "least_squares",
             .choices = {"least_squares", "bayes"},
             .help = "bayes samples the posterior with NUTS."},
            {.key = "search",
             .label = "Search for the best fit",
             .type = Boolean,
             .defaultValue = "true",
             .advanced = true,
             .help = "If false, the fit is the optimum next to the given starts, even where another is better."},
            {.key = "compare",
             .label = "Compare with",
             .type = List,
             .whenUnset = "no other model",
             .advanced = true,
             .shape = rivalsShape(),
             .help = "Other models or formulas to fit to the same points. comparison.csv ranks them by AICc."},
        });
    return section;
}

Section curvesSection()
{
    Section section = curves::dataSection();
    section.settings.push_back({.key = "mask",
                                .label = "Mask",
                                .type = NumberOrFile,
                                .whenUnset = "all pixels",
                                .advanced = true,
                                .help = "For a stack of images: an image whose zeros leave pixels out, or the value "
                                        "that a pixel's highest point must reach."});
    return section;
}

Section stepsSection()
{
    return {
        "Steps",
        {dsp::stepsSetting(true, "Done to each curve before it is fitted, as in a transform job. The model is smoothed "
                                 "as the data are.")}};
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
    return {
        "Output",
        {
            {.key = "level",
             .label = "Level",
             .defaultValue = "0.95",
             .range = Range::strictlyBetween(0, 1),
             .help = "Of intervals and bands."},
            {.key = "interval",
             .label = "Interval",
             .type = Choice,
             .whenUnset = "profile, or eti under Bayes",
             .choices = {"profile", "wald", "eti", "hdi"},
             .advanced = true,
             .help = "For least squares, limits from the profile of the sum of squares, or ± t standard errors. For "
                     "Bayes, equal tails or the shortest."},
            {.key = "derived",
             .label = "Derived values",
             .type = Mapping,
             .whenUnset = "none",
             .advanced = true,
             .shape = shapes::namedRows({shapes::text().orElse("a formula")}),
             .help = "Each a name with a formula of the parameters. They get errors and intervals too."},
            {.key = "predict.x",
             .label = "Predict at",
             .type = Value,
             .takes = "a list of numbers, or {from, to, points, log}",
             .whenUnset = "no bands.csv",
             .advanced = true,
             .shape = curves::xValuesShape(),
             .help = "Where to give the fit and its bands, in the unit of x. With several x, a list of lists."},
        }};
}

} // namespace

std::vector<Setting> modelSettings()
{
    const Condition peaks{"model", {"peaks"}};
    return {
        {.key = "model",
         .label = "Model",
         .type = Choice,
         .whenUnset = "a formula",
         .choices = builtinModelNames(),
         .companions = withModel,
         .help = "A built-in model."},
        {.key = "terms",
         .label = "Terms",
         .type = Integer,
         .whenUnset = "must be given",
         .range = {1, maxPeaks},
         .choices = {"auto"},
         .appliesWhen = {"model", {"exponentials", "peaks", "maxwell"}},
         .help = "How many exponentials, peaks or modes. auto gives each curve as many peaks as it shows."},
        {.key = "shape",
         .label = "Shape",
         .type = Choice,
         .defaultValue = "gaussian",
         .choices = {"gaussian", "lorentzian", "voigt"},
         .appliesWhen = peaks,
         .help = "The shape of every peak."},
        {.key = "background",
         .label = "Background",
         .type = Choice,
         .defaultValue = "constant",
         .choices = {"none", "constant", "linear"},
         .appliesWhen = peaks,
         .help = "What the peaks stand on."},
        {.key = "formula",
         .label = "Formula",
         .type = Value,
         .takes = "a formula, or a mapping from y columns to formulas",
         .whenUnset = "a built-in model",
         .companions = withFormula,
         .shape = shapes::oneOf({shapes::text().named("For all curves"),
                                 shapes::namedRows({shapes::text()}).offering("columns").named("For each y column")}),
         .help = "Of x, such as a*exp(-x/tau)+c. Its other names are conditions or parameters."},
    };
}

const Schema& fitSchema()
{
    static const Schema schema =
        withCommonSettings({.sections = {curvesSection(), modelSection(), outputSection(), curves::conditionsSection(),
                                         stepsSection(), samplerSection(), readSection()},
                            .words = {{"bayes", "Bayes"},
                                      {"eti", "Equal tails"},
                                      {"hdi", "Shortest"},
                                      {"herschel_bulkley", "Herschel-Bulkley"},
                                      {"carreau_yasuda", "Carreau-Yasuda"}}});
    return schema;
}

} // namespace warpfit::curve_fit
