#include "core/analyses/curve_fit/intervals/fit_report.h"

#include "core/analyses/curve_fit/intervals/profile.h"
#include "core/analyses/curve_fit/kernel/solvers.h"
#include "core/solvers/quantiles.h"

// The statistics of least-squares fits. With n points and k parameters that are neither fixed nor on a bound,
//       dof = n − k,    s² = rss/dof,    covariance = s²·(JᵀJ)⁻¹.
//
// Known noise takes the place of s, unless χ² is too large for it: at 5% for a given sigma, and at 0.1% for Pearson's
// χ² of counts. Robust noise has s² times n/dof, since maximum likelihood makes its scale too small. For counts and
// robust noise, JᵀJ is the Fisher information. A smoothed fit takes s from the unsmoothed points, and its covariance
// from the sandwich. A derived value with gradient g has the variance gᵀ·covariance·g.
//
// Wald's interval is ± t standard errors. A profile's rise is t²s², times the ratio of the sandwich's variance to the
// plain one where the fit is smoothed or its noise uneven. A fit that is unidentified or has not converged gets
// neither.
//
// Akaike's criterion is −2·ln L + 2k, with one more parameter if s is estimated. For normal noise,
//       −2·ln L = n·ln(2πv) + rss/v + 2·Σ ln aᵢ.
// Here v is the known variance or its maximum-likelihood estimate rss/n. The scale aᵢ is 1 for constant noise, yᵢ for
// log noise and sigmaᵢ for known errors, which makes L the density of y itself. AICc adds 2k(k + 1)/(n − k − 1).

namespace warpfit::curve_fit {
namespace {

bool isOnBound(const CurveModel& model, const double* point, int i)
{
    return point[i] <= model.lower[i] || point[i] >= model.upper[i];
}

/// Whether one of several levels has run off to a million times the data, and has an error larger still. The rounding
/// of their difference then hides that J is singular.
bool hasRunOff(const CurveModel& model, const CurvePart& part, const Fits& fits, int curve)
{
    const auto isLevel = [&model](int i) {
        return !model.structure.scales.empty() &&
               std::ranges::equal(model.structure.scales[i].powers, std::array{std::pair(curves::yColumn, 1.0)});
    };
    return std::ranges::any_of(model.linear, [&](int i) {
        const double value = fits.point(curve)[i];
        const double variance =
            fits.inverse(curve)[i * (fits.size + 1)] * fits.outcomes[curve].rss / static_cast<double>(part.count);
        return variance > square(value) && isLevel(i) && std::ranges::count_if(model.linear, isLevel) > 1 &&
               std::abs(value) > 1e6 * Eigen::ArrayXd::Map(part.sample().y.data(), part.count).abs().maxCoeff();
    });
}

Status statusOf(const CurveModel& model, const FitOutcome& outcome, const double* point)
{
    if (!(outcome.condition <= worstCondition))
        return Status::Unidentified;
    if (outcome.state == SolverState::GaveUp)
        return Status::NotConverged;
    for (int i = 0; i < model.size(); ++i) {
        if (isOnBound(model, point, i))
            return Status::AtBound;
    }
    return Status::Ok;
}

void refitSmoothed(CurveBatch& batch, BestFits& best)
{
    batch.startSmoothing();
    for (int curve = 0; curve < batch.count(); ++curve) {
        const FitOutcome plain = best.fits.outcomes[curve];
        if (plain.state == SolverState::BadStart || !batch.isSmoothed(curve))
            continue;
        best.fits.assign(curve, fitOnHost(batch, curve, best.fits.point(curve), {}));
        if (needsCare(best.fits.outcomes[curve]))
            best.fits.assign(curve, batch.fitByQr(curve, best.fits.point(curve), {300}));
        best.fits.outcomes[curve].iterations += plain.iterations;
        best.goodness[curve] = goodnessOf(batch, curve, best.fits.point(curve));
    }
}

class Reporter {
public:
    Reporter(CurveBatch& batch, const BestFits& best, const WholeFit* whole)
        : m_batch(batch), m_model(batch.model()), m_spec(m_model.spec), m_size(batch.size()), m_best(best),
          m_whole(whole), m_rows(m_model, batch.count()), m_multipliers(m_spec.interval.level), m_gradient(m_size),
          m_along(m_size)
    {
    }

