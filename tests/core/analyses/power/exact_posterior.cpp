#include "tests/core/analyses/power/exact_posterior.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace warpfit::test {
namespace {

struct Node {
    double value;
    double logWeight; ///< with its prior
};
using Axis = std::vector<Node>;

/// The midpoint rule in a coordinate that is stretched around an estimate and around the prior. `edge` is between two
/// cells.
Axis axisFor(double estimate, double error, const StudentT& prior, double reach, double step, double edge)
{
    const double width = std::isfinite(prior.scale) && prior.scale < 3 * error
                             ? prior.scale * std::min(std::sqrt(prior.degrees), 2.0)
                             : HUGE_VAL;
    const auto stretched = [&](double x) {
        return std::asinh((x - estimate) / (2 * error)) + 0.7 * std::asinh((x - prior.location) / width);
    };
    const double low = std::min(estimate, std::isfinite(width) ? prior.location : estimate) - reach * error;
    const double high = std::max(estimate, std::isfinite(width) ? prior.location : estimate) + reach * error;
    Axis axis;
    for (auto i = std::lround((stretched(low) - stretched(edge)) / step) + 1;
         (static_cast<double>(i) + 0.5) * step + stretched(edge) < stretched(high); ++i) {
        std::array range{low, high};
        for (int pass = 0; pass < 60; ++pass)
            range.at(stretched((range[0] + range[1]) / 2) < (static_cast<double>(i) + 0.5) * step + stretched(edge)
                         ? 0
                         : 1) = (range[0] + range[1]) / 2;
        const double x = range[0];
        axis.push_back({x, prior.logDensity(x) - std::log(1 / std::hypot(x - estimate, 2 * error) +
                                                          0.7 / std::hypot(x - prior.location, width))});
    }
    return axis;
}

/// ln Σ exp
class LogSum {
public:
    void add(double term)
    {
        if (term > m_highest)
            m_sum *= std::exp(std::exchange(m_highest, term) - term);
        m_sum += term > m_highest - 30 ? std::exp(term - m_highest) : 0;
    }
    [[nodiscard]] double value() const { return m_highest + std::log(m_sum); }

private:
    double m_highest = -1e300;
    double m_sum = 0;
};

ExactPosterior summarise(const Axis& axis, std::vector<double> masses, double margin)
{
    const double highest = std::ranges::max(masses);
    for (double& mass : masses)
        mass = std::exp(mass - highest);
    const double total = std::accumulate(masses.begin(), masses.end(), 0.0);
    ExactPosterior posterior;
    double below = 0;
    for (std::size_t i = 0; i < axis.size(); ++i) {
        const double x = axis[i].value;
        const double mass = masses[i] / total;
        posterior.above += x > margin ? mass : 0;
        posterior.mean += mass * x;
        posterior.sd += mass * x * x;
        for (std::size_t k = 0; k < 3 && i > 0 && i + 1 < axis.size(); ++k) {
            if (const double share = (0.025 + 0.475 * static_cast<double>(k) - below) / mass; share >= 0 && share < 1)
                posterior.quantiles.at(k) = std::lerp(axis[i - 1].value + x, x + axis[i + 1].value, share) / 2;
        }
        below += mass;
    }
    posterior.sd = std::sqrt(posterior.sd - posterior.mean * posterior.mean);
    return posterior;
}

/// The sums of an arm, with the covariate centred over all arms.
struct Arm {
    double n = 0, events = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    std::vector<double> covariates;
    double level = 0; ///< a rough estimate
    double variance = 0;
};

class Grid {
public:
    Grid(const std::vector<Subject>& subjects, const ExactModel& model)
        : m_model(model), m_count(static_cast<double>(subjects.size())), m_arms(model.arms)
    {
        double centre = 0;
        for (const Subject& subject : subjects)
            centre += subject.covariate / m_count;
        for (const Subject& subject : subjects) {
            Arm& arm = m_arms[subject.arm];
            const double x = arm.covariates.emplace_back(subject.covariate - centre);
            arm.n += 1;
            arm.events += subject.event ? 1 : 0;
            arm.x += x;
            arm.y += subject.outcome;
            arm.xx += x * x;
            arm.xy += x * subject.outcome;
            arm.yy += subject.outcome * subject.outcome;
        }
        networkInputs();
    }

