#include "core/formula/tape.h"
#include "core/signal/kernel/interface.h"
#include "core/signal/kernel/pass.h"
#include "core/signal/kernel/simd_routines.h"

#include <algorithm>

namespace warpfit::dsp {
namespace {

void prefetch(const std::byte* bytes, std::size_t count)
{
    for (std::size_t at = 0; at < count; at += 64)
        __builtin_prefetch(bytes + at, 0, 2);
}

/// Takes one segment at a time through all the steps, while it is in the cache.
class CpuSignalKernels final : public SignalKernels {
public:
    void run(const PassBatch& batch) override
    {
        std::size_t window = 0;
        for (const PassStep& step : batch.steps)
            window = std::max<std::size_t>(window, 2 * step.operation.radius + 1);
        m_stride = formula::padded(std::ranges::max(batch.segments, {}, &Segment::length).length + lanePadding);
        m_work.resize(
            std::max(m_work.size(), (Scratch * m_stride + window) * sizeof(double) / sizeof(LaneStorage) + 1));
        for (std::size_t i = 0; i < batch.segments.size(); ++i)
            runSegment(batch, i);
    }

    void runResident(const PassBatch& batch) override { run(batch); }
    std::vector<std::complex<double>> fourier(std::span<const double> /*values*/) override { return {}; }

private:
    enum Array : std::uint8_t { OneY, OtherY, X, NewX, Scratch };

    [[nodiscard]] double* array(Array name) { return reinterpret_cast<double*>(m_work.data()) + name * m_stride; }

    void runSegment(const PassBatch& batch, std::size_t index)
    {
        const Segment& segment = batch.segments[index];
        const SegmentData& data = batch.data[index];
        double* y = array(OneY);
        double* next = array(OtherY);
        if (batch.yIsSingle)
            m_routines.widen(reinterpret_cast<const float*>(data.y), segment.length, y);
        else
            std::copy_n(reinterpret_cast<const double*>(data.y), segment.length, y);
        if (data.x)
            std::copy_n(data.x, segment.length, array(X));

        if (index + 1 < batch.segments.size())
            prefetch(batch.data[index + 1].y,
                     batch.segments[index + 1].length * (batch.yIsSingle ? sizeof(float) : sizeof(double)));

        if (data.newY)
            prefetch(data.newY, segment.count * (batch.newYIsSingle ? sizeof(float) : sizeof(double)));

        const int count = static_cast<int>(batch.steps.size());
        const auto windowOf = [&](int step) {
            return Window{segment, array(X), data.sigma, y, batch.own[index * count + step].data(), batch.seed};
        };
        for (int step = 0; step + 1 < count; ++step) {
            apply(batch.steps[step].operation, windowOf(step), batch.haloAfter(step), next);
            std::swap(y, next);
        }
        m_routines.reduce(batch.steps.back().operation, windowOf(count - 1), data.tiles);

        if (data.newY && batch.newYIsSingle)
            m_routines.narrow(y + segment.first, segment.count, reinterpret_cast<float*>(data.newY));
        else if (data.newY)
            std::copy_n(y + segment.first, segment.count, reinterpret_cast<double*>(data.newY));
        if (data.newX)
            std::copy_n(array(NewX) + segment.first, segment.count, data.newX);
    }

    void apply(const Operation& operation, const Window& window, int halo, double* out)
    {
        const int from = window.segment.from(halo);
        const int to = window.segment.to(halo);
        if (operation.action == Action::Formula) {
            const std::array<std::int64_t, 2> starts{window.x - array(OneY), window.y - array(OneY)};
            const std::array outputs{out + from, array(NewX) + from};
            m_runner.evaluate(operation.tape, window.own, {array(OneY), starts.data(), from, to - from},
                              outputs.data());
        } else {
            m_routines.apply(operation, window, from, to, out, array(Scratch));
        }
        for (int i = from; i < to && operation.regionCount > 0; ++i)
            out[i] = isInRegions(operation, window.x[i]) ? out[i] : window.y[i];
    }

    const PassRoutines& m_routines = WARPFIT_FOR_SIMD_SET(chosenSimdSet(), passRoutines);
    formula::TapeRunner m_runner;
    std::vector<LaneStorage> m_work;
    std::size_t m_stride = 0;
};

} // namespace

std::unique_ptr<SignalKernels> cpuSignalKernels(Slot& /*slot*/)
{
    return std::make_unique<CpuSignalKernels>();
}

} // namespace warpfit::dsp
