#include "core/signal/whole_curves.h"

#include "core/signal/spectrum.h"

namespace warpfit::dsp {
namespace {

class WholeCurveStage final : public Stage {
public:
    WholeCurveStage(const Signals& series, const WholeCurveWork& work, const SignalFactories& kernels)
        : m_signals(series), m_work(work), m_kernels(kernels)
    {
        const std::int64_t longest = std::max<std::int64_t>(series.longest(), 1);
        const std::int64_t perBlock = std::max<std::int64_t>(Chunking().points / longest, 1);
        m_plan = {.name = work.name,
                  .unit = "curves",
                  .work = "whole curves",
                  .layout = 1,
                  .items = std::ssize(series.curves),
                  .blocks = (std::ssize(series.curves) + perBlock - 1) / perBlock,
                  .itemsPerBlock = perBlock,
                  .host = {.bytesPerItem = longest * work.bytesPerPoint},
                  .gpu = {.fixedBytes = longest * work.bytesPerPoint},
                  .cpuSecondsPerItem = 5e-8 * static_cast<double>(longest),
                  .gpuCost = {.hostSecondsPerItem = 3e-8 * static_cast<double>(longest)}};
    }

    [[nodiscard]] StagePlan plan() const override { return m_plan; }
    [[nodiscard]] std::int64_t itemsIn(std::int64_t block) const override
    {
        return std::min(m_plan.itemsPerBlock, m_plan.items - block * m_plan.itemsPerBlock);
    }
    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override
    {
        return std::make_unique<Worker>(*this, slot);
    }

    void collect(std::int64_t block, BlockOutput output) override
    {
        BlockReader reader(output);
        for (std::int64_t i = 0; i < itemsIn(block); ++i)
            m_work.take(block * m_plan.itemsPerBlock + i, reader.array<double>());
    }

    [[nodiscard]] std::vector<KernelSample> samples() const override
    {
        if (!m_work.usesFourier || m_signals.longest() < shortestGpuSpectrum)
            return {};
        const auto compute = [this](Slot& slot, std::int64_t /*part*/) {
            const Signal& curve = *std::ranges::max_element(m_signals.curves, {}, &Signal::count);
            const Numbers y = m_signals.yOf(curve, {0, shortestGpuSpectrum});
            std::vector<std::complex<double>> terms = m_kernels.make(slot)->fourier(y);
            // A card without cuFFT leaves the transform to the CPU, which proves nothing.
            SampleItem item{.isTelling = slot.kind() == DeviceKind::Cpu || !terms.empty()};
            double largest = 0;
            for (const std::complex<double> term : terms.empty() ? fourierOnCpu(y) : terms) {
                item.values.insert(item.values.end(), {term.real(), term.imag()});
                largest = std::max(largest, std::abs(term));
            }
            item.tolerances.assign(item.values.size(), 1e-4 * largest);
            return std::vector{item};
        };
        return {{.kernel = "spectra", .compute = compute}};
    }

private:
    class Worker final : public BlockWorker {
    public:
        Worker(const WholeCurveStage& stage, Slot& slot) : m_stage(stage), m_kernels(stage.m_kernels.make(slot)) {}

        std::vector<BlockOutput> compute(IndexRange blocks) override
        {
            std::vector<BlockOutput> outputs(blocks.count);
            for (std::int64_t block = blocks.first; block < blocks.end(); ++block) {
                for (const Signal& curve : std::span(m_stage.m_signals.curves)
                                               .subspan(block * m_stage.m_plan.itemsPerBlock, m_stage.itemsIn(block))) {
                    appendArray<double>(outputs[block - blocks.first],
                                        curve.count == 0
                                            ? Numbers()
                                            : m_stage.m_work.compute(
                                                  curve, m_stage.m_signals.yOf(curve, {0, curve.count}), *m_kernels));
                }
            }
            return outputs;
        }

    private:
        const WholeCurveStage& m_stage;
        std::unique_ptr<SignalKernels> m_kernels;
    };

    const Signals& m_signals;
    const WholeCurveWork& m_work;
    const SignalFactories& m_kernels;
    StagePlan m_plan;
};

} // namespace

void runOnWholeCurves(const PipelineContext& context, const Signals& series, const WholeCurveWork& work)
{
    context.dispatcher.requireMemory(static_cast<double>(series.longest()) * static_cast<double>(work.bytesPerPoint),
                                     work.name + ", which loads each curve whole,");
    WholeCurveStage stage(series, work, context.kernels);
    context.dispatcher.run(stage);
}

} // namespace warpfit::dsp