    FitRows run() &&
    {
        for (int curve = 0; curve < m_batch.count(); ++curve)
            add(curve);
        const auto limits = profileLimits(m_whole ? m_whole->objective : m_batch, m_best.fits, m_targets);
        for (std::size_t i = 0; i < limits.size(); ++i)
            std::ranges::copy(limits[i], m_rows.quantity(m_targets[i].problem, m_targets[i].quantity) + FitRows::Low);
        return std::move(m_rows);
    }

private:
    void add(int curve)
    {
        const FitOutcome& outcome = m_best.fits.outcomes[curve];
        const CurvePart& part = m_batch.part(curve);
        double* row = m_rows.row(curve);
        row[FitRows::Iterations] = outcome.iterations;
        row[FitRows::Origin] = m_spec.hasOrigin() ? part.constants.front() : notANumber;
        if (outcome.state == SolverState::BadStart)
            return m_rows.setStatus(curve, part.count > (m_whole ? m_model.ownCount : m_size) ? Status::BadStart
                                                                                              : Status::TooFewPoints);

        const GoodnessOfFit& goodness = m_best.goodness[curve];
        const FitTotals totals = totalsOf(m_batch, curve, m_best, m_whole ? m_model.ownCount : m_size);
        const bool isRobust = m_spec.noise == Noise::Robust;
        const NoiseEstimate noise =
            m_whole ? m_whole->noise : NoiseEstimate(m_spec, totals, isRobust ? m_batch.scaleOf(curve) : 0);
        const Status status = hasRunOff(m_model, part, m_best.fits, curve)
                                  ? Status::Unidentified
                                  : statusOf(m_model, outcome, m_best.fits.point(curve));
        m_rows.setStatus(curve, status);
        row[FitRows::Rss] = isRobust ? goodness.squares : outcome.rss;
        row[FitRows::Dof] = noise.dof;
        row[FitRows::Aic] = noise.aic;
        row[FitRows::Aicc] = noise.aicc;
        row[FitRows::NoiseSd] = noise.sd;
        row[FitRows::POfNoise] = noise.pOfSquares;
        row[FitRows::R2] = 1 - (m_spec.noise == Noise::Poisson ? outcome.rss : goodness.squares) / goodness.constantRss;
        if (m_spec.noiseSd.fixed && !isRobust && m_spec.noise != Noise::Poisson)
            row[FitRows::PFit] = m_whole
                                     ? chiSquaredTail(goodness.squares / square(*m_spec.noiseSd.fixed), totals.dof())
                                     : noise.pOfSquares;
        else if (goodness.squares > 1e4 * m_batch.roundingOf(curve))
            row[FitRows::PFit] = goodness.pOfStructure(totals.estimated);
        row[FitRows::Multiplier] = m_multipliers(noise.degrees);
        addQuantities(curve, noise, status == Status::Ok || status == Status::AtBound);
    }

    /// `inverse` with 0 for the parameters that are on a bound.
    void copyFree(int curve, const double* inverse, Eigen::MatrixXd& matrix) const
    {
        matrix = Eigen::MatrixXd::Map(inverse, m_size, m_size);
        for (int i = 0; i < m_size; ++i) {
            if (isOnBound(m_model, m_best.fits.point(curve), i)) {
                matrix.row(i).setZero();
                matrix.col(i).setZero();
            }
        }
    }

