#include "tests/support/plain_trials.h"

#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/quadrature/tanh_sinh.hpp>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

namespace warpfit::test {
namespace {

namespace math = boost::math;
using Quick = math::policies::policy<math::policies::promote_double<false>>;
using enum PlainDesign::Outcome;
using enum PlainDesign::Adapt;

constexpr double never = 1e300;

double normalBelow(double z)
{
    return std::erfc(-z / std::sqrt(2.0)) / 2;
}

double logBeta(double a, double b)
{
    return math::lgamma(a, Quick()) + math::lgamma(b, Quick()) - math::lgamma(a + b, Quick());
}

struct Place {
    double entry;
    int arm; ///< negative if it is empty
    double loss;
    double draw; ///< uniform, for the outcome
    double noise;
};

struct Arm {
    double count = 0;
    double sum = 0;
    double squares = 0;

    auto operator<=>(const Arm&) const = default;
};

struct Beta {
    double weight;
    double a;
    double b;
};

class Simulator {
public:
    explicit Simulator(const PlainDesign& design) : m_design(design), m_arms(static_cast<int>(design.weights.size())) {}

    PlainTrial run()
    {
        enrol();
        PlainTrial trial;
        m_isDropped.assign(m_arms, false);
        for (std::size_t look = 0;; ++look) {
            const bool isFinal = look + 1 == m_design.looks.size();
            const double end = m_places.back().entry + m_design.followUp;
            const double due = trial.stoppedAccrual > 0 ? never : timeOf(m_design.looks[look]);
            if (!isFinal && due > end + 1e-9)
                continue;
            m_now = std::min(due, end) + 1e-9;
            if (decide(look, isFinal, trial))
                return trial;
        }
    }

private:
    double uniform() { return std::uniform_real_distribution<>()(m_random); }

    void enrol()
    {
        m_places.clear();
        std::vector<int> given(m_arms);
        const int total = std::reduce(m_design.weights.begin(), m_design.weights.end());
        double due = 0;
        for (int i = 0; i < m_design.patients; ++i) {
            due = m_design.isPoisson ? due - std::log(uniform()) : i;
            int arm = 0;
            const auto owed = [&](int k) { return (i + 1) * m_design.weights[k] - total * given[k]; };
            for (int k = 1; k < m_arms; ++k)
                arm = owed(k) > owed(arm) ? k : arm;
            ++given[arm];
            if (!m_design.isBlocked)
                arm = std::discrete_distribution<>(m_design.weights.begin(), m_design.weights.end())(m_random);
            const double early = 2 * m_design.earlyRate;
            const double entry = due < early ? due / m_design.earlyRate : 2 + (due - early) / m_design.lateRate;
            m_places.push_back({entry, arm,
                                m_design.lossHazard > 0 ? -std::log(uniform()) / m_design.lossHazard : never, uniform(),
                                std::normal_distribution<>()(m_random)});
            if (m_design.outcome == Survival)
                m_places.back().noise = lifeOf(m_places.back());
        }
    }

    /// By bisection on the survival function.
    [[nodiscard]] double lifeOf(const Place& place) const
    {
        const auto controls = [this](double time) {
            return m_design.cured +
                   (1 - m_design.cured) * std::pow(0.5, std::pow(time / m_design.median, m_design.shape));
        };
        const double atDelay = controls(m_design.delay);
        const double wanted = place.draw > atDelay
                                  ? place.draw
                                  : atDelay * std::pow(place.draw / atDelay, 1 / m_design.levels[place.arm]);
        double logTime = 0;
        for (int halving = 0; halving < 24; ++halving)
            logTime += std::ldexp(controls(std::exp(logTime)) > wanted ? 10.0 : -10.0, -halving);
        return std::exp(logTime);
    }

    [[nodiscard]] double arrivalOf(const Place& place) const
    {
        const double wait = m_design.outcome == Survival ? place.noise : m_design.followUp;
        return place.loss > wait ? place.entry + wait : never;
    }

    [[nodiscard]] double timeOf(double target) const
    {
        std::vector<double> arrivals(m_places.size());
        std::ranges::transform(m_places, arrivals.begin(), [this](const Place& place) { return arrivalOf(place); });
        std::ranges::sort(arrivals);
        return m_design.looksAtTimes ? target : arrivals[static_cast<std::size_t>(target) - 1];
    }

