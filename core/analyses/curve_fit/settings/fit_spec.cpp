#include "core/analyses/curve_fit/settings/fit_spec.h"

#include "core/analyses/curve_fit/settings/model_spec.h"
#include "core/base/text.h"
#include "core/curves/curve_input.h"
#include "core/job/settings/common_settings.h"

namespace warpfit::curve_fit {
namespace {

const BuiltinParameter noiseParameter{noiseName, 0};

void readNoise(const Settings& settings, const curves::CurveChoice& choice, FitSpec& spec)
{
    const bool isRheology = spec.builtin && spec.builtin->kind != BuiltinModel::Kind::General;
    spec.noise = settings.has("noise") ? settings.choice<Noise>("noise") : (isRheology ? Noise::Log : Noise::Constant);
    spec.noiseSd = parameterOf(settings, noiseName, &noiseParameter);
    if (spec.noiseSd.lower < 0 || spec.noiseSd.fixed == 0)
        settings.fail("parameters.noise_sd", "must stay above 0.");
    if (choice.hasSigma() && settings.has("noise") && spec.noise != Noise::Constant) {
        settings.fail("noise",
                      concat("is ", settings.text("noise"), ", but sigma gives the noise of y itself. Remove one.",
                             spec.noise == Noise::Log ? " For a known relative error, fix parameters.noise_sd." : ""));
    }
    if (!choice.hasSigma() && spec.noise != Noise::Poisson)
        return;
    if (settings.has("parameters.noise_sd"))
        settings.fail("parameters.noise_sd", choice.hasSigma() ? "has no use where sigma gives the noise. Remove one."
                                                               : "has no use with noise poisson. Remove one.");
    spec.noise = choice.hasSigma() ? Noise::Known : spec.noise;
    spec.noiseSd.fixed = 1;
    spec.sigmaValue = choice.sigmaValue;
}

void readIntervals(const Settings& settings, FitSpec& spec)
{
    const std::string kind = settings.text("interval");
    if (kind == "hdi" && !spec.isBayes)
        settings.fail("interval", "is hdi, which needs method bayes. Least squares gives profile or wald intervals.");
    if ((kind == "wald" || kind == "profile") && spec.isBayes)
        settings.fail("interval", concat("is ", kind, ", which needs method least_squares. Bayes gives eti or hdi."));
    spec.interval = {settings.number("level"), kind == "hdi"};
    spec.hasProfileIntervals = !spec.isBayes && kind != "wald";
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

FitSpec fitSpecOf(const Settings& settings, curves::CurveSpec& data)
{
    const auto count = [&](const char* key) { return static_cast<int>(settings.integer(concat("sampler.", key))); };
    FitSpec spec{.variables = data.choice.variables(),
                 .conditions = data.conditions.names(),
                 .searches = settings.flag("search"),
                 .isBayes = settings.text("method") == "bayes",
                 .sampler = {count("chains"), count("warmup"), count("draws"), count("max_depth"),
                             settings.number("sampler.target_accept")},
                 .seed = seedOf(settings)};
    readIntervals(settings, spec);
    if (spec.isBayes && settings.text("terms") == "auto")
        settings.fail("terms", "is auto, which needs method least_squares. Give a number.");
    readModel(settings, data.choice, spec);
    if (spec.isBayes && std::ssize(spec.parameters) > maxParameters)
        settings.fail("terms", concat("gives ", spec.parameters.size(), " parameters, but method bayes takes at most ",
                                      maxParameters, "."));
    readNoise(settings, data.choice, spec);
    checkColumnNames(settings, spec);
    if (const Node* at = settings.root().find("predict.x"))
        spec.predictAt = spec.inEachChannel(curves::xValuesOf(*at, "predict.x", spec.variables));
    return spec;
}

curves::PixelMask maskOf(const Settings& settings)
{
    curves::PixelMask mask{settings.placeOf("mask"), settings.optionalNumber("mask")};
    if (settings.has("mask") && !mask.leastPeak)
        mask.image = settings.inputs("mask");
    return mask;
}

/// The linear smoothers among the steps, unless another step ties the points' errors together.
std::vector<dsp::Step> smoothersAmong(const std::vector<dsp::Step>& steps)
{
    std::vector<dsp::Step> smoothers;
    if (std::ranges::none_of(steps, &dsp::Step::mixesPoints))
        std::ranges::copy_if(steps, std::back_inserter(smoothers), &dsp::Step::isLinearSmoother);
    return smoothers;
}

void checkSteps(const Settings& settings, const std::vector<dsp::Step>& steps, const FitSpec& spec)
{
    for (const dsp::Step& step : steps) {
        if (spec.variables > 1)
            settings.fail("steps", "take one x, but x is a list.");
        if (!spec.channels.empty())
            settings.fail("steps",
                          "take one y, but this model fits several together. Run them as a transform job first.");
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
        std::string& typed = texts.front();
        typed.replace(
            typed.rfind('x'), 1,
            concat("(", toKelvin.factor == 1 ? "" : concat(toKelvin.factor, "*"), "x+", toKelvin.offset, ")"));
        formulas = {formula::parseFormula(typed)};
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

bool FitSpec::isGlobal() const
{
    return std::ranges::any_of(parameters, [](const Parameter& one) { return one.sharedBy && !one.fixed; });
}

std::string FitSpec::text() const
{
    std::vector<std::string> parts = texts;
    for (std::size_t i = 0; i < channels.size(); ++i)
        parts[i] = concat(channels[i], " = ", parts[i]);
    return join(parts, "; ");
}

std::vector<Numbers> FitSpec::inEachChannel(const std::vector<Numbers>& x) const
{
    if (channels.empty())
        return x;
    std::vector<Numbers> columns(x.size() + 1);
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
        for (std::size_t i = 0; i < x.size(); ++i)
            std::ranges::copy(x[i], std::back_inserter(columns[i]));
        columns.back().resize(columns.front().size(), static_cast<double>(channel));
    }
    return columns;
}

void FitSpec::setBuiltin(const ModelChoice& choice)
{
    std::erase_if(derived, [](const Derived& one) { return one.builtin != nullptr; });
    builtin = std::make_shared<const BuiltinModel>(builtinModel(choice));
    texts = builtin->formulas;
    formulas.clear();
    std::ranges::transform(texts, std::back_inserter(formulas), formula::parseFormula);
    if (hasOrigin() && constants.empty())
        constants.emplace_back(originName);

    const std::vector<Parameter> earlier = std::exchange(parameters, {});
    for (const BuiltinParameter& one : builtin->parameters) {
        const auto same = std::ranges::find(earlier, one.name, &Parameter::name);
        parameters.push_back(same == earlier.end() ? Parameter{one.name, nullptr, one.lower} : *same);
        parameters.back().builtin = &one;
    }
    for (const auto& [one, typed] : builtin->derived)
        derived.insert(std::ranges::find(derived, nullptr, &Derived::builtin),
                       {one.name, formula::parseFormula(typed), &one});
}

FitSpec FitSpec::withTerms(int terms) const
{
    FitSpec changed = *this;
    ModelChoice choice = builtin->choice;
    choice.terms = terms;
    changed.setBuiltin(choice);
    changed.choosesTerms = false;
    if (terms == 0) // the job's own derived values may need the first peak
        changed.derived.clear();
    return changed;
}

CurveFitSpec curveFitSpecOf(const Settings& settings)
{
    CurveFitSpec spec{curves::curveSpecOf(settings)};
    spec.curves.mask = maskOf(settings);
    spec.fit = fitSpecOf(settings, spec.curves);
    spec.steps = dsp::stepsOf(settings);
    checkSteps(settings, spec.steps, spec.fit);
    spec.fit.smoothers = smoothersAmong(spec.steps);
    spec.rivals = rivalsOf(settings, spec.fit);
    return spec;
}

std::vector<std::string> columnSuffixes(bool isBayes)
{
    std::vector<std::string> suffixes{"", "_se", "_lo", "_hi", "_median", "_rhat", "_ess_bulk", "_ess_tail"};
    suffixes.resize(isBayes ? 8 : 4);
    return suffixes;
}

} // namespace warpfit::curve_fit
