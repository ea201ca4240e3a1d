#pragma once

#include "core/analyses/curve_fit/bayes/approximation.h"
#include "core/engine/typed_stage.h"

namespace warpfit::curve_fit {

struct CurveDraws {
    std::int64_t curve = 0;
    std::vector<Numbers> unknowns; ///< each unknown's draws, one chain after another
    std::int64_t divergences = 0;
};

/// Runs each posterior's chains. A block is one chain: its count of divergences, and its draws.
class ChainStage final : public TypedStage<TypedBlock<int, double>> {
public:
    using Sink = std::function<void(std::vector<CurveDraws>)>;

    /// `sink` gets the finished curves whenever they take `maxBytes`, and at `flush`. `posteriors` must outlive this.
    ChainStage(const FitWork& work, const Posteriors& posteriors, SamplerOptions options, std::size_t maxBytes,
               Sink sink);

    [[nodiscard]] static StagePlan planFor(const CurveModel& model, const FitInput& input, std::int64_t chains);

    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override;
    [[nodiscard]] std::vector<KernelSample> samples() const override;

    void flush() { m_sink(std::exchange(m_waiting, {})); }

private:
    class Worker;

    void take(std::int64_t number, Block block) override;

    FitWork m_work;
    const Posteriors& m_posteriors;
    SamplerOptions m_options;
    std::size_t m_maxBytes;
    Sink m_sink;
    std::vector<CurveDraws> m_waiting;
};

} // namespace warpfit::curve_fit
