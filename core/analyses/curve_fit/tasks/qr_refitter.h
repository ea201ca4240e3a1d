#pragma once

#include "core/analyses/curve_fit/tasks/start_finder.h"

namespace warpfit::curve_fit {

/// Above this condition number, a fit is unidentified.
constexpr double worstCondition = 1e7;

/// Whether a kernel's fit must be redone: it failed, or JᵀJ has lost too many digits.
[[nodiscard]] inline bool needsCare(const FitOutcome& outcome)
{
    return outcome.state != SolverState::Converged || !(outcome.condition < 1e4);
}

/// Refits curves on the host by QR, with higher limits on iterations than the kernels have. Each thread needs its own.
class QrRefitter {
public:
    /// `model` must outlive this.
    QrRefitter(const CurveModel& model, std::stop_token stop)
        : m_model(model), m_view(model.view()), m_stop(std::move(stop))
    {
    }

    /// Improves fit number `index`, which a kernel made from `starts.first`, if there is reason to.
    void review(const CurvePart& curve, const StartFinder::Starts& starts, StartFinder& finder, Fits& fits,
                std::size_t index);
    /// Continues fit number `index` from its current point.
    void resume(const CurvePart& curve, Fits& fits, std::size_t index, int maxIterations);

private:
    /// In an exact fit, sets to 0 any linear parameter that is only rounding error, if that shows the fit to be
    /// unidentified. Such an amplitude would make the parameters of its term look determined.
    void clearRoundingErrors(const CurvePart& curve, Fits& fits, std::size_t index);
    [[nodiscard]] Fits fitFrom(const CurvePart& curve, const double* start, int maxIterations);
    template <int capacity>
    [[nodiscard]] Fits solve(const PackedPoints& packed, const double* start, int maxIterations);

    const CurveModel& m_model;
    ModelView m_view;
    std::stop_token m_stop;
    formula::TapeRunner m_runner;
    Numbers m_storage;
    Numbers m_outputs;
};

} // namespace warpfit::curve_fit
