#include "core/analyses/power/input/pilot.h"

#include "core/analyses/power/input/data_sums.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>

// Estimates true values from a pilot study, without priors, on the scale of the linear predictor.
//
// A linear model is fitted by least squares (analysis of covariance), with σ² = residual sum of squares / degrees of
// freedom. A binary arm's level is ln(events/non-events), and a survival arm's is ln(events/time at risk). An effect is
// a treated arm's level less the control's. The covariate's coefficient is per SD of the covariate.
//
// With a covariate, a logistic regression is fitted by Newton's method, with steps scaled so that no coefficient moves
// by more than 2, until a step is shorter than 10⁻¹⁰. The data count as separated if a coefficient reaches 30 in size
// or 50 iterations do not converge. These limits are tuning choices.

namespace warpfit::power {
namespace {

/// Fits the logistic regression, starting from the arms' crude log odds. Returns each arm's level and then the slope,
/// or all NaN if the data are separated.
Eigen::VectorXd adjustedLevels(const DataSet& set, const DataSums& sums, const Numbers& crude)
{
    const Eigen::Index arms = std::ssize(crude);
    Eigen::VectorXd beta = Eigen::VectorXd::Zero(arms + 1);
    std::ranges::copy(crude, beta.begin());
    for (int iteration = 0; iteration < 50 && beta.cwiseAbs().maxCoeff() < 30; ++iteration) {
        Eigen::VectorXd gradient = Eigen::VectorXd::Zero(arms + 1);
        Eigen::MatrixXd hessian = Eigen::MatrixXd::Zero(arms + 1, arms + 1);
        for (const Patient& patient : set.patients) {
            const double x = (patient.covariate - sums.meanCovariate) / sums.covariateSd;
            const double p = 1 / (1 + std::exp(-beta[patient.arm] - beta[arms] * x));
            gradient[patient.arm] += patient.outcome - p;
            gradient[arms] += (patient.outcome - p) * x;
            hessian(patient.arm, patient.arm) += p * (1 - p);
            hessian(arms, patient.arm) += p * (1 - p) * x;
            hessian(arms, arms) += p * (1 - p) * x * x;
        }
        const Eigen::VectorXd step = hessian.ldlt().solve(gradient);
        beta += step / std::max(step.cwiseAbs().maxCoeff() / 2, 1.0);
        if (step.norm() < 1e-10)
            return beta;
    }
    return beta.setConstant(notANumber);
}

} // namespace

Pilot Pilot::estimate(const DataSet& set, Family family)
{
    const DataSums sums(set);
    Pilot pilot;
    Numbers levels;
    for (const DataSums::Arm& arm : sums.arms) {
        if (family == Family::Linear)
            levels.push_back(arm.meanOutcome - sums.slope * (arm.meanCovariate - sums.meanCovariate));
        else
            levels.push_back(std::log(arm.events / (family == Family::Logistic ? arm.patients - arm.events
                                                                               : arm.patients * arm.meanOutcome)));
    }
    if (family == Family::Linear) {
        pilot.sigma =
            sums.degrees > 0 && sums.residualSquares > 0 ? std::sqrt(sums.residualSquares / sums.degrees) : notANumber;
        pilot.covariate = sums.covariateVaries() ? sums.slope * sums.covariateSd : notANumber;
    } else if (sums.covariateVaries()) {
        const Eigen::VectorXd beta = adjustedLevels(set, sums, levels);
        levels.assign(beta.begin(), beta.end() - 1);
        pilot.covariate = beta[std::ssize(levels)];
    }
    pilot.intercept = levels.front();
    for (const double level : std::span(levels).subspan(1))
        pilot.effects.push_back(level - pilot.intercept);
    return pilot;
}

Json Pilot::json() const
{
    return {{"intercept", intercept}, {"effect", effects}, {"covariate", covariate}, {"sigma", sigma}};
}

Pilot Pilot::fromJson(const Json& json)
{
    Pilot pilot{
        numberOrNan(json.at("intercept")), {}, numberOrNan(json.at("covariate")), numberOrNan(json.at("sigma"))};
    std::ranges::transform(json.at("effect"), std::back_inserter(pilot.effects), numberOrNan);
    return pilot;
}

} // namespace warpfit::power
