#include "core/analyses/curve_fit/settings/fit_spec.h"

#include "core/base/text.h"
#include "core/curves/curve_input.h"
#include "core/job/settings/common_settings.h"

namespace warpfit::curve_fit {
namespace {

using formula::Formula;
using formula::FormulaError;

const BuiltinParameter noiseParameter{"noise_sd", 0};

/// Parses a formula, each of whose names must be among `known`.
Formula checkedFormula(const Settings& settings, const std::string& key, const std::vector<std::string>& known,
                       std::string_view remedy)
{
    const std::string text = settings.root().find(key)->text;
    try {
        Formula parsed = formula::parseFormula(text);
        for (const formula::Symbol& symbol : parsed.symbols) {
            if (std::ranges::count(known, symbol.name) > 0)
                continue;
            const std::optional<std::string> slip = symbol.name.size() > 2 ? nearest(symbol.name, known) : std::nullopt;
            throw FormulaError(symbol, concat("is not ", alternatives(known), ". ",
                                              slip ? concat("Did you mean ", *slip, "?") : std::string(remedy)));
        }
        return parsed;
    } catch (const FormulaError& error) {
        settings.fail(key, concat(inQuotes(text), " ", error.what()));
    }
}

[[noreturn]] void refuseName(const Entry& entry, const std::string& key, std::string_view problem)
{
    throw InputError(entry.origin.place(), concat(key, " has ", inQuotes(entry.key), ", which ", problem), key);
}

void readBuiltin(const Settings& settings, FitSpec& spec)
{
    spec.builtin = &*std::ranges::find(builtinModels(), settings.text("model"), &BuiltinModel::name);
    if (spec.variables > 1)
        settings.fail("x", "is a list, but a built-in model takes one x.");
    spec.text = spec.builtin->formula;
    spec.formula = formula::parseFormula(spec.text);
    std::vector<std::string> names(spec.builtin->parameters.size());
    std::ranges::transform(spec.builtin->parameters, names.begin(), &BuiltinParameter::name);
    for (const Entry& entry : entriesOf(settings.root().find("parameters"))) {
        if (entry.key != noiseParameter.name && std::ranges::count(names, entry.key) == 0)
            refuseName(entry, "parameters", concat(spec.builtin->name, " does not. It has ", join(names, ", "), "."));
    }
    for (const BuiltinParameter& parameter : spec.builtin->parameters)
        spec.parameters.push_back(parameterOf(settings, parameter.name, &parameter));
}

void readFormula(const Settings& settings, FitSpec& spec)
{
    std::vector<std::string> known;
    known.reserve(spec.variables);
    for (int i = 0; i < spec.variables; ++i)
        known.push_back(curves::variableName(i, spec.variables));
    if (spec.variables == 1 && settings.root().find("x") && settings.root().find("x")->isList())
        known.emplace_back("x1");
    std::vector<const Entry*> entries;
    for (const Entry& entry : entriesOf(settings.root().find("parameters"))) {
        if (std::ranges::count(known, entry.key) > 0 || entry.key == "pi")
            refuseName(entry, "parameters", "already means something in a formula. Choose another name.");
        if (entry.key != noiseParameter.name)
            entries.push_back(&entry);
    }
    if (std::ssize(entries) > maxParameters)
        settings.fail("parameters",
                      concat("has ", entries.size(), " entries, but the limit is ", maxParameters, " parameters."));
    for (const Entry* entry : entries)
        known.push_back(entry->key);

    spec.text = settings.text("formula");
    spec.formula = checkedFormula(settings, "formula", known, "If it is a parameter, list it in parameters.");
    for (const Entry* entry : entries) {
        const auto& symbols = spec.formula.symbols;
        const auto symbol = std::ranges::find(symbols, entry->key, &formula::Symbol::name);
        if (symbol == symbols.end() || !spec.formula.dependsOn(symbol - symbols.begin()))
            refuseName(*entry, "parameters", "is unused: the formula does not depend on it.");
        spec.parameters.push_back(parameterOf(settings, entry->key, nullptr));
    }
}

void readNoise(const Settings& settings, const curves::CurveChoice& choice, FitSpec& spec)
{
    const bool isRheology = spec.builtin && spec.builtin->kind != BuiltinModel::Kind::General;
    spec.noise = (settings.has("noise") ? settings.text("noise") == "log" : isRheology) ? Noise::Log : Noise::Constant;
    spec.noiseSd = parameterOf(settings, noiseParameter.name, &noiseParameter);
    if (spec.noiseSd.lower < 0 || spec.noiseSd.fixed == 0)
        settings.fail("parameters.noise_sd", "must stay above 0.");
    if (!choice.hasSigma())
        return;
    if (settings.text("noise") == "log")
        settings.fail("noise", "is log, but sigma gives the noise of y itself. Remove one. For a known relative error, "
                               "fix parameters.noise_sd.");
    if (settings.has("parameters.noise_sd"))
        settings.fail("parameters.noise_sd", "has no use where sigma gives the noise. Remove one.");
    spec.noise = Noise::Known;
    spec.noiseSd.fixed = 1;
    spec.sigmaValue = choice.sigmaValue;
}

void readDerived(const Settings& settings, FitSpec& spec)
{
    std::vector<std::string> known;
    known.reserve(spec.parameters.size());
    for (const Parameter& parameter : spec.parameters)
        known.push_back(parameter.name);
    for (const Entry& entry : entriesOf(settings.root().find("derived"))) {
        if (!formula::isName(entry.key) || spec.variableNamed(entry.key) || entry.key == "pi")
            refuseName(entry, "derived", "cannot name a value. Use letters, digits and _, but not x or pi.");
        if (!entry.value.isScalar())
            refuse(entry.value, "derived." + entry.key, "a formula of the parameters");
        spec.derived.push_back({entry.key, checkedFormula(settings, "derived." + entry.key, known,
                                                          "A derived value depends on parameters only.")});
        known.push_back(entry.key);
    }
}

void checkColumnNames(const Settings& settings, const FitSpec& spec)
{
    curves::ColumnNames taken({"rss", "dof", "aic", "iterations", "divergences"});
    const std::vector<std::string> suffixes = columnSuffixes(spec.isBayes);
    taken.claim(settings.placeOf("parameters." + noiseParameter.name), noiseParameter.name, suffixes);
    for (const Parameter& parameter : spec.parameters)
        taken.claim(settings.placeOf("parameters." + parameter.name), parameter.name, suffixes);
    for (const Derived& derived : spec.derived)
        taken.claim(settings.placeOf("derived." + derived.name), derived.name, suffixes);
    for (const std::string& condition : spec.conditions)
        taken.claim(settings.placeOf("conditions." + condition), condition);
}

FitSpec fitSpecOf(const Settings& settings, const curves::CurveSpec& data)
{
    const curves::CurveChoice& choice = data.choice;
    const auto count = [&](const char* key) { return static_cast<int>(settings.integer(concat("sampler.", key))); };
    FitSpec spec{.variables = choice.variables(),
                 .isBayes = settings.text("method") == "bayes",
                 .sampler = {count("chains"), count("warmup"), count("draws"), count("max_depth"),
                             settings.number("sampler.target_accept")},
                 .seed = seedOf(settings),
                 .interval = {settings.number("level"), settings.text("interval") == "hdi"}};
    if (settings.has("model") == settings.has("formula")) {
        settings.fail("model", settings.has("model")
                                   ? "and formula are both given. Remove one."
                                   : concat("is missing. Choose ", settings.schema().find("model")->expectation(),
                                            ", or give a formula."));
    }
    if (spec.interval.shortest && !spec.isBayes)
        settings.fail("interval", "is hdi, which needs method bayes. Least squares gives equal tails (eti).");
    if (settings.has("model"))
        readBuiltin(settings, spec);
    else
        readFormula(settings, spec);
    readNoise(settings, choice, spec);
    readDerived(settings, spec);
    spec.conditions = data.conditions.names();
    checkColumnNames(settings, spec);
    if (const Node* at = settings.root().find("predict.x"))
        spec.predictAt = curves::xValuesOf(*at, "predict.x", spec.variables);
    return spec;
}

void checkSteps(const Settings& settings, const std::vector<dsp::Step>& steps, const FitSpec& spec)
{
    for (const dsp::Step& step : steps) {
        if (spec.variables > 1)
            settings.fail("steps", "take one x, but x is a list.");
        if (std::holds_alternative<dsp::Integral>(step.action))
            settings.fail("steps", "has integral, which changes no curve. Use it in a transform job.");
        if (spec.noise == Noise::Known && !step.keepsSigma())
            settings.fail("sigma", concat("no longer describes y after step ", step.number, " (", step.name,
                                          "). Remove one or the other."));
    }
}

} // namespace

curves::PointRules FitSpec::pointRules() const
{
    return {builtin ? builtin->xRule() : curves::PointRules::X::Any, noise == Noise::Log};
}

void FitSpec::setUnitOfX(const std::string& unit)
{
    if (pointRules().x != curves::PointRules::X::Temperature)
        return;
    toKelvin = tables::conversion(unit, "K").value_or(tables::Conversion{});
    if (toKelvin.factor != 1 || toKelvin.offset != 0) {
        text.replace(text.rfind('x'), 1,
                     concat("(", toKelvin.factor == 1 ? "" : concat(toKelvin.factor, "*"), "x+", toKelvin.offset, ")"));
        formula = formula::parseFormula(text);
    }
}

std::optional<int> FitSpec::variableNamed(const std::string& name) const
{
    if (std::ranges::count(parameters, name, &Parameter::name) > 0)
        return std::nullopt;
    for (int i = 0; i < variables; ++i) {
        if (name == curves::variableName(i, variables) || name == concat("x", i + 1))
            return i;
    }
    return std::nullopt;
}

CurveFitSpec curveFitSpecOf(const Settings& settings)
{
    CurveFitSpec spec{curves::curveSpecOf(settings)};
    spec.fit = fitSpecOf(settings, spec.curves);
    spec.steps = dsp::stepsOf(settings);
    checkSteps(settings, spec.steps, spec.fit);
    return spec;
}

std::vector<std::string> columnSuffixes(bool isBayes)
{
    std::vector<std::string> suffixes{"", "_se", "_lo", "_hi", "_median", "_rhat", "_ess_bulk", "_ess_tail"};
    suffixes.resize(isBayes ? 8 : 4);
    return suffixes;
}

} // namespace warpfit::curve_fit
