#include "core/analyses/curve_fit/bayes/approximation.h"

#include "core/analyses/curve_fit/kernel/solvers.h"
#include "core/analyses/curve_fit/search/best_fit.h"
#include "core/engine/pipeline.h"
#include "core/engine/progress.h"
#include "core/solvers/prior_text.h"

#include <numeric>

// The Laplace approximation of a curve's posterior, from which the chains take their starts and their first metric.
//
// The mode is found on the unconstrained ("free") scales by Newton's method, with each step halved until the density
// rises. The negative Hessian H is approximated by the Gauss-Newton matrix JᵀJ/s², converted to the free scales, plus
// diagonal terms for the noise, the priors and the change of scale. With H = RᵀR, the approximation is mode + R⁻¹z for
// standard normal z.
//
// The search runs from the least-squares fit, from typical values of the priors, and from the other optima that the
// search for starts reaches. A mode's mass is its density times |R⁻¹|, and the chains start at the mode with the most.
// Another mode counts if its curve differs by over 10 s² in the sum of squares, and the log density halfway to it is
// lower by 3 than at either. A search stops when gᵀH⁻¹g ≤ 1e-5 for the gradient g, or after 300 steps. A parameter that
// was fitted on a bound starts 20 units toward that bound on its free scale. These numbers are tuning choices.

namespace warpfit::curve_fit {
namespace {

double spreadOf(std::span<const double> values)
{
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double sum = 0;
    for (const double value : values)
        sum += square(value - mean);
    return sum > 0 ? std::sqrt(sum / (count - 1)) : (mean != 0 ? std::abs(mean) : 1);
}

/// Newton's method on the free scales, with the Gauss-Newton curvature and a line search.
class ModeFinder {
    using System = TriangularSystem<maxUnknowns>;

public:
    ModeFinder(const CurveModel& model, PackedPoints points, std::span<BoundedPrior> priors, std::stop_token stop)
        : m_view(model.view(model.posterior)), m_priors(priors), m_stop(std::move(stop)), m_packed(std::move(points)),
          m_points(static_cast<double>(m_packed.pieces.front().count)), m_size(m_view.unknowns()), m_gradient(m_size),
          m_sums(sumCount(m_view.size)), m_allSums(m_view.sumCount())
    {
    }

    /// A start on the free scales. Each parameter takes its fitted value, or a value just inside the bound if it was
    /// fitted on one. Without a fit, it takes a typical value of its prior.
    [[nodiscard]] Numbers startFrom(const double* fitted)
    {
        Numbers free(m_size);
        std::vector<int> onBounds;
        for (int i = 0; i < m_size; ++i) {
            free[i] = m_priors[i].freeValue(i < m_view.size && fitted ? fitted[i] : notANumber);
            if (std::isinf(free[i]))
                onBounds.push_back(i);
        }
        const Numbers asFitted = free;
        for (int i = 0; i < m_size; ++i)
            free[i] = isFinite(free[i]) ? free[i] : m_priors[i].freeValue(typicalValue(m_priors[i]));
        for (const int i : onBounds)
            free[i] = std::copysign(20, asFitted[i]) + (m_priors[i].knee > 0 ? min(free[i], 0) : free[i]);
        if (m_size > m_view.size) {
            static_cast<void>(density(free));
            if (const double noise = m_priors.back().freeValue(std::sqrt(m_sums[0] / m_points)); isFinite(noise))
                free.back() = noise;
        }
        return free;
    }

    /// Sets the softplus knee of each offset's prior to the standard error that least squares would give at `free`.
    void setKnees(const Numbers& free, std::span<const int> offsets)
    {
        if (offsets.empty() || std::isnan(density(free)))
            return;
        System system{};
        system.factorise(m_view.size, m_sums.data());
        Numbers inverse(square(m_view.size));
        system.invertProduct(inverse.data());
        const double sd = m_size > m_view.size ? m_priors.back().at(free.back()).parameter.value : m_view.noiseSd;
        for (const int i : offsets) {
            const double error = sd * std::sqrt(inverse[i * (m_view.size + 1)]);
            m_priors[i].knee = isFinite(error) ? error : 0;
        }
    }

    /// Moves `free` to the mode. Returns the log density there, or NaN.
    double climb(Numbers& free)
    {
        double height = density(free);
        for (int iteration = 0; iteration < 300 && isFinite(height); ++iteration) {
            const System system = curvatureAt(free);
            Numbers step(m_size);
            system.solve(step.data());
            if (!(system.gain(step.data()) > 1e-5) || !improve(free, step, height))
                break;
        }
        return height;
    }

