#include "core/analyses/power/output/boundary_table.h"

#include "core/analyses/power/kernel/enrolment.h"
#include "core/analyses/power/settings/protocol/protocol_text.h"
#include "core/analyses/power/settings/stored_job.h"
#include "core/base/text.h"
#include "core/solvers/quantiles.h"

// The observed effect that just meets a threshold is approximate. It takes each arm's likelihood and prior as normal,
// the look's mean sizes, and a control that is observed at its true value. It is left out for a mixture prior, and once
// arms have adapted. For normal priors by arm or on the effect it takes sigma as known.

#include <utility>

namespace warpfit::power {
namespace {

struct Moments {
    double mean;
    double variance;
};

double rateOf(double level)
{
    return 1 / (1 + std::exp(-level));
}

class ObservedEffect {
public:
    ObservedEffect(const TrialCondition& condition, double patients, double events)
        : m_condition(condition), m_model(condition.design.model), m_count(m_model.isSurvival() ? events : patients)
    {
    }

    /// On the scale of the criterion's margin.
    [[nodiscard]] std::string text(int criterion, double tail) const
    {
        const Rules& rules = m_condition.design.rules;
        const bool isTested = tail > 0 && m_count > m_model.arms + 1;
        if (!isTested || m_model.control.count > 1 || m_model.treated.count > 1)
            return {};
        const JobMargin margin = m_condition.margins[rules.marginOf[criterion]];
        const double degrees =
            m_model.estimatesSigma() ? m_count - m_model.arms - (m_model.hasCovariate ? 1 : 0) : unbounded;
        const double wanted = (rules.failsAbove(criterion) ? 1 : -1) * studentQuantile(tail, degrees);
        const double reach = m_model.family == Family::Linear ? 1e4 : 12;
        double observed = 0;
        for (int halving = 1; halving < 50; ++halving) {
            const auto [mean, variance] = posteriorAt(observed, margin.isDifference);
            observed += std::ldexp(
                (mean - margin.value / m_condition.unit) / std::sqrt(variance) < wanted ? reach : -reach, -halving);
        }
        if (std::abs(observed) > 0.99 * reach)
            return "none";
        const Criterion::Scale scale = m_condition.criteria[criterion].scale;
        if (scale == Criterion::Scale::Rate || scale == Criterion::Scale::Difference)
            return percent(rateOf(m_condition.typicalIntercept + observed) -
                           (m_model.hasControl ? rateOf(m_condition.typicalIntercept) : 0));
        return roundedNumber(m_model.family == Family::Linear
                                 ? std::round(1e9 * observed) / 1e9 * m_condition.unit + 0.0
                                 : std::exp(observed),
                             3);
    }

    [[nodiscard]] const char* name(int criterion) const
    {
        const Criterion::Scale scale = m_condition.criteria[criterion].scale;
        if (m_model.family != Family::Logistic)
            return m_model.isSurvival() ? "hazard ratio" : "difference";
        return scale == Criterion::Scale::Rate
                   ? "rate"
                   : (scale == Criterion::Scale::Difference ? "rate difference" : "odds ratio");
    }

private:
    [[nodiscard]] Moments armAt(int arm, double level, bool asRate) const
    {
        const double count = m_count * m_condition.share(arm);
        const ArmPrior::Component prior = m_model.priorOf(arm).components[0];
        if (m_model.family != Family::Logistic) {
            const double precision = 1 / square(double{prior.b});
            return {(count * level + precision * prior.a) / (count + precision), 1 / (count + precision)};
        }
        const double a = count * rateOf(level) + (m_model.hasArmPriors ? prior.a : 0.5);
        const double b = count * rateOf(-level) + (m_model.hasArmPriors ? prior.b : 0.5);
        if (asRate)
            return {a / (a + b), a * b / (square(a + b) * (a + b + 1))};
        return {std::log(a / b) + (1 / b - 1 / a) / 3, 1 / a + 1 / b};
    }

    [[nodiscard]] Moments posteriorAt(double observed, bool asRate) const
    {
        const Moments control = m_model.hasControl ? armAt(0, m_condition.typicalIntercept, asRate) : Moments{0, 0};
        const Moments treated = armAt(1, m_condition.typicalIntercept + observed, asRate);
        const double precision = 1 / (control.variance + treated.variance);
        const double belief = 1 / square(double{m_model.effect.scale});
        return {((treated.mean - control.mean) * precision + m_model.effect.location * belief) / (precision + belief),
                1 / (precision + belief)};
    }

    const TrialCondition& m_condition;
    const Model& m_model;
    double m_count; ///< of patients, or for survival of events
};

/// The rows of a table that belong to one condition.
class ConditionRows {
public:
    ConditionRows(const Table& table, std::size_t condition) : m_table(table)
    {
        const Numbers numbers = TableRows(table).numbers("condition");
        m_first =
            static_cast<std::size_t>(std::ranges::find(numbers, static_cast<double>(condition + 1)) - numbers.begin());
    }

    /// NaN if there is no such cell.
    [[nodiscard]] double operator()(std::string_view name, std::size_t row) const
    {
        const auto column = std::ranges::find(m_table.columns, name, &Column::name);
        return column == m_table.columns.end() || m_first + row >= m_table.rowCount() ? notANumber
                                                                                      : column->number(m_first + row);
    }

