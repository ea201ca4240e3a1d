#include "core/analyses/power/output/design_charts.h"

#include "core/analyses/power/settings/design/expected_course.h"
#include "core/analyses/power/settings/design/truth_settings.h"
#include "core/analyses/power/settings/protocol/protocol_text.h"
#include "core/base/text.h"
#include "core/solvers/quantiles.h"
#include <numbers>

namespace warpfit::power {
namespace {

constexpr int pointCount = 200;

/// The design prior's density on the effect's scale, found by differencing its quantiles.
Series designPriorSeries(const DrawnEffect& effect, const TrialCondition& condition)
{
    const auto effectAt = [&](double share) {
        return linked(effect.form.link, effect.prior.quantile(share)) -
               (effect.form.isTreatedLevel ? condition.typicalIntercept : 0);
    };
    Series series{.name = "design prior", .style = Series::Style::Line};
    for (int i = 0; i <= pointCount; ++i) {
        const double share = 1 / (1 + std::exp(12 * (0.5 - static_cast<double>(i) / pointCount)));
        series.x.push_back(effectAt(share));
        series.y.push_back(2e-4 / std::abs(effectAt(share + 1e-4) - effectAt(share - 1e-4)));
    }
    return series;
}

/// The priors of the arms' rates or means, and the true control's.
Chart armPriorChart(const TrialCondition& condition)
{
    const Model& model = condition.design.model;
    const bool isBeta = model.family == Family::Logistic;
    const double level = model.hasControl ? condition.typicalIntercept : condition.typicalEffect;
    double low = isBeta ? 0 : level - 1;
    double high = isBeta ? 1 : level + 1;
    for (const ArmPrior* prior : {&model.control, &model.treated}) {
        if (const ArmPrior::Component& main = prior->components[0]; !isBeta && main.b < 10) {
            low = std::min(low, main.a - 3.5 * main.b);
            high = std::max(high, main.a + 3.5 * main.b);
        }
    }
    Chart chart{.x = {.label = isBeta ? "Rate" : "Mean"}, .y = {.label = "Density", .fromZero = true}};
    double top = 0;
    for (int arm = model.hasControl ? 0 : 1; arm < 2; ++arm) {
        Series& series = chart.series.emplace_back(
            Series{.name = arm == 0 ? "control's prior" : "treated prior", .style = Series::Style::Line});
        for (int i = 0; i < 2 * pointCount; ++i) {
            const double x = std::lerp(low, high, (i + 0.5) / (2 * pointCount));
            double density = 0;
            for (const auto& [weight, a, b, logHeight] :
                 std::span(model.priorOf(arm).components, model.priorOf(arm).count)) {
                const double rate = (a + 0.5) / (a + b + 1);
                if (isBeta)
                    density += std::exp(logHeight + a * std::log(x / rate) + b * std::log((1 - x) / (1 - rate))) /
                               (x * (1 - x));
                else
                    density += b == infinity ? 0.2 / (high - low)
                                             : weight * std::exp(-square((x - a) / b) / 2) / (b * std::sqrt(2 * pi));
            }
            series.x.push_back(x * condition.unit);
            top = std::max(top, series.y.emplace_back(density / condition.unit));
        }
    }
    const double truth = isBeta ? 1 / (1 + std::exp(-level)) : level * condition.unit;
    chart.series.push_back({.name = model.hasControl ? "true control" : "true rate",
                            .style = Series::Style::Line,
                            .x = {truth, truth},
                            .y = {0, 1.1 * top}});
    return chart;
}

} // namespace

Chart boundaryChart(const TrialCondition& condition)
{
    const Rules& rules = condition.design.rules;
    const LookUnit unit = condition.design.schedule.lookUnit;
    Chart chart{.x = {.label = unit == LookUnit::Time ? "Time" : (unit == LookUnit::Events ? "Events" : "Outcomes in"),
                      .fromZero = true},
                .y = {.label = "Normal score of the threshold", .fromZero = true}};
    for (int criterion = 0; criterion < rules.criteria(); ++criterion) {
        const bool isEfficacy = criterion < rules.efficacyCount;
        Series& series = chart.series.emplace_back(
            Series{.name = concat(isEfficacy ? "efficacy" : "futility", ", at ", marginInWords(condition, criterion))});
        for (const Look& look : condition.looks) {
            if (const double tail = look.tailThresholds[criterion]; tail > 0 && tail < 1) {
                series.x.push_back(unit == LookUnit::Time ? look.target / condition.rate : look.target);
                series.y.push_back((isEfficacy ? -1 : 1) * normalQuantile(tail));
            }
        }
    }
    return chart;
}

Chart priorChart(const Study& study, std::size_t index, const TrialCondition& condition)
{
    if (condition.design.model.hasArmPriors)
        return armPriorChart(condition);
    const Prior& prior = condition.design.model.effect;
    const double unit = condition.unit;
    const double effect = condition.typicalEffect * unit;
    Series truth{.name = "true effect", .style = Series::Style::Line, .x = {effect, effect}};
    if (condition.design.truth.effects[0].distribution != Distribution::Fixed)
        truth = designPriorSeries(study.drawnEffect(index), condition);
    const double reach = unit * (prior.isFlat() ? 1 : std::min(3.5 * prior.scale, 10.0));
    const double centre = prior.isFlat() || prior.scale > 3 ? effect : prior.location * unit;
    const double low = std::min(centre - reach, std::ranges::min(truth.x));
    const double high = std::max(centre + reach, std::ranges::max(truth.x));

    const double nu = std::min(double{prior.degrees}, 1e7);
    const double peak = std::exp(std::lgamma((nu + 1) / 2) - std::lgamma(nu / 2)) /
                        (std::sqrt(nu * std::numbers::pi) * prior.scale * unit);
    Series analysis{.name = "analysis prior", .style = Series::Style::Line};
    for (int i = 0; i <= 2 * pointCount; ++i) {
        const double z =
            (analysis.x.emplace_back(std::lerp(low, high, 0.5 * i / pointCount)) / unit - prior.location) / prior.scale;
        analysis.y.push_back(prior.isFlat() ? 0.5 / (high - low)
                                            : peak * std::exp(-(nu + 1) / 2 * std::log1p(z * z / nu)));
    }
    if (truth.y.empty())
        truth.y = {0, 1.2 * std::ranges::max(analysis.y)};
    return {.x = {.label = "Effect (" + effectName(study.run().outcome) + ")"},
            .y = {.label = "Density", .fromZero = true},
            .series = {std::move(analysis), std::move(truth)}};
}

Chart accrualChart(const TrialCondition& condition)
{
    const TrialSchedule& schedule = condition.design.schedule;
    Series enrolled{.name = "enrolled", .style = Series::Style::Line};
    Series informative{.name = condition.design.model.isSurvival() ? "events" : "outcomes in",
                       .style = Series::Style::Line};
    for (int i = 0; i <= pointCount && condition.rate > 0; ++i) {
        const double gaps = (schedule.patients + double{schedule.followUp}) * i / pointCount;
        informative.x.push_back(enrolled.x.emplace_back(gaps / condition.rate));
        enrolled.y.push_back(expectedEnrolled(schedule, gaps));
        informative.y.push_back(expectedOutcomes(condition, gaps));
    }
    return {.x = {.label = "Time since accrual began"},
            .y = {.label = "Patients", .fromZero = true},
            .series = {std::move(enrolled), std::move(informative)}};
}

} // namespace warpfit::power
