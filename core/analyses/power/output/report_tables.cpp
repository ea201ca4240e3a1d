#include "core/analyses/power/output/report_tables.h"

#include "core/analyses/power/output/power_curves.h"
#include "core/analyses/power/output/power_table.h"
#include "core/analyses/power/output/share_error.h"
#include "core/analyses/power/settings/design/model_settings.h"
#include "core/analyses/power/settings/protocol_text.h"
#include "core/analyses/power/settings/stored_job.h"
#include "core/base/text.h"

namespace warpfit::power {
namespace {

using Row = std::vector<std::string>;

std::string rounded(double value, int digits = 4)
{
    return std::isnan(value) ? "" : roundedNumber(value, digits);
}

/// Without the columns that have nothing below their header.
Sheet withoutEmptyColumns(const Sheet& sheet)
{
    Sheet columns = transposed(sheet);
    std::erase_if(columns.rows, [](const Row& column) {
        return std::all_of(column.begin() + 1, column.end(), std::mem_fn(&std::string::empty));
    });
    return transposed(columns);
}

bool isEverAboveZero(const Table& table, const char* column)
{
    return std::ranges::any_of(TableRows(table).numbers(column), [](double value) { return value > 0; });
}

std::string typeOneError(const Result& result, std::size_t row, const char* column = "p_efficacy_nonbinding")
{
    const auto null = result.tables.find("null");
    return null == result.tables.end() ? "" : percent(null->second.column(column).number(row), 2);
}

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

/// The headline for a curve of power against size: the first size that reaches the target, or else the largest.
Fact curveFact(const Result& result, const Study& study, const Curve& curve)
{
    const Table& table = result.table;
    const double target = study.isSearch() ? study.targetPower() : 0.8;
    const auto enough = std::ranges::find_if(
        curve.rows, [&](std::size_t row) { return table.column("p_efficacy").number(row) >= target; });
    const std::size_t row = enough == curve.rows.end() ? curve.rows.back() : *enough;
    const TrialCondition condition = conditionIn(result, study, row);
    std::string answer = concat(efficacyWithError(table, row, condition.isNull()), " with ",
                                table.column("n_total").text(row), " patients");
    if (curve.rows.size() > 1 || study.isSearch())
        answer += enough == curve.rows.end()
                      ? ", the most tried"
                      : concat(study.isSearch() ? ", the fewest that reach " : ", the fewest tried that reach ",
                               percent(target));
    if (table.column("p_early").number(row) > 0)
        answer += concat("; ", rounded(table.column("n_mean").number(row)), " analysed on average");
    if (study.calibratedAlpha())
        answer += concat("; threshold ", thresholdText(table.column("threshold").number(row)));
    if (!condition.isNull() && result.tables.contains("null"))
        answer += concat("; type I error ", typeOneError(result, row));
    if (const std::string effect = effectInWords(condition); !effect.empty())
        answer += concat("; ", effect);
    const std::string measure =
        condition.isNull() ? "Type I error" : (hasDesignPrior(condition.design.truth) ? "Assurance" : "Power");
    return {curve.name.empty() ? measure : concat(measure, " at ", curve.name), std::move(answer)};
}

} // namespace

Sheet transposed(const Sheet& sheet)
{
    Sheet turned{std::vector<Row>(sheet.rows.front().size())};
    for (const Row& row : sheet.rows) {
        for (std::size_t i = 0; i < row.size(); ++i)
            turned.rows[i].push_back(row[i]);
    }
    return turned;
}

Sheet characteristicsSheet(const Result& result, const Study& study, std::size_t first, std::size_t count)
{
    const Table& table = result.table;
    const bool stopsEarly = isEverAboveZero(table, "p_early");
    const bool hasFutility = isEverAboveZero(table, "p_futility");
    const bool losesPatients = isEverAboveZero(table, "dropped_mean");
    Sheet sheet{{{}}};
    for (std::size_t row = first; row < std::min(first + count, table.rowCount()); ++row) {
        const auto number = [&](const char* column) { return table.column(column).number(row); };
        Facts cells{{"Condition", concat(row + 1)}};
        for (const Column* column : variedColumns(table)) {
            if (column->name != sizeKey)
                cells.push_back({keyLabel(column->name), column->text(row)});
        }
        cells.insert(cells.end(), {{"True effect", effectInWords(conditionIn(result, study, row))},
                                   {"Patients", table.column("n_total").text(row)},
                                   {"Final threshold", thresholdText(number("threshold"))},
                                   {"Power", percent(number("p_efficacy"))},
                                   {"Its standard error", percent(number("se_efficacy"), 2)},
                                   {"Type I error", typeOneError(result, row)},
                                   {"With binding futility",
                                    hasFutility && stopsEarly ? typeOneError(result, row, "p_efficacy") : ""},
                                   {"Futility", hasFutility ? percent(number("p_futility")) : ""},
                                   {"Early stop", stopsEarly ? percent(number("p_early")) : ""},
                                   {"Mean analysed", stopsEarly || losesPatients ? rounded(number("n_mean")) : ""},
                                   {"Mean enrolled", stopsEarly ? rounded(number("enrolled_mean")) : ""},
                                   {"Mean events", rounded(number("events_mean"))},
                                   {"Mean duration", rounded(number("duration_mean"), 3)}});
        sheet.rows.front().resize(cells.size());
        std::ranges::transform(cells, sheet.rows.front().begin(), &Fact::label);
        std::ranges::transform(cells, std::back_inserter(sheet.rows.emplace_back()), &Fact::value);
    }
    return withoutEmptyColumns(sheet);
}

Sheet looksSheet(const Result& result, const Study& study, std::size_t condition)
{
    const TrialCondition design = conditionIn(result, study, condition);
    const Rules& rules = design.design.rules;
    const Table& looks = result.tables.at("looks");
    const Numbers numbers = TableRows(looks).numbers("condition");
    const auto first =
        static_cast<std::size_t>(std::ranges::find(numbers, static_cast<double>(condition + 1)) - numbers.begin());
    Sheet sheet{{{"Look", "Mean analysed", "Mean time", "Efficacy threshold", "Futility threshold",
                  "Settled for efficacy", "Settled for futility"}}};
    for (std::size_t look = 0; look < design.looks.size() && first + look < looks.rowCount(); ++look) {
        const auto number = [&](const char* column) { return looks.column(column).number(first + look); };
        std::array<Row, 2> thresholds;
        for (int criterion = 0; criterion < rules.criteria(); ++criterion)
            thresholds.at(criterion < rules.efficacyCount ? 0 : 1)
                .push_back(thresholdText(criterion == 0 ? number("threshold") : design.thresholds[criterion][look]));
        sheet.rows.push_back({concat(look + 1), rounded(number("n_mean")), rounded(number("time_mean"), 3),
                              join(thresholds[0], " and "), join(thresholds[1], " and "),
                              percent(number("p_efficacy"), 2),
                              rules.futilityCount > 0 ? percent(number("p_futility"), 2) : ""});
    }
    return withoutEmptyColumns(sheet);
}

Sheet heatMap(const Table& table, const std::string& key)
{
    constexpr std::size_t maxRows = 100;
    constexpr std::size_t maxColumns = 40;
    std::vector<Curve> curves = curvesAlong(table, key);
    curves.resize(std::min(curves.size(), maxRows));
    const Column& axis = axisColumn(table, key);
    Row header{keyLabel(key)};
    for (const Curve& curve : curves) {
        for (const std::size_t row : curve.rows) {
            if (header.size() <= maxColumns && std::ranges::count(header, axis.text(row)) == 0)
                header.push_back(axis.text(row));
        }
    }
    Sheet sheet{{header}};
    for (const Curve& curve : curves) {
        Row& cells = sheet.rows.emplace_back(header.size());
        Numbers& shades = sheet.shades.emplace_back(header.size(), notANumber);
        cells.front() = curve.name;
        for (const std::size_t row : curve.rows) {
            if (const auto place = static_cast<std::size_t>(std::ranges::find(header, axis.text(row)) - header.begin());
                place < header.size())
                cells[place] = percent(shades[place] = table.column("p_efficacy").number(row));
        }
    }
    return sheet;
}

Sheet posteriorSheet(const Result& result, std::size_t maxRows)
{
    const Table& table = result.table;
    const Family family = familyOf(settingsOf(result));
    Sheet sheet{
        {{"Data set", "Arm", "Patients", "Effect", "95% interval",
          family == Family::Logistic ? "Odds ratio" : "Hazard ratio", "Probability of efficacy", "R-hat", "ESS"}}};
    for (std::size_t row = 0; row < std::min(table.rowCount(), maxRows); ++row) {
        const auto number = [&](const char* column) { return table.column(column).number(row); };
        const auto ratio = [&](const char* column) { return rounded(std::exp(number(column)), 3); };
        Row& cells = sheet.rows.emplace_back(
            Row{table.column("dataset").text(row), table.column("arm").text(row), table.column("n").text(row)});
        if (!std::isnan(number("mean"))) {
            cells.insert(
                cells.end(),
                {withUncertainty(number("mean"), number("sd")),
                 concat(rounded(number("q025"), 3), " to ", rounded(number("q975"), 3)),
                 family == Family::Linear ? "" : concat(ratio("q500"), " (", ratio("q025"), " to ", ratio("q975"), ")"),
                 rounded(number("prob_efficacy"), 4), rounded(number("rhat")), rounded(number("ess"), 2)});
        }
        cells.resize(sheet.rows.front().size());
    }
    return withoutEmptyColumns(sheet);
}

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