    [[nodiscard]] std::string cumulative(std::string_view name, std::size_t last) const
    {
        double sum = 0;
        for (std::size_t row = 0; row <= last; ++row)
            sum += (*this)(name, row);
        return percent(sum, sum < 0.1 ? 2 : 1);
    }

private:
    const Table& m_table;
    std::size_t m_first = 0;
};

/// Whether the arms may no longer have their planned shares at a look.
bool hasAdapted(const Adaptation& adaptation, std::size_t look)
{
    using enum Adaptation::Kind;
    return adaptation.kind != None && std::cmp_greater(look, adaptation.kind == KeepBest ? adaptation.look : 0);
}

void addThresholds(const TrialCondition& condition, const ObservedEffect& observed, std::size_t number, Facts& cells)
{
    const Rules& rules = condition.design.rules;
    const Look& look = condition.looks[number];
    for (int criterion = 0; criterion < rules.criteria(); ++criterion) {
        const bool isEfficacy = criterion < rules.efficacyCount;
        const bool isAlone = (isEfficacy ? rules.efficacyCount : rules.futilityCount) == 1;
        const std::string name = concat(isEfficacy ? "Efficacy" : "Futility",
                                        isAlone ? "" : concat(" at ", marginInWords(condition, criterion)));
        const double tail = look.tailThresholds[criterion];
        cells.insert(
            cells.end(),
            {{name + " threshold", thresholdText(condition.thresholds[criterion][number])},
             {name + " z", tail > 0 && tail < 1 ? concat(std::round(-1e3 * normalQuantile(tail)) / 1e3 + 0.0) : ""},
             {concat(name, ": observed ", observed.name(criterion), ", about"),
              observed.text(criterion, tail < 1 ? tail : 0)}});
    }
    cells.insert(cells.end(), {{"Futile below a predictive probability of",
                                look.futileBelow == Look::untested ? "" : rounded(look.futileBelow)},
                               {"Accrual ends above a predictive probability of",
                                look.stopsAccrualAbove < 1 ? rounded(look.stopsAccrualAbove) : ""}});
}

} // namespace

Sheet looksSheet(const Result& result, const Study& study, std::size_t condition)
{
    constexpr std::size_t maxLooksAcross = 8;
    const TrialCondition design = conditionIn(result, study, condition);
    const Rules& rules = design.design.rules;
    const ConditionRows looks(result.tables.at("looks"), condition);
    const std::string unit = TrialLabels(study.settings()).timeUnit;
    std::vector<Facts> rows;
    for (std::size_t look = 0; look < design.looks.size(); ++look) {
        Facts& cells = rows.emplace_back(
            Facts{{"Look", concat(look + 1)},
                  {"Patients analysed", wholeText(looks("n_mean", look))},
                  {"Events", wholeText(looks("events_mean", look))},
                  {unit.empty() ? "Time" : concat("Time, ", unit), rounded(looks("time_mean", look), 3)},
                  {"Information", design.looks.size() > 1 ? percent(looks("information", look)) : ""}});
        const double patients = hasAdapted(rules.adaptation, look) ? notANumber : looks("n_mean", look);
        addThresholds(design, ObservedEffect(design, patients, looks("events_mean", look)), look, cells);
        const auto byThen = [&](bool applies, const char* column) {
            return applies ? looks.cumulative(column, look) : "";
        };
        cells.insert(cells.end(),
                     {{"Efficacy by then, under the null", byThen(true, "p_efficacy_null")},
                      {"Efficacy by then, under the truth", byThen(true, "p_efficacy")},
                      {"Futility by then, under the null", byThen(rules.hasFutility(), "p_futility_null")},
                      {"Futility by then, under the truth", byThen(rules.hasFutility(), "p_futility")},
                      {"Accrual ended by then, under the truth", byThen(rules.stopsAccrual, "p_stop_accrual")}});
    }
    return rows.size() > maxLooksAcross ? sheetOf(rows) : transposed(sheetOf(rows));
}

Sheet armsSheet(const Result& result, const Study& study, std::size_t condition)
{
    const TrialCondition design = conditionIn(result, study, condition);
    const Model& model = design.design.model;
    const TrialSchedule& schedule = design.design.schedule;
    const ConditionRows arms(result.tables.at("arms"), condition);
    const TrialLabels labels(study.settings());
    Numbers planned(model.arms);
    BlockedArms blocked;
    for (int patient = 0; patient < schedule.patients; ++patient)
        ++planned[blocked.next(schedule, model.arms)];
    const Adaptation::Kind kind = design.design.rules.adaptation.kind;
    const bool drops = kind == Adaptation::Kind::KeepBest || kind == Adaptation::Kind::DropFutile;
    std::vector<Facts> rows;
    for (int arm = model.hasControl ? 0 : 1; arm < model.arms; ++arm) {
        const double worth = model.hasArmPriors ? effectiveSampleSize(model.priorOf(arm), model.family) : 0;
        rows.push_back({{"Arm", labels.arm(arm, model)},
                        {schedule.isBlocked ? "Patients planned" : "Patients expected", wholeText(planned[arm])},
                        {"Mean analysed", wholeText(arms("n_mean", rows.size()))},
                        {"Effective sample size of its prior", worth > 0 ? rounded(worth, 3) : ""},
                        {"Shown effective", model.effects() > 1 ? percent(arms("p_efficacy", rows.size())) : ""},
                        {"Dropped", drops ? percent(arms("p_dropped", rows.size())) : ""}});
    }
    return sheetOf(rows);
}

} // namespace warpfit::power