    [[nodiscard]] Numbers approximationAt(const Numbers& free)
    {
        Numbers values{density(free)};
        values.insert(values.end(), free.begin(), free.end());
        const System system = curvatureAt(free);
        for (int i = 0; i < m_size; ++i) { // R⁻¹, by rows
            Numbers row(m_size);
            row[i] = 1;
            system.solveTransposed(row.data());
            values.insert(values.end(), row.begin(), row.end());
        }
        return std::ranges::all_of(values, isFinite<double>) ? values : Numbers();
    }

    /// The log density at `free`, or NaN. It also sets `m_gradient` and `m_sums`.
    double density(const Numbers& free)
    {
        throwIfStopped(m_stop);
        const auto sum = [this](const double* parameters, int /*rows*/, double* sums) {
            const int outputs = m_view.tape.outputCount;
            m_runner.sumProducts(m_view.tape, parameters, m_packed.of(0), outputs, m_allSums.data());
            std::copy_n(m_allSums.begin(), outputs, sums);
            auto next = m_sums.begin();
            for (int row = 0; row <= m_view.size; ++row) // without the derivative by the scale of robust noise
                next = std::copy_n(&m_allSums[m_view.tape.productCount(row)], m_view.size + 1 - row, next);
        };
        Posterior::Evaluation<maxUnknowns> at{};
        Posterior{m_view, m_priors.data(), m_points}.evaluate(free.data(), sum, at);
        std::copy_n(at.gradient, m_size, m_gradient.begin());
        return std::ranges::all_of(m_sums, isFinite<double>) && isFinite(at.logDensity) ? at.logDensity : notANumber;
    }

    [[nodiscard]] Numbers valuesAt(const Numbers& free) const
    {
        Numbers values(m_size);
        for (int i = 0; i < m_size; ++i)
            values[i] = m_priors[i].at(free[i]).parameter.value;
        return values;
    }

private:
    bool improve(Numbers& free, const Numbers& step, double& height)
    {
        Numbers trial(m_size);
        for (int halvings = 0; halvings < 30; ++halvings) {
            for (int i = 0; i < m_size; ++i)
                trial[i] = free[i] + std::ldexp(step[i], -halvings);
            if (const double reached = density(trial); reached > height) {
                free = trial;
                height = reached;
                return true;
            }
        }
        return false;
    }

    /// The factorised Newton system at `free`, which must be the point of the last call to `density`.
    [[nodiscard]] System curvatureAt(const Numbers& free) const
    {
        std::vector<BoundedPrior::Freed> at;
        at.reserve(m_size);
        for (int i = 0; i < m_size; ++i)
            at.push_back(m_priors[i].at(free[i]));
        const double sd = m_size > m_view.size ? at.back().parameter.value : m_view.noiseSd;

        Numbers sums(1 + m_size);
        auto product = m_sums.begin() + 1 + m_view.size;
        for (int i = 0; i < m_size; ++i) {
            sums[1 + i] = -m_gradient[i];
            const std::size_t diagonal = sums.size();
            const double slope = at[i].parameter.slope / sd;
            for (int j = i; j < m_size; ++j)
                sums.push_back(j < m_view.size ? *product++ * slope * (at[j].parameter.slope / sd) : 0);
            if (i == m_view.size)
                sums[diagonal] = (m_points + m_sums[0] / (sd * sd)) * slope * slope;
            sums[diagonal] += 1e-12 * sums[diagonal] + ownCurvature(i, free[i], at[i].logDensity.slope);
        }
        System system{};
        system.factorise(m_size, sums.data());
        return system;
    }

    /// The diagonal term that unknown i adds to the Hessian: the prior's curvature, by a finite difference, and for a
    /// bounded parameter the curvature that the change of scale adds to the likelihood.
    [[nodiscard]] double ownCurvature(int i, double free, double priorSlope) const
    {
        const BoundedPrior& prior = m_priors[i];
        const double spread = freeSpread(prior);
        const double ofPrior = (priorSlope - prior.at(free + 1e-3 * spread).logDensity.slope) / (1e-3 * spread);
        const bool isRescaled = isFinite(prior.lower) || isFinite(prior.upper);
        return max(ofPrior, 1 / square(spread)) + (isRescaled ? std::abs(m_gradient[i] - priorSlope) : 0);
    }

