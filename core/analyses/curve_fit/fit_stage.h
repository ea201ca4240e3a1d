#pragma once

#include "core/analyses/curve_fit/curve_model.h"
#include "core/engine/stage.h"

namespace warpfit::curve_fit {

/// What the stages of a fit share. All of it must outlive them.
struct FitWork {
    const CurveModel& model;
    const curves::CurveSet& curves;
    const CurveFactories& kernels;
    std::stop_token stop;
};

/// Fits the first `count` curves by least squares; a long one only at some of its points.
class FitStage final : public Stage {
public:
    FitStage(FitWork work, std::int64_t count);

    [[nodiscard]] static StagePlan planFor(const CurveModel& model, std::int64_t curves, std::int64_t points,
                                           double meanPoints);

    [[nodiscard]] StagePlan plan() const override { return m_plan; }
    [[nodiscard]] std::int64_t itemsIn(std::int64_t block) const override { return curvesIn({block, 1}).count; }
    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override;
    void collect(std::int64_t block, BlockOutput output) override;

    [[nodiscard]] Fits takeFits() { return std::move(m_fits); }

private:
    class Worker;
    [[nodiscard]] IndexRange curvesIn(IndexRange blocks) const;

    FitWork m_work;
    StagePlan m_plan;
    Fits m_fits;
};

/// A guess at how long each of `items` takes on a GPU, where each has a thread and takes a core `cpuSeconds`.
[[nodiscard]] double gpuSecondsEach(double cpuSeconds, std::int64_t items);
/// The bytes of scratch memory that a GPU thread needs for the model's tape.
[[nodiscard]] std::size_t gpuScratchBytes(const ModelView& model);

} // namespace warpfit::curve_fit
