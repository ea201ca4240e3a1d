#include "core/analyses/power/output/headline.h"

#include "core/analyses/power/output/power_curves.h"
#include "core/analyses/power/output/report_tables.h"
#include "core/analyses/power/output/share_error.h"
#include "core/analyses/power/settings/design/nulls.h"
#include "core/analyses/power/settings/protocol/protocol_text.h"
#include "core/analyses/power/settings/stored_job.h"
#include "core/base/text.h"

namespace warpfit::power {
namespace {

using Row = std::vector<std::string>;

/// The rate of efficacy with its standard error, as text. Under the null it is the type I error, for which the futility
/// rule does not bind.
std::string efficacyWithError(const Table& table, std::size_t row, bool isNull)
{
    const double share = table.column(isNull ? "p_efficacy_nonbinding" : "p_efficacy").number(row);
    const double error = shareError(share, table.column("n_sims").number(row));
    return concat(percent(share), " (standard error ", roundedNumber(100 * error, 2), "%)");
}

bool hasDesignPrior(const Truth& truth)
{
    const auto isDrawn = [](const Quantity& quantity) { return quantity.distribution != Distribution::Fixed; };
    return isDrawn(truth.intercept) || isDrawn(truth.covariate) || isDrawn(truth.sigma) ||
           std::ranges::any_of(truth.effects, isDrawn);
}

Facts posteriorFacts(const Result& result)
{
    const Sheet sheet = posteriorSheet(result, maxSeries);
    const Row& header = sheet.rows.front();
    Facts facts;
    for (const Row& row : std::span(sheet.rows).subspan(1)) {
        Row parts;
        for (std::size_t i = 3; i < row.size(); ++i)
            parts.push_back(concat(header[i], ": ", row[i].empty() ? "none" : row[i]));
        facts.push_back({result.summary.at("result").at("conditions") == 1 ? row[1] : concat(row[0], ", ", row[1]),
                         join(parts, "; ")});
    }
    return facts;
}

/// The margins that are not the usual one of no effect.
std::string marginsInWords(const TrialCondition& condition)
{
    std::vector<std::string> margins;
    for (const int criterion : condition.weakestCriteria()) {
        if (condition.effectAt(criterion) != 0 || !condition.design.model.hasControl)
            margins.push_back(marginInWords(condition, criterion));
    }
    return margins.empty() ? "" : concat(margins.size() > 1 ? "; margins: " : "; margin: ", join(margins, " and "));
}

/// The stress test's worst type I error, where that is over three standard errors above its condition's own.
std::optional<Fact> stressFact(const Result& result)
{
    if (!result.tables.contains("stress"))
        return std::nullopt;
    const Table& stress = result.tables.at("stress");
    const Table& nulls = result.tables.at("null");
    const double trials = result.summary.at("result").at("stress_trials");
    std::optional<Fact> fact;
    double worst = 0;
    for (std::size_t row = 0; row < stress.rowCount(); ++row) {
        const auto condition = static_cast<std::size_t>(stress.column("condition").number(row)) - 1;
        const double error = stress.column("type_one_error").number(row);
        if (condition >= nulls.rowCount() || error <= worst)
            continue;
        const double own = nulls.column("p_efficacy_nonbinding").number(condition);
        if (error > own + 3 * std::hypot(shareError(error, trials),
                                         shareError(own, nulls.column("n_sims").number(condition)))) {
            worst = error;
            const std::string name = conditionName(result.table, condition);
            fact = {"Worst type I error", concat(percent(error, 2), ", where ", variationInWords(stress, row),
                                                 name.empty() ? "" : ", at " + name)};
        }
    }
    return fact;
}

/// The headline for a curve of power against size: the first size that reaches the target, or else the largest.
Fact curveFact(const Result& result, const Study& study, const Curve& curve)
{
    const Table& table = result.table;
    const double target = study.isSearch() ? study.targetPower() : 0.8;
    const auto enough = std::ranges::find_if(
        curve.rows, [&](std::size_t row) { return table.column("p_efficacy").number(row) >= target; });
    const std::size_t row = enough == curve.rows.end() ? curve.rows.back() : *enough;
    const TrialCondition condition = conditionIn(result, study, row);
    std::string answer = concat(
        efficacyWithError(table, row, isOwnNull(condition)), " with ", table.column("n_total").text(row), " patients",
        study.search().isOfEvents ? concat(" and ", table.column("events").text(row), " events") : "");
    if (curve.rows.size() > 1 || study.isSearch())
        answer += enough == curve.rows.end()
                      ? ", the most tried"
                      : concat(study.isSearch() ? ", the fewest that reach " : ", the fewest tried that reach ",
                               percent(target));
    if (table.column("n_mean").number(row) < table.column("n_total").number(row) - 0.5)
        answer += concat("; ", rounded(table.column("n_mean").number(row)), " analysed on average");
    if (study.calibratedAlpha())
        answer += concat("; threshold ", thresholdText(table.column("threshold").number(row)));
    if (!isOwnNull(condition) && result.tables.contains("null"))
        answer += concat("; type I error ", typeOneError(result, row));
    if (const std::string effect = effectInWords(condition); !effect.empty())
        answer += concat("; ", effect);
    answer += marginsInWords(condition);
    const std::string measure =
        isOwnNull(condition) ? "Type I error" : (hasDesignPrior(condition.design.truth) ? "Assurance" : "Power");
    return {curve.name.empty() ? measure : concat(measure, " at ", curve.name), std::move(answer)};
}

} // namespace

Facts powerHeadline(const Result& result)
{
    const Json& own = result.summary.at("result");
    Facts facts;
    std::size_t count = result.table.rowCount();
    if (taskOf(result) == TaskKind::Analyse) {
        facts = posteriorFacts(result);
    } else if (taskOf(result) == TaskKind::Train) {
        count = 0;
        facts.push_back(
            {"Loss", concat(rounded(result.table.column("loss").number(result.table.rowCount() - 1)), " at the end")});
    } else {
        const Study study = studyOf(result);
        const std::vector<Curve> curves = curvesAlong(result.table, sizeKey);
        count = curves.size();
        for (const Curve& curve : std::span(curves).first(std::min(count, maxSeries)))
            facts.push_back(curveFact(result, study, curve));
        if (const std::optional<Fact> stress = stressFact(result))
            facts.push_back(*stress);
    }
    if (count > maxSeries)
        facts.push_back(
            {"More", concat("the table has all ", counted(static_cast<std::int64_t>(result.table.rowCount()), "row"))});
    if (own.contains("pilot")) {
        const Pilot pilot = Pilot::fromJson(own.at("pilot"));
        Row effects(pilot.effects.size());
        std::ranges::transform(pilot.effects, effects.begin(), [](double effect) { return rounded(effect); });
        const auto said = [](const char* name, double value) {
            return std::isnan(value) ? "" : concat("; ", name, " ", rounded(value));
        };
        facts.push_back({"Pilot estimates", concat("effect ", join(effects, ", "), said("intercept", pilot.intercept),
                                                   said("covariate", pilot.covariate), said("sigma", pilot.sigma))});
    }
    facts.push_back({"Engine", own.at("engine")});
    if (own.contains("calibration")) {
        const Json& calibration = own.at("calibration");
        facts.push_back({"Calibration", concat("the network ", calibration.at("passed") ? "passed" : "failed",
                                               ", with a Kolmogorov distance of ", rounded(calibration.at("ks"), 2),
                                               "; the limit is 0.01")});
    }
    if (own.contains("audit")) {
        const Json& audit = own.at("audit");
        facts.push_back(
            {"Audit", concat(own.at("engine") == "neural" ? "neural" : "auto", " and MCMC decide ",
                             percent(audit.at("decisions_agree")), " of ", counted(audit.at("trials"), "trial"),
                             " alike; their probabilities differ by at most ", rounded(audit.at("max_error"), 2),
                             audit.at("within_sampling_error") ? ", within" : ", beyond", " sampling error")});
    }
    return facts;
}

} // namespace warpfit::power