    ModelView m_view;
    std::span<BoundedPrior> m_priors;
    std::stop_token m_stop;
    formula::TapeRunner m_runner;
    PackedPoints m_packed;
    double m_points;
    int m_size;
    Numbers m_gradient;
    Numbers m_sums;
    Numbers m_allSums;
};

/// `sampleOf` gives the points from which a free parameter's default prior takes its scale.
std::vector<BoundedPrior> priorsOf(const CurveModel& model, const std::function<Sample(int)>& sampleOf,
                                   std::span<const double> allY)
{
    std::vector<BoundedPrior> priors;
    priors.reserve(model.free.size() + 1);
    for (int i = 0; i < model.size(); ++i)
        priors.push_back(model.free[i].priorFor(sampleOf(i)));
    if (Parameter noise = model.spec.noiseSd; !noise.fixed) {
        noise.prior = noise.prior.value_or(
            makePrior(PriorFamily::HalfNormal, model.spec.noise == Noise::Log ? 1 : spreadOf(allY)));
        priors.push_back(noise.priorFor({}));
    }
    return priors;
}

struct Mode {
    Numbers free;
    Numbers approximation;
    double logMass = -unbounded;
};

Mode modeFrom(ModeFinder& finder, const double* fitted)
{
    Mode mode{finder.startFrom(fitted)};
    if (!std::isnan(finder.climb(mode.free)))
        mode.approximation = finder.approximationAt(mode.free);
    if (mode.approximation.empty())
        return {};
    mode.logMass = mode.approximation.front();
    for (std::size_t i = 0, size = mode.free.size(); i < size; ++i)
        mode.logMass += std::log(std::abs(mode.approximation[1 + size + i * (size + 1)]));
    return mode;
}

/// The better of the modes that the fit and the priors lead to.
Mode firstMode(ModeFinder& finder, const CurveModel& model, const double* fitted)
{
    finder.setKnees(finder.startFrom(fitted), model.offsets);
    Mode mode = modeFrom(finder, fitted);
    Mode fromPriors = modeFrom(finder, nullptr);
    const bool isHigher =
        !fromPriors.free.empty() && (mode.free.empty() || fromPriors.approximation[0] > mode.approximation[0] + 0.01);
    return isHigher ? fromPriors : mode;
}

/// The modes of a curve's posterior that give different curves, the one with the most mass first.
std::vector<Mode> distinctModes(ModeFinder& finder, CurveBatch& batch, Mode first)
{
    const CurveModel& model = batch.model();
    const Numbers values = finder.valuesAt(first.free);
    const double variance = square(model.spec.noiseSd.fixed.value_or(values.back()));
    const auto missesAt = [&](const double* point) {
        return Eigen::VectorXd(batch.evaluate(model.misses, 0, point).col(0));
    };
    std::vector<Eigen::VectorXd> curves{missesAt(values.data())};
    const auto isNew = [&](const double* point) {
        const Eigen::VectorXd misses = missesAt(point);
        return model.isSensible(point) && std::ranges::all_of(curves, [&](const Eigen::VectorXd& known) {
                   return (misses - known).squaredNorm() > 10 * variance;
               });
    };
    std::vector<Mode> modes{std::move(first)};
    const Fits optima = localOptima(batch, 0, values.data());
    for (std::size_t i = 0; i < optima.outcomes.size(); ++i) {
        if (!isNew(optima.point(i)))
            continue;
        Mode other = modeFrom(finder, optima.point(i));
        const auto isApart = [&](const Mode& known) {
            Numbers halfway(other.free.size());
            std::ranges::transform(known.free, other.free, halfway.begin(),
                                   [](double a, double b) { return (a + b) / 2; });
            return !(finder.density(halfway) > std::min(known.approximation[0], other.approximation[0]) - 3);
        };
        if (!other.free.empty() && isNew(finder.valuesAt(other.free).data()) && std::ranges::all_of(modes, isApart)) {
            curves.push_back(missesAt(finder.valuesAt(other.free).data()));
            modes.push_back(std::move(other));
        }
    }
    std::ranges::stable_sort(modes, std::greater{}, &Mode::logMass);
    return modes;
}

/// One curve's posterior; it has no curve if that cannot be sampled.
Posteriors approximateOne(const FitWork& work, std::int64_t curve, const Numbers& fitted)
{
    const CurveModel& model = work.model;
    LoadedCurves loaded = work.input.load({&curve, 1}, model.spec);
    const Sample sample = loaded.parts.front().sample();
    Posteriors one{.curves = {curve},
                   .priors = priorsOf(
                       model, [&sample](int /*parameter*/) { return sample; }, sample.y)};
    formula::TapeRunner runner;
    Numbers storage;
    ModeFinder finder(model, one.pack(work, {0, 1}, runner, nullptr, storage), one.priors, work.context.stopToken());
    std::vector<Mode> modes{firstMode(finder, model, fitted.data())};
    if (modes.front().free.empty())
        return {};
    if (model.spec.searches && std::ssize(model.linear) < model.size()) {
        loaded.thin();
        CurveBatch batch(model, loaded.parts, {.stop = work.context.stopToken()});
        modes = distinctModes(finder, batch, std::move(modes.front()));
    }
    double total = 0;
    for (const Mode& mode : modes)
        total += std::exp(mode.logMass - modes.front().logMass);
    if (modes.size() > 1 && 1 - 1 / total > 0.01)
        one.secondModes[curve] = {std::exp(modes[1].logMass - modes[0].logMass) / total,
                                  finder.valuesAt(modes[1].free)};
    one.approximations = std::move(modes.front().approximation);
    return one;
}

} // namespace

PackedPoints Posteriors::pack(const FitWork& work, IndexRange some, formula::TapeRunner& runner, Slot* slot,
                              Numbers& storage) const
{
    LoadedCurves loaded =
        joint ? joint->load() : work.input.load(std::span(curves).subspan(some.first, some.count), work.model.spec);
    for (CurvePart& part : loaded.parts)
        part.constants.push_back(
            1); // in the place of the scale of robust noise, which the posterior's tape does not read
    return work.model.columns.pack(loaded.parts, runner, slot, storage,
                                   joint ? PreparedColumns::Pieces::OneForAll
                                         : PreparedColumns::Pieces::OneForEachPart);
}

Posteriors Posteriors::only(std::span<const std::size_t> places) const
{
    Posteriors chosen{joint};
    for (const std::size_t place : places) {
        const auto copy = [&](const auto& from, auto& to) {
            const std::size_t each = from.size() / curves.size();
            std::ranges::copy(std::span(from).subspan(place * each, each), std::back_inserter(to));
        };
        copy(curves, chosen.curves);
        copy(priors, chosen.priors);
        copy(approximations, chosen.approximations);
    }
    return chosen;
}

Posteriors approximatePosteriors(const FitWork& work, const FitRows& rows)
{
    std::vector<Posteriors> each(work.input.size());
    parallelFor(work.input.size(), work.context.performance().threads, [&](std::int64_t curve) {
        if (work.input.counts[curve] > work.model.size())
            each[curve] = approximateOne(work, curve, rows.point(curve));
    });
    Posteriors all;
    for (Posteriors& one : each) {
        std::ranges::copy(one.curves, std::back_inserter(all.curves));
        std::ranges::copy(one.priors, std::back_inserter(all.priors));
        std::ranges::copy(one.approximations, std::back_inserter(all.approximations));
        all.secondModes.merge(one.secondModes);
    }
    return all;
}

Posteriors approximatePosteriors(const FitWork& work, const JointModel& joint)
{
    const LoadedCurves loaded = joint.load();
    std::vector<std::array<Numbers, 2>> points(work.model.size() + 1); // of each unknown's curves, and then of all
    for (std::size_t member = 0; member < loaded.parts.size(); ++member) {
        std::vector<int> users = joint.unknownsOf(member);
        users.push_back(work.model.size());
        for (const int unknown : users) {
            std::ranges::copy(loaded.parts[member].sample().x, std::back_inserter(points[unknown][0]));
            std::ranges::copy(loaded.parts[member].sample().y, std::back_inserter(points[unknown][1]));
        }
    }
    Posteriors one{&joint,
                   {0},
                   priorsOf(
                       work.model,
                       [&points](int i) {
                           return Sample{points[i][0], points[i][1]};
                       },
                       points.back()[1])};
    formula::TapeRunner runner;
    Numbers storage;
    ModeFinder finder(work.model, one.pack(work, {0, 1}, runner, nullptr, storage), one.priors,
                      work.context.stopToken());
    one.approximations = firstMode(finder, work.model, joint.fitted().data()).approximation;
    return one.approximations.empty() ? Posteriors() : one;
}

} // namespace warpfit::curve_fit
