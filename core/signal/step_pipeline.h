#pragma once

#include "core/signal/pass_runner.h"
#include "core/signal/settings/steps.h"

namespace warpfit::dsp {

/// What steps make of some curves.
struct Transformed {
    Signals series; ///< the curves' y lie end to end and fill their store
    std::vector<Extent> extents;
    std::vector<Numbers> integrals; ///< for each `integral` step, by curve
    std::vector<std::string> warnings;
};

/// Takes curves through steps, fusing them into as few passes as it can.
class StepPipeline {
public:
    StepPipeline(const PipelineContext& context, Signals series);

    /// Adds N(0, sigma) to y, by each curve's own random numbers, and calls all the passes `name`.
    void perturb(const std::string& name);
    [[nodiscard]] Transformed run(const std::vector<Step>& steps);

private:
    void apply(const Smoothing& smoothing);
    void apply(const Derivative& derivative);
    void apply(const CumulativeIntegral& integral);
    void apply(const Integral& integral);
    void apply(const Normalize& normalize);
    void apply(const Baseline& baseline);
    void apply(const Interpolate& step);
    void apply(const Crop& crop);
    void apply(const Spectrum& spectrum);
    void apply(const Formulas& formulas);

    /// Each curve's mean and standard deviation.
    [[nodiscard]] std::vector<std::array<double, 2>> moments();
    /// Each curve's origin and spread.
    [[nodiscard]] std::vector<std::array<double, 2>> scales(Normalize::Method method);
    void subtractPolynomial(const Baseline& baseline);
    void subtractAls(const Baseline& baseline);

    /// Adds the step's operation.
    void add(PlannedOperation operation);
    void requirePoints(const char* need);
    /// Fails the curves that have fewer points, or whose x turns back if it may not.
    void require(std::int64_t points, bool monotonic);
    /// Gives the status `failure` to each curve for which `holds` is false, and warns of it.
    void require(SignalStatus failure, const std::string& need, const std::function<bool(std::size_t curve)>& holds);
    /// Adds a warning if `applies` is true for any curve. The warning names the step and the first such curve.
    void warn(const std::string& problem, const std::function<bool(std::size_t curve)>& applies);

    const PipelineContext& m_context;
    PassRunner m_runner;
    bool m_staysSingle;
    std::string m_name;
    const Step* m_step = nullptr;
    bool m_isLast = false;
    Transformed m_result;
};

/// The size and cost of the work, including `draws` more runs on noisy copies. The device is chosen from this plan.
[[nodiscard]] StagePlan planOfSteps(const std::vector<Step>& steps, std::int64_t points, std::int64_t draws);

/// Runs the steps on the CPU alone, with no report of its progress.
[[nodiscard]] Transformed transformOnCpu(const Signals& series, const std::vector<Step>& steps, Performance performance,
                                         const Storage& storage, const std::stop_token& stop);

} // namespace warpfit::dsp