    void observe()
    {
        m_data.assign(m_arms, {});
        m_survivors.clear();
        for (const Place& place : m_places) {
            if (place.arm < 0 || place.entry > m_now || (m_design.outcome != Survival && arrivalOf(place) > m_now))
                continue;
            const double level = m_design.levels[place.arm];
            const double y = m_design.outcome == Normal ? level + place.noise : static_cast<double>(place.draw < level);
            m_data[place.arm] = {m_data[place.arm].count + 1, m_data[place.arm].sum + y,
                                 m_data[place.arm].squares + y * y};
            m_survivors.push_back(
                {std::min({place.noise, place.loss, m_now - place.entry}), arrivalOf(place) <= m_now, place.arm});
        }
    }

    [[nodiscard]] std::vector<Beta> betasOf(int arm, const Arm& data) const
    {
        std::vector<Beta> parts{{1, 1, 1}};
        if (arm == 0 && m_design.borrowed > 0)
            parts = {{m_design.vagueWeight, 1, 1},
                     {1 - m_design.vagueWeight, m_design.borrowed * m_design.borrowedMean,
                      m_design.borrowed * (1 - m_design.borrowedMean)}};
        double total = 0;
        for (Beta& part : parts) {
            const Beta after{0, part.a + data.sum, part.b + data.count - data.sum};
            part = {part.weight * std::exp(logBeta(after.a, after.b) - logBeta(part.a, part.b)), after.a, after.b};
            total += part.weight;
        }
        for (Beta& part : parts)
            part.weight /= total;
        return parts;
    }

    double binaryProbability(const Arm& control, const Arm& treated)
    {
        const auto [known, isNew] =
            m_probabilities.try_emplace({control.count, control.sum, treated.count, treated.sum});
        const Beta own = isNew ? betasOf(1, treated).front() : Beta{};
        if (isNew && m_design.weights[0] == 0)
            return known->second = math::ibetac(own.a, own.b, m_design.margin);
        for (const Beta& part : isNew ? betasOf(0, control) : std::vector<Beta>())
            known->second +=
                part.weight > 0 ? part.weight * betaContrast(part.a, part.b, own.a, own.b, m_design.margin, true) : 0;
        return known->second;
    }

    /// The pooled estimate of the variance, with its degrees of freedom.
    [[nodiscard]] std::pair<double, double> pooled(const std::vector<Arm>& data) const
    {
        double squares = 0;
        double degrees = -m_arms;
        for (const Arm& arm : data) {
            squares += arm.squares - arm.sum * arm.sum / arm.count;
            degrees += arm.count;
        }
        return {m_design.borrowed > 0 ? 1 : squares / degrees, degrees};
    }

    double probabilityOf(int arm, const std::vector<Arm>& data)
    {
        if (m_design.outcome != Normal)
            return m_design.outcome == Binary ? binaryProbability(data[0], data[arm])
                                              : coxProbability(m_survivors, m_design.margin);
        const double controls = data[0].count + m_design.borrowed;
        const double effect =
            data[arm].sum / data[arm].count - (data[0].sum + m_design.borrowed * m_design.borrowedMean) / controls;
        const auto [variance, degrees] = pooled(data);
        const double t = (effect - m_design.margin) / std::sqrt(variance * (1 / controls + 1 / data[arm].count));
        return m_design.borrowed > 0 ? normalBelow(t) : cdf(math::students_t_distribution<double, Quick>(degrees), t);
    }

    /// A draw of an arm's mean or rate from its posterior, given sigma.
    double drawLevel(int arm, double sigma)
    {
        const Arm& data = m_data[arm];
        if (m_design.outcome == Normal)
            return std::normal_distribution<>(data.sum / data.count, sigma / std::sqrt(data.count))(m_random);
        const std::vector<Beta> parts = betasOf(arm, data);
        const Beta part = uniform() < parts.front().weight ? parts.front() : parts.back();
        const double events = std::gamma_distribution<>(part.a)(m_random);
        return events / (events + std::gamma_distribution<>(part.b)(m_random));
    }

    double drawSigma()
    {
        const auto [variance, degrees] = pooled(m_data);
        return m_design.outcome != Normal || m_design.borrowed > 0
                   ? 1
                   : std::sqrt(variance * degrees / std::chi_squared_distribution<>(degrees)(m_random));
    }

