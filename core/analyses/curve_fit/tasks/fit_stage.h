#pragma once

#include "core/analyses/curve_fit/input/fit_input.h"
#include "core/analyses/curve_fit/output/fit_rows.h"
#include "core/engine/run_context.h"

namespace warpfit::curve_fit {

class CurveBatch;

/// What the stages of a fit share.
struct FitWork {
    const CurveModel& model;
    const FitInput& input;
    const CurveFactories& kernels;
    RunContext& context;
};

/// Some work that gives a row of numbers for each of some curves.
struct CurvePass {
    std::string name;
    std::span<const std::int64_t> curves; ///< one may be there more than once
    std::size_t width = 0;
    double evaluations = 1;      ///< roughly how often it goes over a curve's points
    bool thins = false;          ///< whether a long curve is thinned
    bool isKept = true;          ///< in a checkpoint, and shared among ranks
    std::optional<double> scale; ///< of robust noise, if all the curves have the same
    /// The rows of a batch, whose first curve is number `first` of `curves`. Several threads may call it at once.
    std::function<Numbers(CurveBatch& batch, std::int64_t first)> compute;
};

/// Runs the pass as a stage. Returns its rows.
[[nodiscard]] Numbers runOverCurves(const FitWork& work, const CurvePass& pass);

/// Fits each of the curves on its own.
[[nodiscard]] FitRows fitEach(const FitWork& work, std::span<const std::int64_t> curves);
/// The plan of that for curves of one length.
[[nodiscard]] StagePlan planOfFits(const CurveModel& model, std::int64_t curves, std::int64_t points);

/// The GPU cost of items that each run on one GPU thread. An item would take `cpuSeconds` on one core, and needs
/// `hostSeconds` of work on the host besides.
[[nodiscard]] GpuCost gpuCostOf(double cpuSeconds, double hostSeconds, std::size_t linkBytes);
/// Solvers are compiled for a few sizes. This names the one for so many unknowns: "of up to 4 unknowns".
[[nodiscard]] std::string capacityText(int unknowns);
/// The bytes of scratch memory that a GPU thread needs for the model's tape.
[[nodiscard]] std::size_t gpuScratchBytes(const ModelView& model);
/// The sums of a curve, to compare between devices. Each agrees if it is within a millionth of its Cauchy-Schwarz
/// bound, with an allowance for the rounding of the residuals.
[[nodiscard]] SampleItem sampleOfSums(Numbers sums, int unknowns, double dataNorm);

} // namespace warpfit::curve_fit
