#include "core/analyses/curve_fit/settings/parameter_spec.h"

#include "core/base/text.h"
#include "core/solvers/prior_text.h"

#include <numeric>

namespace warpfit::curve_fit {
namespace {

std::optional<std::string> badPrior(const std::string& text)
{
    try {
        static_cast<void>(parsePrior(text));
        return std::nullopt;
    } catch (const std::invalid_argument& wanted) {
        return wanted.what();
    }
}

std::string boundsText(const Parameter& parameter)
{
    return Range{parameter.lower, parameter.upper}.text();
}

void readEntry(const Node& given, const std::string& key, Parameter& parameter)
{
    if (!given.isMap()) {
        parameter.start = parseNumber(given.text);
        if (!parameter.start)
            refuse(given, key, "a number to start from, or {start, min, max, fixed, shared, prior}");
        return;
    }
    checkKeys(given, key,
              {{.key = "start"},
               {.key = "min"},
               {.key = "max"},
               {.key = "fixed", .type = SettingType::Value},
               {.key = "shared", .type = SettingType::Text},
               {.key = "prior", .type = SettingType::Text, .validator = badPrior}});
    parameter.start = numberIn(given, "start");
    parameter.lower = numberIn(given, "min").value_or(parameter.lower);
    parameter.upper = numberIn(given, "max").value_or(parameter.upper);
    if (const Node* shared = given.find("shared"); shared && parseBoolean(shared->text) != false)
        parameter.sharedBy = parseBoolean(shared->text) ? "" : shared->text;
    if (const Node* prior = given.find("prior"))
        parameter.prior = parsePrior(prior->text);
    if (const Node* fixed = given.find("fixed"); fixed && parseBoolean(fixed->text) != false) {
        parameter.fixed = parseBoolean(fixed->text) ? parameter.start : parseNumber(fixed->text);
        if (!parameter.fixed)
            refuse(*fixed, key + ".fixed", "the value to hold it at, or true beside a start");
    }
}

void cutToPrior(const Settings& settings, const std::string& key, Parameter& parameter)
{
    const std::optional<BoundedPrior>& prior = parameter.prior;
    const bool hasDefault = (parameter.builtin && parameter.builtin->prior) || parameter.name == noiseName;
    if (!prior && !hasDefault && !(isFinite(parameter.lower) && isFinite(parameter.upper))) {
        settings.fail(key, "needs a prior under method bayes, such as {prior: \"normal(0, 10)\"}, or both min and max "
                           "for a uniform one.");
    }
    if (!prior && !hasDefault)
        return;
    const BoundedPrior range =
        prior ? *prior
              : (parameter.builtin->prior ? parameter.builtin->prior({}) : makePrior(PriorFamily::HalfNormal, 1));
    if (std::max(parameter.lower, range.lower) >= std::min(parameter.upper, range.upper))
        settings.fail(key, concat("must be ", boundsText(parameter), ", where its prior allows no value."));
    parameter.lower = std::max(parameter.lower, range.lower);
    parameter.upper = std::min(parameter.upper, range.upper);
}

} // namespace

double Parameter::firstGuess() const
{
    if (start || (lower <= 1 && upper >= 1))
        return start.value_or(1);
    if (isFinite(lower) && isFinite(upper))
        return lower > 0 ? std::sqrt(lower) * std::sqrt(upper) : std::midpoint(lower, upper);
    if (isFinite(lower))
        return 2 * lower;
    return upper > 0 ? upper / 2 : (upper < 0 ? 2 * upper : -1);
}

BoundedPrior Parameter::priorFor(const Sample& sample) const
{
    BoundedPrior chosen = prior.value_or(makePrior(PriorFamily::Uniform, lower, upper));
    if (!prior && builtin && builtin->prior)
        chosen = builtin->prior(sample);
    chosen.lower = lower;
    chosen.upper = upper;
    return chosen;
}

Parameter parameterOf(const Settings& settings, const std::string& name, const BuiltinParameter* builtin)
{
    Parameter parameter{name, builtin, builtin ? builtin->lower : -unbounded};
    const std::string key = "parameters." + name;
    if (const Node* given = settings.root().find(key))
        readEntry(*given, key, parameter);
    if (parameter.lower > parameter.upper)
        settings.fail(key,
                      concat("has a min of ", parameter.lower, ", which is above its max of ", parameter.upper, "."));
    if (parameter.lower == parameter.upper && !parameter.fixed)
        parameter.fixed = parameter.lower;
    if (settings.text("method") == "bayes" && !parameter.fixed)
        cutToPrior(settings, key, parameter);
    const std::optional<double> value = parameter.fixed ? parameter.fixed : parameter.start;
    if (value && (*value < parameter.lower || *value > parameter.upper)) {
        settings.fail(key, concat(parameter.fixed ? "is fixed at " : "has a start of ", *value, ", but its bounds",
                                  parameter.prior ? " and prior" : "", " say that it is ", boundsText(parameter), "."));
    }
    return parameter;
}

} // namespace warpfit::curve_fit