    bool winsInOneFuture(bool enrolsMore)
    {
        const double sigma = drawSigma();
        const std::array levels{drawLevel(0, sigma), drawLevel(1, sigma)};
        std::vector<Arm> data = m_data;
        for (const Place& place : m_places) {
            const double waited = std::max(m_now - place.entry, 0.0);
            if (waited > std::min(m_design.followUp, place.loss) || (place.entry > m_now && !enrolsMore) ||
                (m_design.lossHazard > 0 && uniform() > std::exp(-m_design.lossHazard * (m_design.followUp - waited))))
                continue;
            const bool hasArm = m_design.isBlocked || place.entry <= m_now;
            const int arm =
                hasArm
                    ? place.arm
                    : static_cast<int>(uniform() * (m_design.weights[0] + m_design.weights[1]) >= m_design.weights[0]);
            const double y = m_design.outcome == Normal ? std::normal_distribution<>(levels.at(arm), sigma)(m_random)
                                                        : static_cast<double>(uniform() < levels.at(arm));
            data[arm] = {data[arm].count + 1, data[arm].sum + y, data[arm].squares + y * y};
        }
        return probabilityOf(1, data) >= m_design.thresholds.back();
    }

    /// By nested simulation, for as long as the answer is in doubt.
    bool predictionExceeds(double level, bool enrolsMore)
    {
        double excess = 0;
        for (int future = 1; future <= 1500; ++future) {
            excess += (winsInOneFuture(enrolsMore) ? 1 : 0) - level;
            if (future > 12 && excess * excess > 12 * future * level * (1 - level))
                break;
        }
        return excess > 0;
    }

    void allocateByProbability()
    {
        constexpr int draws = 100; // the shares are then right on average, which is all that one patient sees
        const double control =
            m_design.weights[0] / static_cast<double>(std::reduce(m_design.weights.begin(), m_design.weights.end()));
        std::vector<double> shares(m_arms, m_design.minShare);
        shares[0] = control;
        for (int draw = 0; draw < draws; ++draw) {
            const double sigma = drawSigma();
            std::vector<double> levels(m_arms, -never);
            for (int arm = 1; arm < m_arms; ++arm)
                levels[arm] = drawLevel(arm, sigma);
            shares[std::ranges::max_element(levels) - levels.begin()] +=
                (1 - control - (m_arms - 1) * m_design.minShare) / draws;
        }
        for (Place& place : m_places)
            place.arm =
                place.entry > m_now ? std::discrete_distribution<>(shares.begin(), shares.end())(m_random) : place.arm;
    }

    void adapt(std::size_t look, const std::vector<double>& chances)
    {
        const auto best = std::ranges::max_element(chances) - chances.begin();
        for (int arm = 1; arm < m_arms; ++arm) {
            m_isDropped[arm] = m_isDropped[arm] || (m_design.adapt == KeepBest && look == 0 && arm != best) ||
                               (m_design.adapt == DropFutile && 1 - chances[arm] >= m_design.futility);
        }
        for (Place& place : m_places)
            place.arm = place.entry > m_now && place.arm >= 0 && m_isDropped[place.arm] ? -1 : place.arm;
        if (m_design.adapt == ByProbability)
            allocateByProbability();
    }