    void findCovariance(int curve, const NoiseEstimate& noise)
    {
        const double* point = m_best.fits.point(curve);
        Eigen::Map<Eigen::MatrixXd> covariance(m_rows.covariance(curve), m_size, m_size);
        if (m_batch.isSmoothed(curve)) {
            const Sandwich even =
                sandwichOf(m_batch, curve, point, m_inverse.data(), m_best.goodness[curve], noise.variance);
            covariance = m_inverse * even.meat * m_inverse;
            m_sandwich = even;
        } else if (m_spec.noise == Noise::Poisson || m_spec.noise == Noise::Robust) {
            Eigen::MatrixXd inverse;
            if (m_whole)
                copyFree(curve, &m_whole->informationInverses[std::size_t{1} * curve * m_size * m_size], inverse);
            else
                copyFree(curve,
                         fitAt(m_batch.problem(curve), point, m_batch.informationAt(curve, point).data()).inverse(0),
                         inverse);
            covariance = noise.variance * inverse;
            return;
        } else {
            covariance = noise.variance * m_inverse;
        }
        if (m_whole && !m_whole->sandwiches.empty())
            m_sandwich = m_whole->sandwiches[curve];
        else if (!m_whole && m_spec.hasProfileIntervals && m_best.goodness[curve].hasUnevenNoise())
            m_sandwich = sandwichOf(m_batch, curve, point, m_inverse.data(), m_best.goodness[curve], std::nullopt);
    }

    void addQuantities(int curve, const NoiseEstimate& noise, bool hasErrors)
    {
        const double* point = m_best.fits.point(curve);
        m_sandwich.reset();
        if (hasErrors) {
            copyFree(curve, m_best.fits.inverse(curve), m_inverse);
            findCovariance(curve, noise);
        }
        const Eigen::Map<const Eigen::MatrixXd> covariance(m_rows.covariance(curve), m_size, m_size);
        const double multiplier = m_rows.row(curve)[FitRows::Multiplier];
        for (int which = 0; which < m_size + std::ssize(m_spec.derived); ++which) {
            double* own = m_rows.quantity(curve, which);
            own[FitRows::Value] = m_batch.quantityAt(curve, which, point, m_gradient.data());
            if (!hasErrors || (which >= m_size && !m_model.derivedVaries(which - m_size, m_size)))
                continue;
            const double variance =
                which < m_size ? covariance(which, which) : m_gradient.dot(covariance.lazyProduct(m_gradient));
            if (variance > 0 || (noise.variance == 0 && (which >= m_size || !isOnBound(m_model, point, which))))
                own[FitRows::Error] = std::sqrt(variance);
            own[FitRows::Low] = own[FitRows::Value] - multiplier * own[FitRows::Error];
            own[FitRows::High] = own[FitRows::Value] + multiplier * own[FitRows::Error];
            // The profile of a fit that is exact would be lost in rounding.
            if (m_spec.hasProfileIntervals && noise.variance > 1e4 * m_batch.roundingOf(curve))
                m_targets.push_back({curve, which, riseOf(noise, multiplier)});
        }
    }

    /// For the quantity whose gradient is the current one.
    double riseOf(const NoiseEstimate& noise, double multiplier)
    {
        if (m_sandwich) {
            m_along.noalias() = m_inverse * m_gradient;
            if (const double plain = m_gradient.dot(m_along); plain > 0) {
                const double degrees = m_sandwich->terms.empty()
                                           ? noise.degrees
                                           : std::round(4 * m_sandwich->degreesOf(m_along, noise.dof)) / 4;
                return square(m_multipliers(degrees)) * m_along.dot(m_sandwich->meat * m_along) / plain;
            }
        }
        return square(multiplier) * noise.variance * noise.riseFactor;
    }

    CurveBatch& m_batch;
    const CurveModel& m_model;
    const FitSpec& m_spec;
    int m_size;
    const BestFits& m_best;
    const WholeFit* m_whole;
    FitRows m_rows;
    IntervalMultipliers m_multipliers;
    std::vector<ProfileTarget> m_targets;

