#pragma once

#include "core/analyses/curve_fit/tasks/curve_model.h"

namespace warpfit::curve_fit {

/// Finds starts over a coarse grid of the parameters that the model is not linear in, solving for the others. For one
/// thread.
class StartFinder {
public:
    /// `model` must outlive this.
    explicit StartFinder(const CurveModel& model) : m_model(model) {}

    struct Starts {
        /// The start to try first. Parameters for which the job gives no start take the best grid point for a built-in
        /// model, or the default for a formula.
        Numbers first;
        /// A start with an amplitude of the opposite sign that fits nearly as well, such as a dip beside a peak. It is
        /// empty if there is none.
        Numbers rival;
    };
    [[nodiscard]] Starts starts(const CurvePart& curve);
    /// Up to five more starts for a fit that has failed, the best first.
    [[nodiscard]] std::vector<Numbers> others(const CurvePart& curve);
    /// If two interchangeable terms of a formula have swapped places since the start, returns the equivalent point with
    /// their order restored. Otherwise the result is empty.
    [[nodiscard]] Numbers inStartOrder(const CurvePart& curve, const double* start, const double* fitted);

private:
    [[nodiscard]] Numbers candidates(const Parameter& parameter, const Sample& sample) const;
    /// Gives `visit` each point of the grid that has a finite sum of squares, with that sum.
    void search(const CurvePart& curve, bool keepTyped, const std::function<void(const Numbers&, double)>& visit);
    /// Sets the linear parameters of `point`, and returns the sum of squares.
    [[nodiscard]] double solveLinear(const formula::Points& points, Numbers& point);
    template <int capacity>
    [[nodiscard]] double solveWith(const formula::Points& points, Numbers& point);
    [[nodiscard]] bool isLinear(std::size_t parameter) const
    {
        return std::ranges::count(m_model.linear, static_cast<int>(parameter)) > 0;
    }

    const CurveModel& m_model;
    formula::TapeRunner m_runner;
    Numbers m_storage;
};

} // namespace warpfit::curve_fit