    /// Returns whether the look settles the trial.
    bool decide(std::size_t look, bool isFinal, PlainTrial& trial)
    {
        observe();
        trial.duration = m_now;
        trial.analysed = static_cast<double>(m_survivors.size());
        trial.enrolled = static_cast<double>(std::ranges::count_if(
            m_places, [this](const Place& place) { return place.arm >= 0 && place.entry <= m_now; }));
        trial.lastArmAnalysed = m_data.back().count;
        trial.lastArmDropped = m_isDropped.back() ? 1 : 0;
        if (std::any_of(m_data.begin() + (m_design.weights[0] == 0 ? 1 : 0), m_data.end(),
                        [](const Arm& arm) { return arm.count == 0; }))
            return isFinal;
        std::vector<double> chances(m_arms, -1);
        for (int arm = 1; arm < m_arms; ++arm)
            chances[arm] = m_isDropped[arm] ? -1 : probabilityOf(arm, m_data);
        trial.lastArmWins = chances.back() >= m_design.thresholds[look] ? 1 : 0;
        trial.efficacy = std::ranges::max(chances) >= m_design.thresholds[look] ? 1 : 0;
        if (trial.efficacy > 0)
            return true;
        if (!isFinal && m_design.stopAccrual > 0 && trial.enrolled < m_design.patients &&
            predictionExceeds(m_design.stopAccrual, false)) {
            trial.stoppedAccrual = 1;
            std::erase_if(m_places, [this](const Place& place) { return place.entry > m_now; });
            return false;
        }
        const bool isFutile =
            (m_design.futility > 0 && 1 - std::ranges::max(chances) >= m_design.futility) ||
            (!isFinal && m_design.predictiveFutility > 0 && !predictionExceeds(m_design.predictiveFutility, true));
        trial.futility = isFutile ? 1 : 0;
        adapt(look, chances);
        return isFutile || isFinal;
    }

    const PlainDesign& m_design;
    int m_arms;
    std::mt19937_64 m_random{static_cast<std::uint64_t>(m_design.patients)};
    std::vector<Place> m_places;
    std::vector<bool> m_isDropped;
    double m_now = 0;
    std::vector<Arm> m_data;
    std::vector<Survivor> m_survivors;
    std::map<std::array<double, 4>, double> m_probabilities;
};

} // namespace

std::vector<PlainTrial> simulatePlainly(const PlainDesign& design, int trials)
{
    Simulator simulator(design);
    std::vector<PlainTrial> all(trials);
    std::ranges::generate(all, [&simulator] { return simulator.run(); });
    return all;
}

double betaContrast(double controlA, double controlB, double treatedA, double treatedB, double margin,
                    bool isDifference)
{
    static math::quadrature::tanh_sinh<double> rule;
    const double low = isDifference ? std::max(-margin, 0.0) : 0;
    const double high = isDifference ? std::min(1 - margin, 1.0) : 1;
    const double logScale = logBeta(controlA, controlB);
    const auto integrand = [&](double rate) {
        const double needed = isDifference ? rate + margin : rate / (rate + (1 - rate) * std::exp(-margin));
        return std::exp((controlA - 1) * std::log(rate) + (controlB - 1) * std::log1p(-rate) - logScale) *
               math::ibetac(treatedA, treatedB, std::clamp(needed, 0.0, 1.0), Quick());
    };
    const double middle = std::clamp(controlA / (controlA + controlB), low + 1e-3, high - 1e-3);
    return math::ibeta(controlA, controlB, low, Quick()) + rule.integrate(integrand, low, middle, 1e-6) +
           rule.integrate(integrand, middle, high, 1e-6);
}

double coxProbability(std::vector<Survivor> patients, double margin)
{
    std::ranges::sort(patients, std::greater(), &Survivor::time);
    std::vector<double> treatedShares;
    std::array<double, 2> atRisk{};
    double treatedEvents = 0;
    for (auto next = patients.begin(); next != patients.end();) {
        std::array<double, 2> failing{};
        for (const double time = next->time; next != patients.end() && next->time == time; ++next) {
            ++atRisk.at(next->arm);
            failing.at(next->arm) += next->hasEvent ? 1 : 0;
        }
        const double tied = failing[0] + failing[1];
        for (int j = 0; j < tied; ++j)
            treatedShares.push_back((atRisk[1] - failing[1] * j / tied) / (atRisk[0] + atRisk[1] - j));
        treatedEvents += failing[1];
    }
    const auto density = [&](double theta) {
        const double excess = std::expm1(theta);
        const double each =
            std::exp(theta * treatedEvents / std::max<double>(static_cast<double>(treatedShares.size()), 1));
        double value = std::exp(-theta * theta / 8);
        for (const double share : treatedShares)
            value *= each / (1 + share * excess);
        return value;
    };
    const auto mass = [&](double side) {
        using Rule = math::quadrature::gauss<double, 15>;
        const auto outward = [&](double distance) { return density(margin + side * distance); };
        return Rule::integrate(outward, 0, 1) + Rule::integrate(outward, 1, 3) + Rule::integrate(outward, 3, 11);
    };
    return 1 / (1 + mass(1) / mass(-1));
}

} // namespace warpfit::test