    // Of the current curve and quantity.
    Eigen::MatrixXd m_inverse;
    std::optional<Sandwich> m_sandwich;
    Eigen::VectorXd m_gradient;
    Eigen::VectorXd m_along;
};

} // namespace

FitTotals totalsOf(CurveBatch& batch, int curve, const BestFits& best, int parameters)
{
    const CurveModel& model = batch.model();
    const CurvePart& part = batch.part(curve);
    FitTotals totals{static_cast<double>(part.count), 0, best.fits.outcomes[curve].rss, best.goodness[curve].squares};
    for (int i = 0; i < parameters; ++i)
        totals.estimated += isOnBound(model, best.fits.point(curve), i) ? 0 : 1;
    const Noise noise = model.spec.noise;
    if (noise == Noise::Log || noise == Noise::Known) {
        const std::span<const double> scales = part.column(noise == Noise::Log ? curves::yColumn : curves::sigmaColumn);
        totals.logScales = 2 * Eigen::ArrayXd::Map(scales.data(), part.count).log().sum();
    } else if (noise == Noise::Poisson) {
        for (const double y : part.sample().y)
            totals.logScales += y > 0 ? 2 * (formula::logGamma(y + 1) + y - y * std::log(y)) : 0;
        totals.squaresVariance =
            (2 + batch.evaluate(model.misses, curve, best.fits.point(curve)).col(1).array().inverse()).sum();
    } else if (noise == Noise::Robust) {
        const Eigen::ArrayXd z =
            (batch.evaluate(model.misses, curve, best.fits.point(curve)).col(0) / batch.scaleOf(curve))
                .array()
                .square();
        totals.scoreSquares = (25 * z / (4 + z).square()).sum();
        totals.scoreSlopes = (5 * (4 - z) / (4 + z).square()).sum();
    } else if (!batch.isSmoothed(curve) && noise == Noise::Constant) {
        totals.squares = totals.rss;
    }
    return totals;
}

NoiseEstimate::NoiseEstimate(const FitSpec& spec, const FitTotals& totals, double scale) : dof(totals.dof())
{
    const std::optional<double>& known = spec.noiseSd.fixed;
    sd = known.value_or(std::sqrt(totals.squares / dof));
    double deviance = totals.logScales; // −2·ln L
    if (spec.noise == Noise::Robust) {
        sd = scale;
        riseFactor = clamp(totals.scoreSquares / totals.scoreSlopes, 1.0, 2.0);
        deviance += totals.rss / square(sd) + 2 * totals.points * std::log(sd * 8 / 3);
    } else if (spec.noise == Noise::Poisson) {
        const double shrink = 2 * totals.points / totals.squaresVariance; // matches the variance of a χ²
        pOfSquares = totals.squares > dof ? chiSquaredTail(totals.squares * shrink, dof * shrink) : 1;
        deviance += totals.rss;
    } else {
        pOfSquares = known ? chiSquaredTail(totals.squares / square(*known), dof) : notANumber;
        const double likeliest = known ? square(*known) : totals.squares / totals.points;
        deviance += totals.points * std::log(2 * pi * likeliest) + totals.squares / likeliest;
    }
    const bool isUnderstated = pOfSquares < (spec.noise == Noise::Poisson ? 0.001 : 0.05);
    if (isUnderstated)
        sd = std::sqrt(totals.squares / dof);
    variance = square(sd) * (spec.noise == Noise::Robust && !known ? totals.points / dof : 1);
    degrees = known && !isUnderstated ? unbounded : dof;

    const double unknowns = totals.estimated + (known ? 0 : 1);
    aic = deviance + 2 * unknowns;
    aicc = totals.points > unknowns + 1 ? aic + 2 * unknowns * (unknowns + 1) / (totals.points - unknowns - 1)
                                        : notANumber;
}

double IntervalMultipliers::operator()(double degrees)
{
    if (!(degrees > 0))
        return notANumber;
    const auto [entry, isNew] = m_known.try_emplace(degrees);
    if (isNew)
        entry->second = -studentQuantile((1 - m_level) / 2, degrees);
    return entry->second;
}

FitRows reportFits(CurveBatch& batch, BestFits best, const WholeFit* whole)
{
    const FitSpec& spec = batch.model().spec;
    if (!whole && !spec.smoothers.empty() && !spec.isBayes && spec.noise != Noise::Poisson &&
        spec.noise != Noise::Robust)
        refitSmoothed(batch, best);
    return Reporter(batch, best, whole).run();
}

Fits fitAt(const LeastSquaresProblem& problem, const double* point, const double* sums)
{
    Fits fit(problem.size, 1);
    withSystemOf(problem.size, [&]<class System>() {
        LevenbergMarquardt<System> solver(problem, point);
        solver.take(sums);
        fit.outcomes.front() = report(solver, problem.size, fit.point(0), fit.inverse(0));
    });
    std::copy_n(point, problem.size, fit.point(0));
    return fit;
}

} // namespace warpfit::curve_fit
