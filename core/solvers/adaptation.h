#pragma once

// How a Hamiltonian sampler tunes itself during warm-up, for both devices.
//
// The step size ε is tuned by dual averaging (Hoffman and Gelman 2014, section 3.2). After m trajectories,
//       ln ε = ln(10·ε₀) − (√m/γ)·Σ(target − acceptance)/(m + t₀),
//
// and the final step size is a running average of ln ε that gives the newest value the weight m^(−κ). The constants are
// Stan's: γ = 0.05 (the factor 20 below), t₀ = 10 and κ = 0.75.
//
// The metric is the sample covariance of a window of draws, accumulated by Welford's method. The schedule is Stan's: 75
// draws before the first window, windows that double from 25 draws, and 50 draws after the last. A warm-up of under 150
// draws has one window from 15% to 90% of its length, and one of under 20 has none. With n draws of d unknowns, the
// covariances off the diagonal are multiplied by w = n/(n + 5 + 2d), and 1e-3·(1 − w) is added to the diagonal. The 5
// and the 1e-3 are Stan's; the term 2d is a tuning choice.

#include "core/solvers/triangular_system.h"

namespace warpfit {

/// Dual averaging (Hoffman and Gelman 2014, section 3.2), with Stan's constants.
class StepSizeTuner {
public:
    WARPFIT_HOST_DEVICE explicit StepSizeTuner(double step) : m_centre(::log(10 * step)), m_logAverage(::log(step)) {}

    /// The next step size, after a trajectory whose acceptance fell short of the target by `shortfall`.
    [[nodiscard]] WARPFIT_HOST_DEVICE double next(double shortfall)
    {
        m_count += 1;
        m_shortfall += (shortfall - m_shortfall) / (m_count + 10);
        const double root = ::sqrt(m_count);
        const double logStep = m_centre - 20 * root * m_shortfall;
        m_logAverage += (logStep - m_logAverage) / (root * ::sqrt(root));
        return ::exp(logStep);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE double settled() const { return ::exp(m_logAverage); }

private:
    double m_centre;
    double m_logAverage;
    double m_shortfall = 0;
    double m_count = 0;
};

/// Estimates the posterior's covariance in Stan's doubling windows. It works in coordinates in which the last estimate
/// is the identity, so its regularisation has no unit.
template <int capacity>
class MetricTuner {
public:
    WARPFIT_HOST_DEVICE MetricTuner(int size, int warmup)
        : m_size(size), m_begin(warmup >= 150 ? 75 : warmup * 15 / 100),
          m_last(warmup >= 150 ? warmup - 50 : warmup * 9 / 10)
    {
        openWindow(warmup < 20 ? warmup : m_begin, warmup >= 150 ? 25 : warmup);
    }

    /// Takes warm-up draw number `iteration`. If that closes a window, returns true and sets `root` to R with RᵀR the
    /// covariance.
    WARPFIT_HOST_DEVICE bool add(int iteration, const double* position, TriangularSystem<capacity>& root)
    {
        if (iteration < m_begin || iteration >= m_end)
            return false;
        const double count = iteration - m_begin + 1;
        double offset[capacity];
        for (int i = 0; i < m_size; ++i) {
            offset[i] = position[i] - m_mean[i];
            m_mean[i] += offset[i] / count;
        }
        double* product = m_sums + 1 + m_size;
        for (int i = 0; i < m_size; ++i) {
            for (int j = i; j < m_size; ++j)
                *product++ += offset[i] * offset[j] * (1 - 1 / count);
        }
        if (iteration + 1 < m_end)
            return false;

        const double kept = count / (count + 5 + 2 * m_size); // the factor by which correlations shrink
        product = m_sums + 1 + m_size;
        for (int i = 0; i < m_size; ++i) {
            for (int j = i; j < m_size; ++j, ++product)
                *product = *product / (count - 1) * (i == j ? 1 : kept) + (i == j ? 1e-3 * (1 - kept) : 0);
        }
        root.factorise(m_size, m_sums);
        openWindow(m_end, 2 * (m_end - m_begin));
        return true;
    }

private:
    /// Starts a window. It extends to the end of the last window if one of twice its length would not fit after it.
    WARPFIT_HOST_DEVICE void openWindow(int begin, int length)
    {
        m_begin = begin;
        m_end = begin + 3 * length > m_last ? m_last : begin + length;
        for (double& mean : m_mean)
            mean = 0;
        for (double& sum : m_sums)
            sum = 0;
    }

    int m_size;
    int m_begin;
    int m_last; ///< where the last window ends
    int m_end = 0;
    double m_mean[capacity];
    double m_sums[(capacity + 1) * (capacity + 2) / 2]; ///< laid out for TriangularSystem::factorise
};

} // namespace warpfit
