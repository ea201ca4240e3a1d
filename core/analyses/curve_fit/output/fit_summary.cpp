#include "core/analyses/curve_fit/output/fit_summary.h"

#include "core/base/text.h"
#include "core/math/statistics.h"
#include "core/solvers/quantiles.h"

namespace warpfit::curve_fit {
namespace {

/// The advice for each status, in the order of Status.
constexpr std::array advice{
    "",
    "a parameter ended on a bound, so it has no error, and the others' errors take it as fixed.",
    "the data cannot tell the parameters apart, so they have no errors. Fix one, or choose a simpler model.",
    "the solver gave up, most often because a parameter runs off without end. Give it bounds, or fix it.",
    "the model has no finite value at any start that was tried (under log noise it must be positive, and a power needs "
    "an x that is not negative). Check the "
    "formula at "
    "every x, or give starts.",
    "a fit needs more points than it has free parameters.",
    "R-hat is over 1.01, an ESS is under 400, the sampler diverged, or the posterior has a second mode. For "
    "divergences, narrow the priors, or fix a parameter that the data barely show. For the first two, raise "
    "sampler.draws and sampler.warmup.",
    "a step could not take its x.",
};

/// "109 (95%: above 32.7)". It is empty where ± says as much: where neither limit is a quarter further than the other,
/// or than Wald's.
std::string intervalText(const Result& result, const std::string& name, std::size_t curve)
{
    const Table& table = result.table;
    const auto [value, error, low, high] =
        std::array{table.column(name).number(curve), table.column(name + "_se").number(curve),
                   table.column(name + "_lo").number(curve), table.column(name + "_hi").number(curve)};
    if (std::isnan(error) && std::isnan(low) && std::isnan(high))
        return "";
    const Json& own = result.summary.at("result");
    const double level = own.value("level", 0.95);
    const bool hasDof = own.at("method") != "bayes" && table.column("dof").number(curve) >= 1;
    const double wald =
        -error * studentQuantile((1 - level) / 2, hasDof ? table.column("dof").number(curve) : unbounded);
    const auto [shorter, longer] = std::minmax({value - low, high - value});
    if (error == 0 || (isFinite(low + high) && longer <= 1.25 * std::min(shorter, wald)))
        return "";
    const double finest =
        std::fmin(value - low > 0 ? value - low : notANumber, high - value > 0 ? high - value : notANumber);
    const int digits =
        2 + static_cast<int>(std::clamp(std::fmax(std::ceil(std::log10(std::abs(value) / finest)), 1), 1.0, 12.0));
    const auto text = [digits](double number) { return roundedNumber(number, digits); };
    std::string range = std::isnan(low) ? "no limit either way" : concat("above ", text(low));
    if (!std::isnan(high))
        range = std::isnan(low) ? concat("below ", text(high)) : concat(text(low), " to ", text(high));
    return concat(text(value), " (", roundedNumber(100 * level, 4), "%: ", range, ")");
}

/// The columns that say how well a least-squares fit suits its curve, with their labels.
std::vector<std::array<std::string, 2>> goodnessColumns(const Result& result)
{
    const std::vector<std::string> quantities = quantityNames(result);
    std::vector<std::array<std::string, 2>> found;
    for (const auto& [column, label] : {std::pair{"r2", "R²"}, {"aicc", "AICc"}, {"p_fit", "p of the fit"}}) {
        if (result.summary.at("result").at("method") != "bayes" && std::ranges::count(quantities, column) == 0 &&
            std::ranges::count(result.table.columns, column, &Column::name) > 0)
            found.push_back({column, label});
    }
    return found;
}

std::string perCurveText(const Result& result, const std::vector<std::string>& names, std::size_t curve)
{
    std::vector<std::string> parts;
    for (const std::string& name : names) {
        if (!std::isnan(result.table.column(name).number(curve)))
            parts.push_back(concat(name, " ", quantityText(result, name, curve)));
    }
    if (const std::string status = result.table.column("status").text(curve); status != "ok")
        parts.push_back(status);
    const std::string goodness = goodnessText(result, curve);
    return concat(join(parts, ", "), goodness.empty() ? "" : "\n", goodness);
}

/// "median 2.5, the middle 90% from 2.1 to 3 s"
std::string spreadText(const Result& result, const std::string& column)
{
    Numbers values = result.kept().numbers(column);
    std::erase_if(values, std::not_fn(isFinite<double>));
    if (values.empty())
        return "";
    const auto at = [&](double share) { return roundedNumber(quantile(values, share), 4); };
    const std::string& unit = result.table.column(column).unit;
    return concat("median ", at(0.5), ", the middle 90% from ", at(0.05), " to ", at(0.95), unit.empty() ? "" : " ",
                  unit);
}

/// Each model with its weight, or for several curves with the number in which it is the best.
std::string comparisonText(const Table& comparison, std::size_t curves)
{
    const std::size_t models = comparison.rowCount() / curves;
    const Column& weights = comparison.column("weight");
    std::vector<std::int64_t> wins(models);
    for (std::size_t first = 0; first < comparison.rowCount(); first += models) {
        std::size_t best = 0;
        for (std::size_t model = 1; model < models; ++model)
            best = weights.number(first + model) > std::fmax(weights.number(first + best), 0) ? model : best;
        wins[best] += std::isnan(weights.number(first + best)) ? 0 : 1;
    }
    std::vector<std::string> lines;
    for (std::size_t model = 0; model < models; ++model) {
        const std::string weight =
            std::isnan(weights.number(model)) ? "no AICc" : "weight " + roundedNumber(weights.number(model), 2);
        lines.push_back(concat(comparison.column("model").text(model), ": ",
                               curves > 1 ? "best for " + counted(wins[model], "curve") : weight));
    }
    return join(lines, "\n");
}

} // namespace

std::vector<std::string> modelWarnings(const FitSpec& spec, const FitInput& input)
{
    using enum BuiltinModel::Kind;
    std::vector<std::string> doubts;
    const BuiltinModel::Kind kind = spec.builtin ? spec.builtin->kind : General;
    for (const std::string& unit : input.units[1].texts) {
        if (kind == Viscosity && tables::conversion(unit, "Pa"))
            doubts.push_back(
                concat("y is in ", unit, ", a stress, but ", spec.builtin->choice.name,
                       " is a model of viscosity. Choose the viscosity as y, or the model herschel_bulkley."));
        if (kind == Stress && tables::conversion(unit, "Pa·s"))
            doubts.push_back(
                concat("y is in ", unit, ", a viscosity, but ", spec.builtin->choice.name, " is a model of stress."));
    }
    if ((kind == Viscosity || kind == Stress) && tables::conversion(input.xUnit, "s"))
        doubts.push_back(
            concat("x is in ", input.xUnit, ", a time, but ", spec.builtin->choice.name, " takes a shear rate."));
    const LoadedCurves first = input.load(std::array{std::int64_t{0}}, {});
    const std::span<const double> x = first.parts.front().column(0);
    if (kind == Temperature && input.xUnit.empty() && !x.empty() && std::ranges::min(x) < 150)
        doubts.emplace_back("x has no unit, so it is taken to be in K. If it is in °C, set units.x to °C.");
    return doubts;
}

std::vector<std::string> statusWarnings(const CurveFitSpec& spec, const FitInput& input, const Estimates& estimates)
{
    const std::vector<Status>& statuses = estimates.statuses;
    std::vector<std::string> sentences;
    for (std::size_t i = 1; i < statusNames.size(); ++i) {
        const auto first = std::ranges::find(statuses, static_cast<Status>(i));
        if (first == statuses.end())
            continue;
        const auto curve = first - statuses.begin();
        const auto others = std::ranges::count(statuses, *first) - 1;
        const std::string counts =
            *first == Status::TooFewPoints
                ? concat(
                      " It has ", counted(input.counts[curve], "point"), " for ",
                      counted(std::ranges::count_if(spec.fit.parameters,
                                                    [](const Parameter& one) { return !one.fixed && !one.sharedBy; }),
                              "parameter"),
                      spec.curves.choice.range ? ", within the range." : ".")
                : "";
        sentences.push_back(concat("Curve ", curve, " (", inQuotes(input.names.text(curve)), ")",
                                   others > 0 ? concat(" and ", groupedNumber(others), " more are ") : " is ",
                                   statusNames[i], ": ", advice[i], counts));
    }
    if (std::ranges::all_of(statuses, [](Status status) {
            return status == Status::BadStart || status == Status::TooFewPoints || status == Status::BadX;
        })) {
        sentences.insert(sentences.end(), input.warnings.begin(), input.warnings.end());
        throw InputError({input.files.front().path}, concat("no curve could be fitted. ", join(sentences, " ")));
    }
    return sentences;
}

Json fitSummary(const FitSpec& spec, const FitInput& input, const Estimates& estimates)
{
    Json summary = {{"model", spec.builtin ? Json(spec.builtin->choice.name) : Json()},
                    {"formula", spec.text()},
                    {"method", spec.isBayes ? "bayes" : "least_squares"},
                    {"noise", noiseNames.at(static_cast<std::size_t>(spec.noise))},
                    {"parameters", Json::array()},
                    {"derived", Json::array()},
                    {"x", input.xLabel},
                    {"y", input.yLabel},
                    {"x_unit", input.xUnit},
                    {"y_unit", input.yUnit}};
    for (const Parameter& parameter : spec.parameters)
        summary["parameters"].push_back(parameter.name);
    for (const Derived& derived : spec.derived)
        summary["derived"].push_back(derived.name);
    for (const Parameter& parameter : spec.parameters) {
        if (parameter.sharedBy && !parameter.fixed)
            summary["shared"][parameter.name] = parameter.sharedBy->empty() ? Json(true) : Json(*parameter.sharedBy);
    }
    summary["level"] = spec.interval.level;
    if (!spec.isBayes)
        return summary;

    double rhat = notANumber;
    double ess = notANumber;
    for (const Quantity& quantity : estimates.quantities) {
        for (std::size_t curve = 0; curve < estimates.statuses.size(); ++curve) {
            rhat = std::fmax(rhat, quantity.columns[5][curve]);
            ess = std::fmin(ess, quantity.columns[6][curve]);
        }
    }
    std::int64_t divergences = 0;
    for (const double count : std::get<Numbers>(estimates.statistics.front().values))
        divergences += count > 0 ? std::llround(count) : 0;
    summary.update({{"max_rhat", rhat}, {"min_ess_bulk", ess}, {"divergences", divergences}});
    return summary;
}

std::vector<std::string> quantityNames(const Result& result)
{
    const Json& own = result.summary.at("result");
    std::vector<std::string> names = own.at("parameters");
    if (own.at("method") == "bayes")
        names.emplace_back("noise_sd");
    for (const Json& name : own.at("derived"))
        names.push_back(name);
    return names;
}

std::string quantityText(const Result& result, const std::string& name, std::size_t curve)
{
    const Column& column = result.table.column(name);
    if (std::isnan(column.number(curve)))
        return "";
    const std::string interval = intervalText(result, name, curve);
    return concat(interval.empty()
                      ? withUncertainty(column.number(curve), result.table.column(name + "_se").number(curve))
                      : interval,
                  column.unit.empty() ? "" : " ", column.unit);
}

std::string goodnessText(const Result& result, std::size_t curve)
{
    std::vector<std::string> parts;
    for (const auto& [column, label] : goodnessColumns(result)) {
        const double value = result.table.column(column).number(curve);
        if (!std::isnan(value))
            parts.push_back(concat(label, " ", roundedNumber(value, column == "p_fit" ? 2 : 5),
                                   column == "p_fit" && value < 0.001 ? " (the model misses the data)" : ""));
    }
    return join(parts, ", ");
}

Facts fitHeadline(const Result& result)
{
    const Json& own = result.summary.at("result");
    const auto text = [&own](const char* key) { return own.at(key).is_string() ? own.at(key).get<std::string>() : ""; };
    std::vector<std::string> names = quantityNames(result);
    const std::size_t count = result.table.rowCount();
    constexpr std::size_t maxListed = 12;
    Facts facts;
    std::erase_if(names, [&](const std::string& name) {
        const bool isOne = count == 1 || (own.contains("shared") && own.at("shared").value(name, Json()) == true);
        const Numbers values = isOne ? result.kept().numbers(name) : Numbers();
        if (const auto first = std::ranges::find_if(values, isFinite<double>); first != values.end())
            facts.push_back(
                {count == 1 ? name : name + ", shared", quantityText(result, name, first - values.begin())});
        return isOne;
    });
    if (count == 1 && !goodnessText(result, 0).empty())
        facts.push_back({"Fit", goodnessText(result, 0)});
    for (std::size_t curve = 0; curve < count && count > 1 && count <= maxListed; ++curve)
        facts.push_back({concat("Curve ", curve),
                         concat(result.table.column("name").text(curve), "\n", perCurveText(result, names, curve))});
    for (std::size_t i = 0; i < names.size() && count > maxListed; ++i)
        facts.push_back({names[i], spreadText(result, names[i])});
    for (const auto& [column, label] :
         count > maxListed ? goodnessColumns(result) : std::vector<std::array<std::string, 2>>()) {
        const auto isLow = [](double p) { return p < 0.05; };
        facts.push_back(
            {label, column == "p_fit"
                        ? concat("under 0.05 in ",
                                 counted(std::ranges::count_if(result.kept().numbers(column), isLow), "curve"),
                                 "; chance would give ", groupedNumber(std::llround(0.05 * static_cast<double>(count))))
                        : spreadText(result, column)});
    }
    if (result.tables.contains("comparison"))
        facts.push_back({"Comparison", comparisonText(result.tables.at("comparison"), count)});

    constexpr std::size_t longestShown = 120;
    const bool showsFormula = text("model").empty() || text("formula").size() <= longestShown;
    facts.push_back({"Model", concat(text("model"), text("model").empty() || !showsFormula ? "" : ": ",
                                     showsFormula ? text("formula") : "", ", with ", text("noise"), " noise")});
    facts.push_back({"Curves", curves::statusText(own.at("status_counts"))});
    if (text("method") == "bayes") {
        facts.push_back({"Sampler", concat("R-hat at most ", roundedNumber(numberOrNan(own.at("max_rhat")), 4),
                                           ", bulk ESS at least ", roundedNumber(numberOrNan(own.at("min_ess_bulk"))),
                                           ", ", counted(own.at("divergences"), "divergence"))});
    }
    return facts;
}

} // namespace warpfit::curve_fit
