#include "core/analyses/curve_fit/tasks/least_squares.h"

#include "core/analyses/curve_fit/tasks/qr_refitter.h"
#include "core/engine/progress.h"
#include "core/solvers/quantiles.h"

// The statistics of least-squares fits. With n points and k parameters that are neither fixed nor on a bound,
//       dof = n − k,    s² = rss/dof,    covariance C = s²·(JᵀJ)⁻¹.
//
// An interval is the estimate ± t standard errors, where t is the quantile of Student's t with dof degrees of freedom.
// If the noise is known, s is not estimated and the normal quantile is used. A derived value with gradient g has the
// variance gᵀCg (the delta method). A fit that is unidentified or has not converged gets no errors.
//
// Akaike's criterion is −2·ln L + 2k, with one more parameter if s is estimated, and
//       −2·ln L = n·ln(2πv) + rss/v + 2·Σ ln aᵢ.
//
// Here v is the known variance or its maximum-likelihood estimate rss/n. The scale aᵢ is 1 for constant noise, yᵢ for
// log noise and sigmaᵢ for known errors, which makes L the density of y itself.

namespace warpfit::curve_fit {
namespace {

class Tabulator {
public:
    Tabulator(const FitWork& work, const curves::CurveInput& input, const Fits& fits)
        : m_work(work), m_model(work.model), m_fits(fits), m_estimates(m_model, input),
          m_rss(fits.outcomes.size(), notANumber), m_dof(m_rss), m_aic(m_rss), m_noiseSd(m_rss),
          m_iterations(m_rss.size()), m_yUnit(input.yUnit)
    {
        Numbers points;
        std::vector<std::span<const double>> columns;
        points.reserve(fits.points.size());
        for (int i = 0; i < m_model.size() && !m_model.spec.derived.empty(); ++i) {
            for (std::size_t curve = 0; curve < m_rss.size(); ++curve)
                points.push_back(fits.point(curve)[i]);
            columns.push_back(std::span(points).last(m_rss.size()));
        }
        if (!m_model.spec.derived.empty())
            m_derived = formula::TapeRunner().outputs(m_model.derived, nullptr, columns, m_rss.size());
    }

    void add(std::int64_t curve)
    {
        const FitOutcome& outcome = m_fits.outcomes[curve];
        m_iterations[curve] = outcome.iterations;
        if (outcome.state == SolverState::BadStart) {
            m_estimates.statuses[curve] =
                m_work.curves[curve].count > m_model.size() ? Status::BadStart : Status::TooFewPoints;
            return;
        }
        estimate(curve);
        const int size = m_model.size();
        const auto set = [&](int quantity, double value, double variance, bool varies) {
            const double se = varies ? std::sqrt(variance) : notANumber;
            m_estimates.quantities[quantity].values[curve] = {value, se, value - m_estimate.multiplier * se,
                                                              value + m_estimate.multiplier * se};
        };
        for (int i = 0; i < size; ++i)
            set(m_estimates.freeQuantities[i], m_estimate.point[i], m_estimate.covariance[i * size + i], !isHeld(i));
        for (int k = 0; k < std::ssize(m_model.spec.derived); ++k) {
            const auto output = [&](int i) { return m_derived[k * (size + 1) + i][curve]; };
            const double variance = m_estimate.variance([&](int i) { return output(1 + i); });
            set(m_estimates.firstDerived + k, output(0), variance,
                variance > 0 || (m_model.derivedVaries[k] && outcome.rss == 0));
        }
        if (!m_model.spec.predictAt.empty())
            fillBandTable(m_estimates.tables["bands"], curve, deltaBand(m_model, m_estimate, m_model.spec.predictAt));
        m_estimates.setKnown(m_model, curve, m_estimate.covariance);
    }