    ExactPosterior posterior(double margin)
    {
        const Axis target = effectAxis(1, 0.04, margin);
        std::vector<LogSum> sums(target.size());
        const Axis slopes =
            m_model.hasCovariate ? axisFor(m_slope, m_slopeError, m_model.covariate, m_reach, m_step, 0) : Axis{{0, 0}};
        const Axis others = m_model.arms > 2 ? effectAxis(2, m_step, 0) : Axis{{0, 0}};
        const Axis intercepts =
            axisFor(m_level, m_levelError, m_model.intercept, std::min(m_reach, 200.0), m_step * 0.7, 0);
        for (const Node& slope : slopes) {
            setSlope(slope.value);
            for (const Node& other : others) {
                for (std::size_t i = 0; i < target.size(); ++i)
                    sums[i].add(slope.logWeight + other.logWeight + target[i].logWeight +
                                logMarginal({0, target[i].value, other.value}, slope.value, intercepts));
            }
        }
        std::vector<double> masses(target.size());
        std::ranges::transform(sums, masses.begin(), &LogSum::value);
        return summarise(target, masses, margin);
    }

private:
    [[nodiscard]] bool isLinear() const { return m_model.model == "continuous"; }

    /// Finds where the axes should be.
    void networkInputs()
    {
        double xx = 1e-300, xy = 0, yy = 0;
        for (const Arm& arm : m_arms) {
            xx += arm.xx - arm.x * arm.x / arm.n;
            xy += arm.xy - arm.x * arm.y / arm.n;
            yy += arm.yy - arm.y * arm.y / arm.n;
        }
        m_slope = isLinear() ? xy / xx : 0;
        const double sigma = std::sqrt((yy - m_slope * xy) / m_count);
        double information = 0;
        for (Arm& arm : m_arms) {
            const double rest = m_model.model == "binary" ? arm.n - arm.events + 0.5 : arm.y;
            arm.level = isLinear() ? (arm.y - m_slope * arm.x) / arm.n : std::log((arm.events + 0.5) / rest);
            arm.variance = isLinear() ? sigma * sigma / arm.n
                                      : 1 / (arm.events + 0.5) + (m_model.model == "binary" ? 1 / rest : 0);
            m_level += arm.level * arm.n / m_count;
            information += 1 / arm.variance;
        }
        m_levelError = 1 / std::sqrt(information);
        m_slopeError = isLinear() ? sigma / std::sqrt(xx) : 1.5 * m_levelError;
        m_reach = isLinear() ? 150 : (m_model.hasCovariate ? 40 : 3000);
        if (isLinear())
            tabulateSigma(sigma);
    }

    /// With centred predictors a linear model's intercept separates from all but sigma.
    void tabulateSigma(double estimate)
    {
        StudentT flat;
        for (const Node& node :
             axisFor(std::log(estimate), 1 / std::sqrt(2 * m_count), flat, 7 * std::sqrt(2 * m_count), 0.04, 0)) {
            const double sigma = std::exp(node.value);
            LogSum overIntercept;
            for (const Node& intercept : axisFor(m_level, sigma / std::sqrt(m_count), m_model.intercept, 12, 0.05, 0))
                overIntercept.add(intercept.logWeight - m_count * std::pow((intercept.value - m_level) / sigma, 2) / 2);
            m_sigmas.push_back(
                {0.5 / (sigma * sigma), node.logWeight + overIntercept.value() - m_count * node.value +
                                            (m_model.isJeffreys ? 0 : node.value + m_model.sigma.logDensity(sigma))});
        }
        // The sum over sigma depends on the coefficients only through their sum of squares.
        m_leastSquares = m_count * estimate * estimate;
        for (int i = 0; i < 7'500; ++i) {
            LogSum sum;
            for (const Node& sigma : m_sigmas)
                sum.add(sigma.logWeight - sigma.value * m_leastSquares * std::exp(i * 2e-3));
            m_bySquares.push_back(sum.value());
        }
    }

    [[nodiscard]] Axis effectAxis(int arm, double step, double edge) const
    {
        return axisFor(m_arms[arm].level - m_arms[0].level, std::sqrt(m_arms[arm].variance + m_arms[0].variance),
                       m_model.effect, m_reach, step, edge);
    }

