#include "core/analyses/curve_fit/settings/model_spec.h"

#include "core/analyses/curve_fit/settings/fit_schema.h"
#include "core/base/text.h"

namespace warpfit::curve_fit {
namespace {

using formula::Formula;
using formula::FormulaError;

bool isAmong(const std::vector<std::string>& names, const std::string& name)
{
    return std::ranges::count(names, name) > 0;
}

[[noreturn]] void refuseName(const Entry& entry, const std::string& key, std::string_view problem)
{
    throw InputError(entry.origin.place(), concat(key, " has ", inQuotes(entry.key), ", which ", problem), key);
}

/// Parses a formula, and lets `take(symbol)` see each name that it depends on.
template <class Take>
Formula checkedFormula(const Node& text, const std::string& key, const Take& take)
{
    if (!text.isScalar())
        refuse(text, key, "a formula");
    try {
        Formula parsed = formula::parseFormula(text.text);
        for (std::size_t i = 0; i < parsed.symbols.size(); ++i) {
            if (parsed.dependsOn(i))
                take(parsed.symbols[i]);
        }
        return parsed;
    } catch (const FormulaError& error) {
        throw InputError(text.origin.place(), concat(key, " ", inQuotes(text.text), " ", error.what()), key);
    }
}

/// Notes that a formula uses this name, and returns true, if it is a condition.
bool takeCondition(const std::string& name, FitSpec& spec)
{
    if (isAmong(spec.conditions, name) && !isAmong(spec.constants, name))
        spec.constants.push_back(name);
    return isAmong(spec.conditions, name);
}

void readBuiltin(const Settings& settings, FitSpec& spec)
{
    ModelChoice choice{settings.text("model"), 1, settings.choice<PeakShape>("shape"),
                       settings.choice<Background>("background")};
    if (spec.variables > 1)
        settings.fail("x", "is a list, but a built-in model takes one x.");
    if (choice.maxTerms() > 0 && !settings.has("terms"))
        settings.fail("terms", concat("is missing. Say how many terms ", choice.name, " has."));
    spec.choosesTerms = settings.text("terms") == "auto";
    if (spec.choosesTerms && choice.name != "peaks")
        settings.fail("terms", "is auto, which only peaks can be. Give a number, and try others with compare.");
    if (choice.maxTerms() > 0 && !spec.choosesTerms)
        choice.terms = static_cast<int>(settings.integer("terms"));
    if (choice.terms > std::max(choice.maxTerms(), 1))
        settings.fail("terms",
                      concat("is ", choice.terms, ", but ", choice.name, " has at most ", choice.maxTerms(), "."));
    spec.setBuiltin(choice);

    std::vector<std::string> names(spec.parameters.size());
    std::ranges::transform(spec.parameters, names.begin(), &Parameter::name);
    for (const Entry& entry : entriesOf(settings.root().find("parameters"))) {
        if (entry.key != noiseName && !isAmong(names, entry.key))
            refuseName(entry, "parameters", concat(choice.name, " does not. It has ", join(names, ", "), "."));
    }
    for (Parameter& parameter : spec.parameters)
        parameter = parameterOf(settings, parameter.name, parameter.builtin);
}

/// Gives the spec its formulas. Returns the names of their parameters, in the order of their first use.
std::vector<std::string> readFormulas(const Settings& settings, FitSpec& spec)
{
    const Node& given = *settings.root().find("formula");
    const bool isXList = settings.root().find("x") && settings.root().find("x")->isList();
    std::vector<std::string> names;
    bool hasX = false;
    const auto take = [&](const formula::Symbol& symbol) {
        const bool isVariable = spec.variableNamed(symbol.name) && (isXList || symbol.name == "x");
        if (symbol.name == "x" && !isVariable)
            throw FormulaError(symbol, concat("is not one of the variables, x1 to x", spec.variables, "."));
        if (symbol.name == "y" && !isAmong(spec.conditions, "y") && !settings.has("parameters.y"))
            throw FormulaError(symbol,
                               "a model cannot use: it gives y from x. If y is a parameter, list it in parameters.");
        if (isVariable || takeCondition(symbol.name, spec))
            hasX = true;
        else if (!isAmong(names, symbol.name))
            names.push_back(symbol.name);
    };
    if (given.isMap() && given.entries.empty())
        refuse(given, "formula", "a formula, or one for each y");
    for (const Entry& entry : given.isMap() ? given.entries : std::vector{Entry{.value = given}}) {
        spec.formulas.push_back(checkedFormula(entry.value, "formula", take));
        spec.texts.push_back(entry.value.text);
    }
    if (!hasX && names.size() > std::max<std::size_t>(entriesOf(settings.root().find("parameters")).size(), 1))
        settings.fail("formula",
                      concat("has no x, so ", join(names, ", "), " would all be parameters. Call its variable x."));
    return names;
}

void readTypedModel(const Settings& settings, FitSpec& spec)
{
    std::vector<std::string> names = readFormulas(settings, spec);
    std::vector<std::string> listed;
    for (const Entry& entry : entriesOf(settings.root().find("parameters"))) {
        if (entry.key == noiseName)
            continue;
        if (!isAmong(names, entry.key) &&
            (spec.variableNamed(entry.key) || entry.key == "pi" || isAmong(spec.conditions, entry.key)))
            refuseName(entry, "parameters", "already means something in a formula. Choose another name.");
        if (!isAmong(names, entry.key)) {
            const std::optional<std::string> slip = entry.key.size() > 2 ? nearest(entry.key, names) : std::nullopt;
            refuseName(entry, "parameters",
                       concat("is unused: the formula does not depend on it.",
                              slip ? concat(" Did you mean ", *slip, "?") : ""));
        }
        listed.push_back(entry.key);
    }
    if (std::ssize(names) > maxParameters)
        settings.fail("formula",
                      concat("has ", names.size(), " parameters, but the limit is ", maxParameters, " parameters."));
    for (const std::string& name : listed.size() == names.size() ? listed : names)
        spec.parameters.push_back(parameterOf(settings, name, nullptr));
}

void readDerived(const Settings& settings, FitSpec& spec)
{
    std::vector<std::string> known(spec.parameters.size());
    std::ranges::transform(spec.parameters, known.begin(), &Parameter::name);
    std::ranges::transform(spec.derived, std::back_inserter(known), &Derived::name);
    const auto take = [&](const formula::Symbol& symbol) {
        if (isAmong(known, symbol.name) || isAmong(spec.constants, symbol.name) || takeCondition(symbol.name, spec))
            return;
        const std::optional<std::string> slip = symbol.name.size() > 2 ? nearest(symbol.name, known) : std::nullopt;
        throw FormulaError(symbol, concat("is not ", alternatives(known), ". ",
                                          slip ? concat("Did you mean ", *slip, "?")
                                               : "A derived value depends on parameters and conditions only."));
    };
    for (const Entry& entry : entriesOf(settings.root().find("derived"))) {
        if (!formula::isName(entry.key) || spec.variableNamed(entry.key) || entry.key == "pi")
            refuseName(entry, "derived", "cannot name a value. Use letters, digits and _, but not x or pi.");
        spec.derived.push_back({entry.key, checkedFormula(entry.value, "derived." + entry.key, take)});
        known.push_back(entry.key);
    }
}

void readEither(const Settings& settings, FitSpec& spec)
{
    if (settings.has("model") == settings.has("formula")) {
        settings.fail("model", settings.has("model")
                                   ? "and formula are both given. Remove one."
                                   : concat("is missing. Choose ", settings.schema().find("model")->expectation(),
                                            ", or give a formula."));
    }
    if (settings.has("model"))
        readBuiltin(settings, spec);
    else
        readTypedModel(settings, spec);
}

void joinChannels(const Settings& settings, curves::CurveChoice& choice, FitSpec& spec)
{
    const std::span<const Entry> entries = entriesOf(settings.root().find("formula"));
    if (!entries.empty() && !choice.y.empty() &&
        !std::ranges::equal(entries, choice.y, {}, &Entry::key, [](const auto& y) { return y.node.text; }))
        settings.fail("y", "differs from the columns that formula names. Remove it.");
    for (const Entry& entry : entries.subspan(choice.y.empty() ? 0 : entries.size())) {
        choice.y.push_back({"formula", Node::plain(entry.key)});
        choice.y.back().node.origin = entry.origin;
    }
    if (spec.formulas.size() < 2)
        return;
    if (choice.y.size() != spec.formulas.size())
        settings.fail("y", "must be two columns for maxwell: the storage modulus, and then the loss modulus.");
    choice.joinsY = true;
    for (const curves::ColumnChoice& y : choice.y)
        spec.channels.push_back(y.node.text);
}

void checkSharing(const Settings& settings, const FitSpec& spec)
{
    for (const Parameter& parameter : spec.parameters) {
        const std::string key = concat("parameters.", parameter.name, ".shared");
        if (parameter.sharedBy && !parameter.sharedBy->empty() && !isAmong(spec.conditions, *parameter.sharedBy)) {
            settings.fail(
                key,
                concat("is ", inQuotes(*parameter.sharedBy), ", but must be true, or a name in conditions",
                       spec.conditions.empty() ? ", such as {plate: {mean: Plate}} or {plate: [1, 1, 2, 2]}" : ": ",
                       alternatives(spec.conditions), "."));
        }
        if (parameter.sharedBy && spec.choosesTerms)
            settings.fail(key, "needs the same peaks in every curve. Give terms a number.");
    }
}

/// An entry of `compare` as the keys of a job.
Node rivalKeys(const Node& entry)
{
    if (entry.isMap()) {
        checkKeys(entry, "compare", modelSettings());
        return entry;
    }
    if (!entry.isScalar())
        refuse(entry, "compare", "a list of models and formulas");
    if (formula::isName(entry.text) && !isAmong(builtinModelNames(), entry.text) && entry.text.size() > 2) {
        const std::optional<std::string> slip = nearest(entry.text, builtinModelNames());
        refuse(
            entry, "compare",
            concat("a list of built-in models and formulas", slip ? concat(", such as ", *slip) : ", such as a+b*x"));
    }
    Node keys{.kind = Node::Kind::Map, .origin = entry.origin};
    keys.entries.push_back({.key = isAmong(builtinModelNames(), entry.text) ? "model" : "formula", .value = entry});
    return keys;
}

} // namespace

void readModel(const Settings& settings, curves::CurveChoice& choice, FitSpec& spec)
{
    readEither(settings, spec);
    joinChannels(settings, choice, spec);
    checkSharing(settings, spec);
    readDerived(settings, spec);
}

std::vector<RivalModel> rivalsOf(const Settings& settings, const FitSpec& own)
{
    const Node* list = settings.root().find("compare");
    if (list && own.isBayes)
        settings.fail("compare", "ranks models by AICc, which needs method least_squares.");
    std::vector<RivalModel> rivals;
    for (const Node& entry : list ? list->items : std::vector<Node>()) {
        Node keys = rivalKeys(entry);
        if (const Node* x = settings.root().find("x"))
            keys.entries.push_back({.key = "x", .value = *x});
        FitSpec spec{.channels = own.channels,
                     .variables = own.variables,
                     .conditions = own.conditions,
                     .noise = own.noise,
                     .noiseSd = own.noiseSd,
                     .sigmaValue = own.sigmaValue,
                     .smoothers = own.smoothers,
                     .hasProfileIntervals = false};
        try {
            const Settings rival(std::move(keys), settings.schema(), {});
            readEither(rival, spec);
        } catch (const InputError& error) {
            throw InputError(entry.origin.place(), concat("in compare, ", error.cause()), "compare");
        }
        const std::string label = entry.isMap() ? inlineYaml(entry) : entry.text;
        if (spec.formulas.size() != own.formulas.size())
            settings.fail("compare",
                          concat("has ", inQuotes(label), ", which is for another number of y than the job's model."));
        for (Parameter& parameter : spec.parameters) {
            const auto same = std::ranges::find(own.parameters, parameter.name, &Parameter::name);
            parameter.sharedBy = same == own.parameters.end() || spec.choosesTerms ? std::nullopt : same->sharedBy;
        }
        if (spec.isGlobal() != own.isGlobal())
            settings.fail("compare",
                          concat("has ", inQuotes(label), ", which has none of the parameters that the job shares."));
        rivals.push_back({label, std::move(spec)});
    }
    return rivals;
}

} // namespace warpfit::curve_fit
