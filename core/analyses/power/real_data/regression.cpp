#include "core/analyses/power/real_data/regression.h"

#include "core/analyses/power/real_data/given_data.h"

// The models are those of kernel/posterior/density.h, with a slope for each covariate. Arms and covariates are centred,
// so the intercept is the mean of the linear predictor. Cox's model has Efron's (1977) ties.

#include <utility>

namespace warpfit::power {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

double logOfPrior(const Prior& prior, double value)
{
    const double z = (value - prior.location) / prior.scale;
    return prior.isNormal() ? -z * z / 2 : -(prior.degrees + 1) / 2 * std::log1p(z * z / prior.degrees);
}

double softplus(double x)
{
    return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

double logOfArmPrior(const ArmPrior& prior, bool isBeta, double level)
{
    ArrayXd logs(prior.count);
    for (int i = 0; i < prior.count; ++i) {
        const auto [weight, a, b, logHeight] = prior.components[i];
        const double centre = isBeta ? std::log((a + 0.5) / (b + 0.5)) : 0;
        if (isBeta)
            logs[i] = logHeight + a * (level - centre) - (double{a} + b) * (softplus(level) - softplus(centre));
        else
            logs[i] = b == infinity ? 0 : std::log(weight / b) - square((level - a) / b) / 2;
    }
    return logs.maxCoeff() + std::log((logs - logs.maxCoeff()).exp().sum());
}

/// Calls `visit(first, end)` for each run of equal times.
template <class Visit>
void forEachTime(const ArrayXd& times, const Visit& visit)
{
    for (Eigen::Index first = 0, end = 1; first < times.size(); ++end) {
        if (end == times.size() || times[end] != times[first])
            visit(std::exchange(first, end), end);
    }
}

} // namespace

Regression::Regression(const DataSet& set, const Model& model, const Scales& scales,
                       const std::function<Prior(double)>& priorOf)
    : m_model(model), m_shares(model.arms), m_priors(model.effects(), model.effect)
{
    const std::vector<std::size_t> order = longestFirst(set);
    const auto count = std::ssize(order);
    for (const Patient& patient : set.patients)
        m_shares[patient.arm] += 1.0 / static_cast<double>(count);
    if (model.family != Family::Cox && model.hasControl)
        m_priors.push_back(model.intercept);
    const auto firstSlope = std::ssize(m_priors);
    std::vector<ArrayXd> slopes;
    for (const Numbers& values : set.covariates) {
        const ArrayXd x = ArrayXd::Map(values.data(), count)(order);
        const double sd =
            std::sqrt((x - x.mean()).square().sum() / std::max<double>(static_cast<double>(count) - 1, 1));
        if (sd > 1e-13 * std::abs(x.mean())) {
            slopes.emplace_back((x - x.mean()) / sd);
            m_priors.push_back(priorOf(sd));
        }
    }
    m_design.resize(count, std::ssize(m_priors));
    m_outcomes.resize(count);
    m_events.resize(count);
    for (Eigen::Index row = 0; row < count; ++row) {
        const Patient& patient = set.patients[order[row]];
        m_design.row(row) = levelOf(patient.arm);
        m_outcomes[row] = (patient.outcome - scales.centre) / scales.unit;
        m_events[row] = patient.hasEvent ? 1 : 0;
    }
    for (Eigen::Index i = 0; i < std::ssize(slopes); ++i)
        m_design.col(firstSlope + i) = slopes[i];
    m_products = m_design.transpose() * m_design;
    m_outcomeProducts = m_design.transpose() * m_outcomes.matrix();
    m_outcomeSquares = m_outcomes.square().sum();
}

Eigen::RowVectorXd Regression::levelOf(int arm) const
{
    Eigen::RowVectorXd row = Eigen::RowVectorXd::Zero(std::ssize(m_priors));
    for (int effect = 0; effect < m_model.effects(); ++effect)
        row[effect] = (arm == effect + 1 ? 1 : 0) - (m_model.hasControl ? m_shares[effect + 1] : 0);
    if (m_model.family != Family::Cox && m_model.hasControl)
        row[m_model.effects()] = 1;
    return row;
}

bool Regression::hasOnlyFlatPriors() const
{
    return m_model.isStudent() && std::ranges::all_of(m_priors, &Prior::isFlat);
}

double Regression::residualSquares(const VectorXd& coefficients) const
{
    return std::max(m_outcomeSquares + coefficients.dot(m_products * coefficients - 2 * m_outcomeProducts), 0.0);
}

double Regression::logLikelihood(const ArrayXd& predictors) const
{
    const double gain = (m_events * predictors).sum();
    if (m_model.family == Family::Logistic)
        return gain - (predictors.max(0) + (1 + (-predictors.abs()).exp()).log()).sum();
    if (m_model.family == Family::Exponential)
        return gain - (m_outcomes * predictors.min(300).exp()).sum();
    const double top = predictors.maxCoeff();
    const ArrayXd risks = (predictors - top).max(-600).exp();
    double sum = gain - top * m_events.sum();
    double atRisk = 0;
    forEachTime(m_outcomes, [&](Eigen::Index first, Eigen::Index end) {
        double tied = 0;
        double failing = 0;
        for (Eigen::Index i = first; i < end; ++i) {
            atRisk += risks[i];
            tied += m_events[i];
            failing += m_events[i] * risks[i];
        }
        for (int j = 0; j < tied; ++j)
            sum -= std::log(atRisk - failing * j / tied);
    });
    return sum;
}

double Regression::logPrior(const VectorXd& point) const
{
    double sum = 0;
    for (Eigen::Index i = 0; i < terms(); ++i)
        sum += logOfPrior(m_priors[i], point[i]);
    for (int arm = m_model.hasControl ? 0 : 1; m_model.hasArmPriors && arm < m_model.arms; ++arm)
        sum += logOfArmPrior(m_model.priorOf(arm), m_model.family == Family::Logistic,
                             levelOf(arm).dot(point.head(terms())));
    if (m_model.estimatesSigma() && m_model.sigmaPrior == SigmaPrior::Density)
        sum += point[terms()] + logOfPrior(m_model.sigma, std::exp(point[terms()]));
    return sum;
}

ArrayXd Regression::logDensities(const MatrixXd& points) const
{
    ArrayXd logs(points.cols());
    ArrayXd predictors;
    for (Eigen::Index i = 0; i < points.cols(); ++i) {
        const VectorXd coefficients = points.col(i).head(terms());
        logs[i] = logPrior(points.col(i));
        if (m_model.family == Family::Linear) {
            const double logSigma =
                m_model.estimatesSigma() ? points(terms(), i) : std::log(double{m_model.sigma.location});
            logs[i] -= static_cast<double>(patients()) * logSigma +
                       residualSquares(coefficients) * std::exp(-2 * logSigma) / 2;
        } else {
            predictors.matrix().noalias() = m_design * coefficients;
            logs[i] += logLikelihood(predictors);
        }
    }
    return logs;
}

void Regression::addRiskSets(const ArrayXd& predictors, Curvature& at) const
{
    struct Moments {
        double total;
        VectorXd first;
        MatrixXd second;

        void add(double risk, const VectorXd& x)
        {
            total += risk;
            first += risk * x;
            second += risk * x * x.transpose();
        }
    };
    const Moments none{0, VectorXd::Zero(terms()), MatrixXd::Zero(terms(), terms())};
    const ArrayXd risks = (predictors - predictors.maxCoeff()).max(-600).exp();
    Moments atRisk = none;
    at = {m_design.transpose() * m_events.matrix(), none.second};
    forEachTime(m_outcomes, [&](Eigen::Index first, Eigen::Index end) {
        Moments failing = none;
        for (Eigen::Index i = first; i < end; ++i) {
            atRisk.add(risks[i], m_design.row(i));
            failing.add(m_events[i] * risks[i], m_design.row(i));
        }
        const double tied = m_events.segment(first, end - first).sum();
        for (int j = 0; j < tied; ++j) {
            const double total = atRisk.total - failing.total * j / tied;
            const VectorXd mean = (atRisk.first - failing.first * (j / tied)) / total;
            at.gradient -= mean;
            at.precision += (atRisk.second - failing.second * (j / tied)) / total - mean * mean.transpose();
        }
    });
}

Regression::Curvature Regression::curvature(const VectorXd& coefficients, double sigma) const
{
    Curvature at{(m_outcomeProducts - m_products * coefficients) / square(sigma), m_products / square(sigma)};
    const ArrayXd predictors = m_design * coefficients;
    if (m_model.family == Family::Cox) {
        addRiskSets(predictors, at);
    } else if (m_model.family != Family::Linear) {
        const bool isBinary = m_model.family == Family::Logistic;
        const ArrayXd expected = isBinary ? ArrayXd(1 / (1 + (-predictors).exp())) : m_outcomes * predictors.exp();
        const VectorXd weights = isBinary ? ArrayXd(expected * (1 - expected)) : expected;
        at = {m_design.transpose() * (m_events - expected).matrix(),
              m_design.transpose() * weights.asDiagonal() * m_design};
    }
    for (Eigen::Index i = 0; i < terms(); ++i) {
        const auto [degrees, location, scale] = m_priors[i];
        const double offset = coefficients[i] - location;
        const double precision = m_priors[i].isNormal()
                                     ? 1 / square(double{scale})
                                     : (degrees + 1) / (degrees * square(double{scale}) + offset * offset);
        at.gradient[i] -= precision * offset;
        at.precision(i, i) += precision;
    }
    // A mixture is left to the sampling, which starts from its vaguest component.
    for (int arm = m_model.hasControl ? 0 : 1; m_model.hasArmPriors && arm < m_model.arms; ++arm) {
        const bool isBeta = m_model.family == Family::Logistic;
        const ArmPrior& prior = m_model.priorOf(arm);
        const auto [weight, a, b, logHeight] = *std::min_element(
            prior.components, prior.components + prior.count, [isBeta](const auto& one, const auto& other) {
                return isBeta ? one.a + one.b < other.a + other.b : one.b > other.b;
            });
        const VectorXd row = levelOf(arm);
        const double level = row.dot(coefficients);
        const double rate = 1 / (1 + std::exp(-level));
        at.gradient += row * (isBeta ? a - (a + b) * rate : (a - level) / square(b));
        at.precision += row * row.transpose() * (isBeta ? (a + b) * rate * (1 - rate) : 1 / square(b));
    }
    return at;
}

} // namespace warpfit::power
