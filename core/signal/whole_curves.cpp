#include "core/signal/whole_curves.h"

#include "core/engine/typed_stage.h"
#include "core/signal/spectrum.h"

namespace warpfit::dsp {
namespace {

/// A block holds the length of each curve's result, and those results end to end.
class WholeCurveStage final : public TypedStage<TypedBlock<std::int64_t, double>> {
public:
    WholeCurveStage(const Signals& series, const WholeCurveWork& work, const SignalFactories& kernels)
        : m_signals(series), m_work(work), m_kernels(kernels)
    {
        const std::int64_t longest = std::max<std::int64_t>(series.longest(), 1);
        const std::int64_t perBlock = std::max<std::int64_t>(Chunking().points / longest, 1);
        m_plan = {.name = work.name,
                  .unit = "curves",
                  .work = "whole curves",
                  .layout = 3,
                  .items = std::ssize(series.curves),
                  .blocks = (std::ssize(series.curves) + perBlock - 1) / perBlock,
                  .itemsPerBlock = perBlock,
                  .host = {.bytesPerItem = longest * work.bytesPerPoint},
                  .gpu = {.fixedBytes = longest * work.bytesPerPoint},
                  .cpuSecondsPerItem = 5e-8 * static_cast<double>(longest),
                  .gpuCost = {.hostSecondsPerItem = 3e-8 * static_cast<double>(longest)}};
    }

    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override
    {
        return std::make_unique<Worker>(*this, slot);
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
    void take(std::int64_t number, Block block) override
    {
        auto [lengths, values] = block.arrays();
        if (lengths.size() == 1) // a long curve is alone in its block, and is not copied
            return m_work.take(itemsOf({number, 1}).first, std::move(values));
        auto next = values.begin();
        for (std::int64_t curve = itemsOf({number, 1}).first; const std::int64_t length : lengths) {
            m_work.take(curve++, {next, next + length});
            next += length;
        }
    }

    class Worker final : public TypedWorker<Block> {
    public:
        Worker(const WholeCurveStage& stage, Slot& slot) : m_stage(stage), m_kernels(stage.m_kernels.make(slot)) {}

        std::vector<Block> computeBlocks(IndexRange blocks) override
        {
            const Signals& signals = m_stage.m_signals;
            std::vector<Block> outputs;
            for (std::int64_t block = blocks.first; block < blocks.end(); ++block) {
                const IndexRange own = m_stage.itemsOf({block, 1});
                Integers lengths;
                Numbers values;
                for (const Signal& curve : std::span(signals.curves).subspan(own.first, own.count)) {
                    Numbers found =
                        curve.count == 0
                            ? Numbers()
                            : m_stage.m_work.compute(curve, signals.yOf(curve, {0, curve.count}), *m_kernels);
                    lengths.push_back(std::ssize(found));
                    if (values.empty())
                        values = std::move(found);
                    else
                        std::ranges::copy(found, std::back_inserter(values));
                }
                outputs.emplace_back(lengths, values);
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
};

} // namespace

void runOnWholeCurves(const PipelineContext& context, const Signals& series, const WholeCurveWork& work)
{
    context.run.requireMemory(static_cast<double>(series.longest()) * static_cast<double>(work.bytesPerPoint),
                              work.name + ", which loads each curve whole,");
    WholeCurveStage stage(series, work, context.kernels);
    context.run.dispatcher().run(stage);
}

} // namespace warpfit::dsp
