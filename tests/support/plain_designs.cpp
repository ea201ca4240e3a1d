#include "core/base/text.h"
#include "tests/support/plain_trials.h"

#include <cmath>
#include <random>
#include <span>

namespace warpfit::test {
namespace {

using Outcome = PlainDesign::Outcome;
using Adapt = PlainDesign::Adapt;

template <class Numbers>
std::string listOf(const Numbers& values)
{
    std::string text;
    for (const auto value : values)
        text += concat(text.empty() ? "" : ", ", exactNumber(value));
    return concat("[", text, "]");
}

std::string truthOf(const PlainDesign& design)
{
    const std::span treated = std::span(design.levels).subspan(1);
    if (design.outcome == Outcome::Normal)
        return concat("truth: {effect: ", listOf(treated), "}");
    if (design.outcome == Outcome::Binary) {
        return design.weights[0] == 0 ? concat("model: binary, truth: {rate: ", treated[0], "}")
                                      : concat("model: binary, truth: {control_rate: ", design.levels[0],
                                               ", treated_rate: ", listOf(treated), "}");
    }
    return concat("model: survival, truth: {control_median: ", design.median, ", shape: ", design.shape,
                  ", cured: ", design.cured,
                  design.delay > 0
                      ? concat(", periods: {from: [0, ", design.delay, "], hazard_ratio: [1, ", treated[0], "]}}")
                      : concat(", hazard_ratio: ", treated[0], "}"));
}

std::string priorsOf(const PlainDesign& design)
{
    if (design.borrowed == 0)
        return "";
    if (design.outcome == Outcome::Normal)
        return concat("priors: {sigma: constant(1), control: 'normal(", design.borrowedMean, ", ",
                      1 / std::sqrt(design.borrowed), ")'}, ");
    return concat("priors: {control: [{weight: ", design.vagueWeight,
                  ", prior: 'beta(1, 1)'}, {weight: ", 1 - design.vagueWeight, ", prior: 'beta(",
                  design.borrowed * design.borrowedMean, ", ", design.borrowed * (1 - design.borrowedMean), ")'}]}, ");
}

class Chooser {
public:
    explicit Chooser(unsigned seed) : m_random(seed) {}

    double among(std::initializer_list<double> values) { return values.begin()[m_random() % values.size()]; }
    bool coin() { return m_random() % 2 == 0; }

private:
    std::mt19937 m_random;
};

void chooseArms(Chooser& choose, unsigned kind, PlainDesign& design)
{
    const bool isBinary = design.outcome == Outcome::Binary;
    const bool predicts = kind % 2 == 1;
    design.weights = predicts || design.outcome == Outcome::Survival ? std::vector{1, choose.coin() ? 1 : 2}
                                                                     : std::vector{2, 1, 1, 2};
    design.levels = isBinary ? std::vector{0.3, 0.55, 0.3, 0.5} : std::vector{0.0, 0.55, 0.0, 0.45};
    design.levels.resize(design.weights.size());
    design.margin = choose.among({0, -0.1});
    if (design.outcome == Outcome::Survival) {
        design.levels = {1, choose.among({0.5, 0.7})};
        design.margin = -design.margin;
    } else if (isBinary && kind % 8 == 3) {
        design.weights = {0, 1};
        design.margin = 0.4;
    } else if ((isBinary || !predicts) && choose.coin()) {
        design.borrowed = 16;
        design.borrowedMean = choose.among({0.25, 0.5});
        design.vagueWeight = 0.25;
    }
    if (predicts && design.outcome != Outcome::Survival) {
        design.predictiveFutility = choose.among({0.1, 0.3});
        design.stopAccrual = choose.among({0, 0.7, 0.8});
        return;
    }
    design.futility = choose.among({0.4, 0.6});
    design.adapt = design.outcome == Outcome::Survival ? Adapt::Not : static_cast<Adapt>(1 + kind / 2 % 3);
    design.minShare = design.adapt == Adapt::ByProbability ? 0.05 : 0;
}

} // namespace

std::string PlainDesign::job() const
{
    const std::array<std::string, 4> adaptations{
        "", ", adapt: {keep_best: 1, at_look: 1}", ", adapt: {drop: futile}",
        concat(", adapt: {allocation: probability, min_share: ", minShare, "}")};
    const char* const counts = outcome == Outcome::Survival ? "events" : "patients";
    const std::string at =
        concat(outcome != Outcome::Binary ? "margin" : (weights[0] == 0 ? "rate" : "difference"), ": ", margin);
    return concat("{analysis: power, type_one_error: false, ", truthOf(*this), ", ", priorsOf(*this),
                  "design: {n_total: ", patients,
                  ", allocation: ", listOf(std::span(weights).subspan(weights[0] == 0 ? 1 : 0)),
                  ", randomization: ", isBlocked ? "blocked" : "simple", ", accrual: {from: [0, 2], rate: [", earlyRate,
                  ", ", lateRate, "], pattern: ", isPoisson ? "poisson" : "uniform", "}, follow_up: ", followUp,
                  ", dropout: {hazard: ", lossHazard, "}, looks: {", looksAtTimes ? "times" : counts, ": ",
                  listOf(looks), "}", adaptations.at(static_cast<std::size_t>(adapt)), "}, decision: {efficacy: {", at,
                  ", probability: ", listOf(thresholds), "}",
                  futility > 0 ? concat(", futility: {", at, ", probability: ", futility, "}") : "",
                  predictiveFutility > 0 ? concat(", futility: {predictive: ", predictiveFutility, "}") : "",
                  stopAccrual > 0 ? concat(", stop_accrual: {predictive: ", stopAccrual, "}") : "", "}}");
}

PlainDesign randomPlainDesign(unsigned number)
{
    Chooser choose(number);
    PlainDesign design{.outcome = static_cast<Outcome>(number % 3)};
    chooseArms(choose, number / 3, design);
    const bool isSurvival = design.outcome == Outcome::Survival;
    design.patients = static_cast<int>(choose.among({60, 72}));
    design.isBlocked = choose.coin();
    design.isPoisson = choose.coin();
    design.earlyRate = choose.among({5, 10});
    design.followUp = isSurvival ? choose.among({4, 12}) : choose.among({0.55, 1.15});
    design.lossHazard = choose.among({0, 0.1});
    design.looksAtTimes = choose.among({0, 0, 1}) > 0;
    design.looks =
        isSurvival ? std::vector{12.0, 20.0, 32.0} : std::vector{24.0, 38.0, static_cast<double>(design.patients)};
    if (design.looksAtTimes)
        design.looks = {4.22, 5.42, 30};
    design.thresholds = {0.995, 0.99, choose.among({0.9, 0.97})};
    design.shape = choose.among({0.7, 1, 2});
    design.cured = choose.among({0, 0.25});
    design.delay = choose.among({0, 1.5});
    return design;
}

} // namespace warpfit::test