    void setSlope(double slope)
    {
        m_odds.clear();
        for (const Arm& arm : m_arms)
            std::ranges::transform(arm.covariates, std::back_inserter(m_odds.emplace_back()),
                                   [slope](double x) { return std::exp(std::clamp(slope * x, -300.0, 300.0)); });
    }

    [[nodiscard]] double armLog(std::size_t index, double level, double slope) const
    {
        const Arm& arm = m_arms[index];
        const double base = std::exp(level);
        if (m_model.model == "survival")
            return arm.events * level - arm.y * std::min(base, 1e200);
        if (!m_model.hasCovariate)
            return arm.events * level - arm.n * (level > 40 ? level : std::log1p(base));
        double product = 1;
        double logProduct = 0;
        for (const double odds : m_odds[index]) {
            product *= 1 + base * odds;
            logProduct += product > 1e50 ? std::log(std::exchange(product, 1)) : 0;
        }
        return arm.events * level + slope * arm.xy - logProduct - std::log(product);
    }

    /// Over the intercept and sigma.
    [[nodiscard]] double logMarginal(std::array<double, 3> effects, double slope, const Axis& intercepts) const
    {
        double mean = 0;
        for (std::size_t k = 0; k < m_arms.size(); ++k)
            mean += effects.at(k) * m_arms[k].n / m_count;
        if (isLinear()) {
            double squares = 0;
            for (std::size_t k = 0; const Arm& arm : m_arms) {
                const double level = m_level + effects.at(k++) - mean;
                squares += arm.yy - 2 * level * arm.y - 2 * slope * arm.xy + arm.n * level * level +
                           2 * level * slope * arm.x + slope * slope * arm.xx;
            }
            const double place = std::max(std::log(squares / m_leastSquares), 0.0) / 2e-3;
            const auto i = static_cast<std::size_t>(place);
            return i + 1 < m_bySquares.size()
                       ? std::lerp(m_bySquares[i], m_bySquares[i + 1], place - static_cast<double>(i))
                       : -1e300;
        }
        LogSum sum;
        for (const Node& intercept : intercepts) {
            double term = intercept.logWeight;
            for (std::size_t k = 0; k < m_arms.size(); ++k)
                term += armLog(k, intercept.value + effects.at(k) - mean, slope);
            sum.add(term);
        }
        return sum.value();
    }

    const ExactModel& m_model;
    double m_count;
    std::vector<Arm> m_arms;
    double m_step = 0.16;
    double m_reach = 0; ///< in standard errors
    double m_level = 0;
    double m_levelError = 0;
    double m_slope = 0;
    double m_slopeError = 0;
    Axis m_sigmas; ///< as 1/2σ²
    double m_leastSquares = 0;
    std::vector<double> m_bySquares;
    std::vector<std::vector<double>> m_odds;
};

} // namespace

double StudentT::logDensity(double value) const
{
    const double z = (value - location) / scale;
    return std::isinf(degrees) ? -z * z / 2 : -(degrees + 1) / 2 * std::log1p(z * z / degrees);
}

std::string StudentT::text() const
{
    if (std::isinf(scale))
        return "flat";
    return concat(std::isinf(degrees) ? "'normal(" : concat("'student_t(", degrees, ", "), location, ", ", scale, ")'");
}

double exactLinearProbability(const StudentT& likelihood, const StudentT& prior, double margin)
{
    std::vector<double> points{margin};
    for (const StudentT& factor : {likelihood, prior}) {
        constexpr double step = 0.004;
        const int count = static_cast<int>(std::asinh(1e7 / factor.scale) / step) + 1;
        const auto before = std::ssize(points);
        for (int i = -count; i <= count; ++i)
            points.push_back(factor.location + factor.scale * std::sinh(i * step));
        std::ranges::inplace_merge(points, points.begin() + before);
    }
    std::array<LogSum, 2> mass;
    for (std::size_t i = 0; i + 1 < points.size(); ++i) {
        const double x = (points[i] + points[i + 1]) / 2;
        mass.at(points[i] >= margin ? 1 : 0)
            .add(likelihood.logDensity(x) + prior.logDensity(x) + std::log(points[i + 1] - points[i]));
    }
    return 1 / (1 + std::exp(mass[0].value() - mass[1].value()));
}

ExactPosterior exactPosterior(const std::vector<Subject>& subjects, const ExactModel& model, double margin)
{
    return Grid(subjects, model).posterior(margin);
}

} // namespace warpfit::test
