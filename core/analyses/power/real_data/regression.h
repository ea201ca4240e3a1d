#pragma once

#include "core/analyses/power/input/patient_data.h"
#include "core/analyses/power/settings/design/model_settings.h"

#include <Eigen/Core>

namespace warpfit::power {

/// The log posterior of a trial with any number of covariates, in double precision. Its coefficients are the effects,
/// then the intercept unless there is none, the slopes per SD, and ln σ if that is estimated.
class Regression {
public:
    /// The gradient and the negated Hessian, with each prior taken as the normal that has its slope.
    struct Curvature {
        Eigen::VectorXd gradient;
        Eigen::MatrixXd precision;
    };

    /// `priorOf` gives the prior of a slope, from its covariate's SD. Covariates that do not vary are left out.
    Regression(const DataSet& set, const Model& model, const Scales& scales,
               const std::function<Prior(double)>& priorOf);

    [[nodiscard]] const Model& model() const { return m_model; }
    [[nodiscard]] Eigen::Index patients() const { return m_design.rows(); }
    /// The number of coefficients, without ln σ.
    [[nodiscard]] Eigen::Index terms() const { return m_design.cols(); }
    [[nodiscard]] bool hasOnlyFlatPriors() const;

    [[nodiscard]] double residualSquares(const Eigen::VectorXd& coefficients) const;

    /// For each column of `points`.
    [[nodiscard]] Eigen::ArrayXd logDensities(const Eigen::MatrixXd& points) const;
    /// In the coefficients without ln σ, at this sigma.
    [[nodiscard]] Curvature curvature(const Eigen::VectorXd& coefficients, double sigma) const;
    /// The row that gives an arm's level at the mean covariates from the coefficients.
    [[nodiscard]] Eigen::RowVectorXd levelOf(int arm) const;

private:
    [[nodiscard]] double logLikelihood(const Eigen::ArrayXd& predictors) const;
    [[nodiscard]] double logPrior(const Eigen::VectorXd& point) const;
    void addRiskSets(const Eigen::ArrayXd& predictors, Curvature& at) const;

    Model m_model;
    Numbers m_shares;            ///< of the patients, by arm
    std::vector<Prior> m_priors; ///< of each coefficient
    Eigen::MatrixXd m_design;    ///< for survival, its rows go from the longest time to the shortest
    Eigen::ArrayXd m_outcomes;
    Eigen::ArrayXd m_events;
    Eigen::MatrixXd m_products; ///< the design matrix times itself, and below times the outcomes
    Eigen::VectorXd m_outcomeProducts;
    double m_outcomeSquares = 0;
};

} // namespace warpfit::power