    Estimates finish() &&
    {
        m_estimates.statistics = {{"rss", "", std::move(m_rss)},
                                  {"dof", "", std::move(m_dof)},
                                  {"aic", "", std::move(m_aic)},
                                  {"iterations", "", std::move(m_iterations)},
                                  {"noise_sd", m_model.spec.unitOfNoise(m_yUnit), std::move(m_noiseSd)}};
        return std::move(m_estimates);
    }

private:
    [[nodiscard]] bool isHeld(int i) const
    {
        return m_estimate.point[i] <= m_model.free[i].lower || m_estimate.point[i] >= m_model.free[i].upper;
    }

    void estimate(std::int64_t curve)
    {
        const FitOutcome& outcome = m_fits.outcomes[curve];
        const int size = m_model.size();
        m_estimate.point.assign(m_fits.point(curve), m_fits.point(curve + 1));
        int estimated = 0;
        for (int i = 0; i < size; ++i)
            estimated += isHeld(i) ? 0 : 1;
        Status& status = m_estimates.statuses[curve] = estimated < size ? Status::AtBound : Status::Ok;
        if (!(outcome.condition <= worstCondition))
            status = Status::Unidentified;
        else if (outcome.state == SolverState::GaveUp)
            status = Status::NotConverged;

        m_rss[curve] = outcome.rss;
        m_dof[curve] = static_cast<double>(m_work.curves[curve].count - estimated);
        m_noiseSd[curve] = m_estimate.noiseSd =
            m_model.spec.noiseSd.fixed.value_or(std::sqrt(outcome.rss / m_dof[curve]));
        m_aic[curve] = aic(curve, estimated);
        const auto [multiplier, isNew] = m_multipliers.try_emplace(m_dof[curve]);
        if (isNew)
            multiplier->second = intervalMultiplier(m_model.spec, m_dof[curve]);
        m_estimate.multiplier = multiplier->second;

        const double variance =
            status == Status::Ok || status == Status::AtBound ? square(m_estimate.noiseSd) : notANumber;
        m_estimate.covariance.assign(m_fits.inverse(curve), m_fits.inverse(curve + 1));
        for (int i = 0; i < size * size; ++i)
            m_estimate.covariance[i] *= isHeld(i / size) || isHeld(i % size) ? 0 * variance : variance;
    }

    /// Akaike's information criterion. It uses the density of y itself, so that fits with different noise models can be
    /// compared.
    [[nodiscard]] double aic(std::int64_t curve, int estimated) const
    {
        const FitSpec& spec = m_model.spec;
        double logScales = 0;
        if (spec.noise != Noise::Constant) {
            for (const double scale :
                 m_work.curves.column(curve, spec.noise == Noise::Log ? curves::yColumn : curves::sigmaColumn))
                logScales += std::log(scale);
        }
        const auto points = static_cast<double>(m_work.curves[curve].count);
        const double variance = spec.noiseSd.fixed ? square(*spec.noiseSd.fixed) : m_rss[curve] / points;
        return points * std::log(2 * pi * variance) + m_rss[curve] / variance + 2 * logScales +
               2 * (estimated + (spec.noiseSd.fixed ? 0 : 1));
    }

    const FitWork& m_work;
    const CurveModel& m_model;
    const Fits& m_fits;
    Estimates m_estimates;
    Numbers m_rss;
    Numbers m_dof;
    Numbers m_aic;
    Numbers m_noiseSd;
    Integers m_iterations;
    std::string m_yUnit;
    formula::TapeRunner::Columns m_derived;
    std::map<double, double> m_multipliers; ///< the interval's multiplier for each dof seen
    Estimate m_estimate;                    ///< the estimate for the current curve
};

} // namespace

Estimates leastSquaresEstimates(const FitWork& work, const curves::CurveInput& input, const Fits& fits)
{
    Tabulator tabulator(work, input, fits);
    for (std::int64_t curve = 0; curve < work.curves.size(); ++curve) {
        throwIfStopped(work.stop);
        tabulator.add(curve);
    }
    return std::move(tabulator).finish();
}

double intervalMultiplier(const FitSpec& spec, double dof)
{
    return -studentQuantile((1 - spec.interval.level) / 2, spec.noiseSd.fixed ? unbounded : dof);
}

} // namespace warpfit::curve_fit
