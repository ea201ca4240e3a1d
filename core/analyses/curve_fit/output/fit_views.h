#pragma once

// What the window shows of a fit.

#include "core/analyses/curve_fit/input/fit_input.h"
#include "core/analyses/curve_fit/output/bands.h"
#include "core/io/charts/chart.h"

#include <mutex>

namespace warpfit::curve_fit {

/// The data and the model at its starts, before any run. `outside` has the same curves without the job's range.
[[nodiscard]] Chart startChart(const CurveModel& model, const FitInput& input, const FitInput& outside,
                               std::int64_t curve);

/// A result, with the model that it was fitted by. Several threads may use it at once.
class FittedCurves {
public:
    /// Throws InputError if the job stored in the result is not valid.
    explicit FittedCurves(std::shared_ptr<const Result> result);

    [[nodiscard]] const Result& result() const { return *m_result; }
    [[nodiscard]] const CurveModel& model() const { return m_model; }

    /// The data with the fit and both bands, and the residuals. The points of a stack are read from the job's input,
    /// which may throw InputError or Cancelled.
    [[nodiscard]] std::array<Chart, 2> fitCharts(std::int64_t curve, const std::stop_token& stop = {}) const;

    /// The columns that a trend can be plotted against: "curve", and the conditions that are numbers.
    [[nodiscard]] std::vector<std::string> trendAxes() const;
    [[nodiscard]] Chart trendChart(const std::string& quantity, const std::string& against) const;
    /// The model that such a trend most likely follows; empty for a straight line.
    [[nodiscard]] std::string trendModel(const std::string& against) const;

    /// A quantity's draws, one chain after another. The span is empty if they were not kept.
    [[nodiscard]] std::span<const double> draws(const std::string& quantity, std::int64_t curve) const;
    /// "eta0 (Pa·s)"
    [[nodiscard]] std::string label(const std::string& column) const;

private:
    [[nodiscard]] curves::CurveSet pointsOf(std::int64_t curve, const std::stop_token& stop) const;
    [[nodiscard]] Estimate estimateOf(std::int64_t curve) const;
    [[nodiscard]] Band band(std::int64_t curve, const std::vector<Numbers>& x) const;

    std::shared_ptr<const Result> m_result;
    CurveModel m_model;
    mutable std::mutex m_stackLock;
    mutable std::optional<FitInput> m_stack;
};

/// A job that fits one column of a result's table against another, by a built-in model or else a straight line.
[[nodiscard]] std::string trendJob(const std::filesystem::path& resultFile, const std::string& quantity,
                                   const std::string& against, const std::string& model);

} // namespace warpfit::curve_fit
