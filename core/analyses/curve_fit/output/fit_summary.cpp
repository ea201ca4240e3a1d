#include "core/analyses/curve_fit/output/fit_summary.h"

#include "core/base/text.h"
#include "core/math/statistics.h"

namespace warpfit::curve_fit {
namespace {

/// The advice for each status, in the order of Status.
constexpr std::array advice{
    "",
    "a parameter ended on a bound, so it has no error, and the others' errors take it as fixed.",
    "the data cannot tell the parameters apart, so they have no errors. Fix one, or choose a simpler model.",
    "the solver gave up. Give better starts, or bounds.",
    "the model has no finite value at any start (under log noise it must be positive). Give other starts.",
    "a fit needs more points than it has free parameters.",
    "R-hat is over 1.01, an ESS is under 400, or the sampler diverged. For divergences, raise sampler.target_accept "
    "to 0.95 or more, narrow the priors, or fix a parameter that the data barely show; otherwise raise sampler.draws "
    "and sampler.warmup.",
    "a step could not take its x.",
};

std::string perCurveText(const Result& result, const std::vector<std::string>& names, std::size_t curve)
{
    std::vector<std::string> parts;
    for (const std::string& name : names) {
        if (!std::isnan(result.table.column(name).number(curve)))
            parts.push_back(concat(name, " ", quantityText(result.table, name, curve)));
    }
    if (const std::string status = result.table.column("status").text(curve); status != "ok")
        parts.push_back(status);
    return join(parts, ", ");
}

} // namespace

std::vector<std::string> modelWarnings(const FitSpec& spec, const curves::CurveInput& input)
{
    using enum BuiltinModel::Kind;
    std::vector<std::string> doubts;
    const BuiltinModel::Kind kind = spec.builtin ? spec.builtin->kind : General;
    for (const std::string& unit : input.units[1].texts) {
        if (kind == Viscosity && tables::conversion(unit, "Pa"))
            doubts.push_back(
                concat("y is in ", unit, ", a stress, but ", spec.builtin->name,
                       " is a model of viscosity. Choose the viscosity as y, or the model herschel_bulkley."));
        if (kind == Stress && tables::conversion(unit, "Pa·s"))
            doubts.push_back(
                concat("y is in ", unit, ", a viscosity, but ", spec.builtin->name, " is a model of stress."));
    }
    if ((kind == Viscosity || kind == Stress) && tables::conversion(input.xUnit, "s"))
        doubts.push_back(concat("x is in ", input.xUnit, ", a time, but ", spec.builtin->name, " takes a shear rate."));
    const std::span<const double> x = input.curves.column(0, 0);
    if (kind == Temperature && input.xUnit.empty() && !x.empty() && std::ranges::min(x) < 150)
        doubts.emplace_back("x has no unit, so it is taken to be in K. If it is in °C, set units.x to °C.");
    return doubts;
}

std::vector<std::string> statusWarnings(const CurveFitSpec& spec, const curves::CurveInput& input,
                                        const Estimates& estimates)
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
                ? concat(" It has ", counted(input.curves[curve].count, "point"), " for ",
                         counted(std::ranges::count_if(spec.fit.parameters,
                                                       [](const Parameter& one) { return !one.fixed; }),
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

Json fitSummary(const FitSpec& spec, const curves::CurveInput& input, const Estimates& estimates)
{
    constexpr std::array noiseNames{"constant", "log", "sigma"};
    Json summary = {{"model", spec.builtin ? Json(spec.builtin->name) : Json()},
                    {"formula", spec.text},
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
    if (!spec.isBayes)
        return summary;

    double rhat = notANumber;
    double ess = notANumber;
    for (const Quantity& quantity : estimates.quantities) {
        for (const DrawSummary& value : quantity.values) {
            rhat = std::fmax(rhat, value.rhat);
            ess = std::fmin(ess, value.essBulk);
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

std::string quantityText(const Table& table, const std::string& name, std::size_t curve)
{
    const Column& column = table.column(name);
    if (std::isnan(column.number(curve)))
        return "";
    return concat(withUncertainty(column.number(curve), table.column(name + "_se").number(curve)),
                  column.unit.empty() ? "" : " ", column.unit);
}

Facts fitHeadline(const Result& result)
{
    const Json& own = result.summary.at("result");
    const auto text = [&own](const char* key) { return own.at(key).is_string() ? own.at(key).get<std::string>() : ""; };
    const std::vector<std::string> names = quantityNames(result);
    const std::size_t count = result.table.rowCount();
    constexpr std::size_t maxListed = 12;
    Facts facts;
    for (std::size_t i = 0; i < names.size() && count == 1; ++i)
        facts.push_back({names[i], quantityText(result.table, names[i], 0)});
    for (std::size_t curve = 0; curve < count && count > 1 && count <= maxListed; ++curve)
        facts.push_back({concat("Curve ", curve),
                         concat(result.table.column("name").text(curve), "\n", perCurveText(result, names, curve))});
    for (std::size_t i = 0; i < names.size() && count > maxListed; ++i) {
        const Numbers values = result.kept().numbers(names[i]);
        const auto at = [&](double share) { return roundedNumber(quantile(values, share), 4); };
        facts.push_back({names[i], concat("median ", at(0.5), ", the middle 90% from ", at(0.05), " to ", at(0.95), " ",
                                          result.table.column(names[i]).unit)});
    }

    facts.push_back({"Model", concat(text("model"), text("model").empty() ? "" : ": ", text("formula"), ", with ",
                                     text("noise"), " noise")});
    facts.push_back({"Curves", curves::statusText(own.at("status_counts"))});
    if (text("method") == "bayes") {
        facts.push_back({"Sampler", concat("R-hat at most ", roundedNumber(numberOrNan(own.at("max_rhat")), 4),
                                           ", bulk ESS at least ", roundedNumber(numberOrNan(own.at("min_ess_bulk"))),
                                           ", ", counted(own.at("divergences"), "divergence"))});
    }
    return facts;
}

} // namespace warpfit::curve_fit
