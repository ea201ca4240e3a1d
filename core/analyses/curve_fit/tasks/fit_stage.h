#pragma once

#include "core/analyses/curve_fit/tasks/curve_model.h"
#include "core/engine/stage.h"
#include "core/engine/typed_stage.h"

namespace warpfit::curve_fit {

/// What the stages of a fit share. All of it must outlive them.
struct FitWork {
    const CurveModel& model;
    const curves::CurveSet& curves;
    const CurveFactories& kernels;
    std::stop_token stop;
};

/// Fits the first `count` curves by least squares; a long one only at some of its points.
/// A block holds each curve's outcome, its parameters, and the inverse of its JᵀJ.
class FitStage final : public TypedStage<TypedBlock<FitOutcome, double, double>> {
public:
    FitStage(FitWork work, std::int64_t count);

    [[nodiscard]] static StagePlan planFor(const CurveModel& model, std::int64_t curves, std::int64_t points,
                                           double meanPoints);

    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override;
    [[nodiscard]] std::vector<KernelSample> samples() const override;

    [[nodiscard]] Fits takeFits() { return std::move(m_fits); }

private:
    class Worker;

    void take(std::int64_t number, Block block) override;

    FitWork m_work;
    Fits m_fits;
};

/// The GPU cost of items that each run on one GPU thread. An item would take `cpuSeconds` on one core, and needs
/// `hostSeconds` of work on the host besides.
[[nodiscard]] GpuCost gpuCostOf(double cpuSeconds, double hostSeconds, std::size_t linkBytes);
/// Solvers are compiled for a few sizes. This names the one for so many unknowns: "of up to 4 unknowns".
[[nodiscard]] std::string capacityText(int unknowns);
/// The bytes of scratch memory that a GPU thread needs for the model's tape.
[[nodiscard]] std::size_t gpuScratchBytes(const ModelView& model);

} // namespace warpfit::curve_fit
