#include "core/formula/tape_kernel.h"
#include "core/signal/kernel/pass.h"
#include "gpu/cufft.h"
#include "gpu/kernels.h"
#include "gpu/launch.cuh"
#include "gpu/tape_cost.h"

#include <algorithm>
#include <climits>
#include <cstring>

// Runs the operations of core/signal/kernel/pass.h on a GPU, in double precision. A batch's segments lie end to end,
// and each operation is launched over all of them, reading one array of y and writing the other. A thread computes one
// point, or a run of points for a formula, or a tile for a cumulative integral or a reduction. Long Fourier transforms
// use cuFFT. A pass with an operation that is too long for one launch runs on the CPU.

namespace warpfit::gpu {
namespace {

using namespace dsp;

/// A thread takes this many points through a formula, and each segment starts on a multiple of it.
constexpr int runPoints = 32;

/// A segment, with where its values lie in the batch's arrays.
struct Placed {
    Segment segment;
    std::int64_t at = 0;
    std::int64_t firstTile = 0;
};

/// A batch on the card. The operations follow each other through its memory, which is far faster than the bus.
struct Batch {
    const Placed* segments;
    int segmentCount;
    std::int64_t length;
    const double* numbers;
    const std::int64_t* own; ///< offsets into `numbers`, by segment and then by step
    int stepCount;
    double* work; ///< four arrays: x, new x, and y twice
    const double* sigma;
    std::uint64_t seed;

    [[nodiscard]] __device__ int segmentWith(std::int64_t value, std::int64_t Placed::*start) const
    {
        int low = 0;
        for (int count = segmentCount; count > 1; count -= count / 2)
            low += segments[low + count / 2].*start <= value ? count / 2 : 0;
        return low;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE double* yBefore(int step) const { return work + (2 + step % 2) * length; }

    [[nodiscard]] __device__ Window window(int segment, int step) const
    {
        const Placed& placed = segments[segment];
        return {placed.segment,
                work + placed.at,
                sigma ? sigma + placed.at : nullptr,
                yBefore(step) + placed.at,
                numbers + own[std::int64_t{segment} * stepCount + step],
                seed};
    }
};

struct Load {
    Batch batch;
    const std::byte* y;
    bool isSingle;
    const double* x;

    __device__ void operator()(std::int64_t i) const
    {
        batch.yBefore(0)[i] = isSingle ? reinterpret_cast<const float*>(y)[i] : reinterpret_cast<const double*>(y)[i];
        if (x)
            batch.work[i] = x[i];
    }
};

struct Apply {
    enum Mode : std::uint8_t { Points, Runs, Restore };

    Batch batch;
    Operation operation;
    int step;
    int halo;
    Mode mode;
    double* scratch = nullptr; ///< for a formula, interleaved

    __device__ void operator()(std::int64_t thread) const
    {
        const std::int64_t index = mode == Runs ? thread * runPoints : thread;
        const int segment = batch.segmentWith(index, &Placed::at);
        const std::int64_t at = batch.segments[segment].at;
        const Window window = batch.window(segment, step);
        const auto i = static_cast<int>(index - at);
        const int from = window.segment.from(halo);
        const int to = window.segment.to(halo);
        double* out = batch.yBefore(step + 1) + at;
        if (mode == Runs) {
            const int first = i > from ? i : from;
            const std::int64_t starts[] = {at, window.y - batch.work};
            double* const outputs[] = {out + first, batch.work + batch.length + at + first};
            formula::Interpreter<double, 1>(operation.tape, window.own, {scratch + thread, batch.length / runPoints})
                .evaluate({batch.work, starts, first, (i + runPoints < to ? i + runPoints : to) - first}, outputs);
        } else if (i < from || i >= to) {
            return;
        } else if (mode == Restore) {
            out[i] = isInRegions(operation, window.x[i]) ? out[i] : window.y[i];
        } else if (operation.action != Action::Accumulate) {
            out[i] = valueAt(operation, window, i);
        } else if (i == from || (window.segment.origin + i) % tilePoints == 0) {
            accumulateTile(window, i, to, out);
        }
    }
};

struct Reduce {
    Batch batch;
    Operation operation;
    double* tiles;

    __device__ void operator()(std::int64_t tile) const
    {
        const int segment = batch.segmentWith(tile, &Placed::firstTile);
        reduceTile<double>(operation, batch.window(segment, batch.stepCount - 1),
                           static_cast<int>(tile - batch.segments[segment].firstTile),
                           tiles + tile * operation.tileValues());
    }
};

struct Narrow {
    Batch batch;
    float* to;

    __device__ void operator()(std::int64_t i) const
    {
        const Placed& placed = batch.segments[batch.segmentWith(i, &Placed::at)];
        if (i - placed.at >= placed.segment.from(0) && i - placed.at < placed.segment.to(0))
            to[i] = static_cast<float>(batch.yBefore(batch.stepCount - 1)[i]);
    }
};

/// An upper bound on the instructions that one thread executes for an operation. The operation's tape must be in host
/// memory.
double instructionsFor(const Operation& operation, const PassBatch& pass)
{
    const double width = 2.0 * operation.radius + 1;
    const double inRegions = 20.0 * operation.regionCount;
    switch (operation.action) {
    case Action::Convolve:
        if (std::ranges::any_of(pass.segments, &Segment::isUneven))
            return 1000 + inRegions + width * (operation.order + 4) * (100 + 15.0 * operation.order);
        return 1000 + inRegions +
               width * (operation.edges == Edges::Polynomial ? 15.0 * (operation.order + 1) + 40 : 60);
    case Action::Median:
        return 1000 + inRegions + width * 60 * maxMedianPasses;
    case Action::Formula:
        return 1000 + inRegions + runPoints * 2 * instructionsPerPoint(operation.tape);
    default:
        return tilePoints * (100 + inRegions + 50.0 * operation.order);
    }
}

class CudaSignalKernels final : public SignalKernels {
public:
    CudaSignalKernels(CudaSlot& slot, std::unique_ptr<SignalKernels> onCpu) : m_slot(slot), m_onCpu(std::move(onCpu)) {}

    void run(const PassBatch& pass) override
    {
        if (std::ranges::any_of(pass.steps, [&pass](const PassStep& step) {
                return instructionsFor(step.operation, pass) > maxStepInstructions;
            })) {
            m_slot.card().noteHandoverToCpu();
            return m_onCpu->run(pass);
        }
        place(pass);
        uploadPoints(pass);
        compute(pass);
        const int tileValues = pass.steps.back().operation.tileValues();
        const std::span<const double> tiles = m_slot.download(m_tiles, m_tileCount * tileValues);
        for (std::size_t i = 0; i < m_placed.size(); ++i)
            std::copy_n(&tiles[m_placed[i].firstTile * tileValues], pass.segments[i].tiles() * tileValues,
                        pass.data[i].tiles);
        if (pass.data.front().newY && pass.newYIsSingle)
            fetch(m_singles, pass, &SegmentData::newY);
        else if (pass.data.front().newY)
            fetch(m_batch.yBefore(m_batch.stepCount - 1), pass, &SegmentData::newY);
        if (pass.data.front().newX)
            fetch(m_batch.work + m_batch.length, pass, &SegmentData::newX);
    }

    void runResident(const PassBatch& pass) override
    {
        compute(pass);
        m_slot.wait();
    }

    std::vector<std::complex<double>> fourier(std::span<const double> values) override
    {
        if (std::ssize(values) < shortestGpuSpectrum || values.size() > INT_MAX)
            return {};
        const std::size_t count = values.size() / 2 + 1;
        auto* terms = m_slot.allocate<std::complex<double>>(Work, count);
        if (!fourierByCufft(m_slot, m_slot.upload(Input, values), static_cast<int>(values.size()), terms))
            return {};
        const std::span<const std::complex<double>> fetched = m_slot.download(terms, count);
        return {fetched.begin(), fetched.end()};
    }

private:
    enum BufferName : std::uint8_t {
        Input,
        Segments,
        Numbers,
        Own,
        Instructions,
        Outputs,
        Work,
        Scratch,
        Tiles,
        Singles
    };

    void place(const PassBatch& pass)
    {
        m_placed.clear();
        m_batch.length = m_tileCount = 0;
        for (const Segment& segment : pass.segments) {
            m_placed.push_back({segment, m_batch.length, m_tileCount});
            m_batch.length += (segment.length + runPoints - 1) / runPoints * runPoints;
            m_tileCount += segment.tiles();
        }
    }

    void uploadPoints(const PassBatch& pass)
    {
        const std::size_t length = m_batch.length;
        const std::size_t yBytes = pass.yIsSingle ? sizeof(float) : sizeof(double);
        const bool hasX = std::ranges::any_of(pass.data, [](const SegmentData& data) { return data.x != nullptr; });
        const std::size_t xAt = length * yBytes;
        const std::size_t sigmaAt = xAt + (hasX ? length * sizeof(double) : 0);
        const std::span<std::byte> pinned =
            m_slot.lendInput(sigmaAt + (pass.data.front().sigma ? length * sizeof(double) : 0));
        for (std::size_t i = 0; i < m_placed.size(); ++i) {
            const auto put = [&](const void* values, std::size_t start, std::size_t bytes) {
                if (values)
                    std::memcpy(&pinned[start + m_placed[i].at * bytes], values, pass.segments[i].length * bytes);
            };
            put(pass.data[i].y, 0, yBytes);
            put(pass.data[i].x, xAt, sizeof(double));
            put(pass.data[i].sigma, sigmaAt, sizeof(double));
        }
        m_y = m_slot.upload<std::byte>(Input, pinned);
        m_x = hasX ? reinterpret_cast<const double*>(m_y + xAt) : nullptr;
        m_batch.sigma = pass.data.front().sigma ? reinterpret_cast<const double*>(m_y + sigmaAt) : nullptr;
    }

    /// Returns the operations, with their pointers on the card.
    std::vector<Operation> uploadSteps(const PassBatch& pass)
    {
        std::vector<double> numbers(1);
        std::vector<formula::Instruction> instructions(1);
        std::vector<int> outputs(1);
        const auto append = [](auto& all, const auto& some) {
            all.insert(all.end(), some.begin(), some.end());
            return static_cast<std::int64_t>(all.size() - some.size());
        };
        std::vector<std::array<std::int64_t, 5>> starts;
        starts.reserve(pass.steps.size());
        for (const auto& [operation, regions, shared] : pass.steps) {
            const formula::TapeView& tape = operation.tape;
            starts.push_back({append(numbers, regions), append(numbers, shared),
                              append(numbers, std::span(tape.constants, tape.constantCount)),
                              append(instructions, std::span(tape.instructions, tape.instructionCount)),
                              append(outputs, std::span(tape.outputs, tape.outputCount))});
        }
        std::vector<std::int64_t> own(pass.own.size());
        std::ranges::transform(pass.own, own.begin(),
                               [&](std::span<const double> some) { return append(numbers, some); });

        m_batch.numbers = m_slot.upload<double>(Numbers, numbers);
        m_batch.own = m_slot.upload<std::int64_t>(Own, own);
        const formula::Instruction* allInstructions = m_slot.upload<formula::Instruction>(Instructions, instructions);
        const int* allOutputs = m_slot.upload<int>(Outputs, outputs);
        std::vector<Operation> operations;
        for (const std::array<std::int64_t, 5>& start : starts) {
            Operation& operation = operations.emplace_back(pass.steps[operations.size()].operation);
            operation.regions = m_batch.numbers + start[0];
            operation.numbers = m_batch.numbers + start[1];
            operation.tape.constants = m_batch.numbers + start[2];
            operation.tape.instructions = allInstructions + start[3];
            operation.tape.outputs = allOutputs + start[4];
        }
        return operations;
    }

    void compute(const PassBatch& pass)
    {
        const std::vector<Operation> operations = uploadSteps(pass);
        const std::int64_t length = m_batch.length;
        m_batch.segments = m_slot.upload<Placed>(Segments, m_placed);
        m_batch.segmentCount = static_cast<int>(m_placed.size());
        m_batch.stepCount = static_cast<int>(operations.size());
        m_batch.work = m_slot.allocate<double>(Work, 4 * length);
        m_batch.seed = pass.seed;
        const int scratchLength = std::ranges::max(operations, {}, [](const Operation& one) {
                                      return one.tape.scratchLength(1);
                                  }).tape.scratchLength(1);
        auto* scratch = m_slot.allocate<double>(Scratch, 1 + length / runPoints * scratchLength);
        m_tiles = m_slot.allocate<double>(Tiles, m_tileCount * operations.back().tileValues());

        launch(m_slot, length, Load{m_batch, m_y, pass.yIsSingle, m_x});
        for (int step = 0; step + 1 < m_batch.stepCount; ++step) {
            const bool isFormula = operations[step].action == Action::Formula;
            Apply apply{m_batch, operations[step], step, pass.haloAfter(step), isFormula ? Apply::Runs : Apply::Points,
                        scratch};
            launch(m_slot, isFormula ? length / runPoints : length, apply,
                   instructionsFor(pass.steps[step].operation, pass));
            apply.mode = Apply::Restore;
            launch(m_slot, operations[step].regionCount > 0 ? length : 0, apply);
        }
        launch(m_slot, m_tileCount, Reduce{m_batch, operations.back(), m_tiles},
               instructionsFor(operations.back(), pass));
        if (pass.data.front().newY && pass.newYIsSingle) {
            m_singles = m_slot.allocate<float>(Singles, length);
            launch(m_slot, length, Narrow{m_batch, m_singles});
        }
    }

    template <class Value, class Target>
    void fetch(const Value* onCard, const PassBatch& pass, Target SegmentData::*target)
    {
        const std::span<const Value> values = m_slot.download(onCard, m_batch.length, 1);
        for (std::size_t i = 0; i < m_placed.size(); ++i)
            std::memcpy(pass.data[i].*target, &values[m_placed[i].at + pass.segments[i].first],
                        pass.segments[i].count * sizeof(Value));
    }

    CudaSlot& m_slot;
    std::unique_ptr<SignalKernels> m_onCpu;
    std::vector<Placed> m_placed;
    Batch m_batch{};
    std::int64_t m_tileCount = 0;
    const std::byte* m_y = nullptr;
    const double* m_x = nullptr;
    double* m_tiles = nullptr;
    float* m_singles = nullptr;
};

} // namespace

std::unique_ptr<SignalKernels> makeSignalKernels(Slot& slot, std::unique_ptr<SignalKernels> onCpu)
{
    return std::make_unique<CudaSignalKernels>(dynamic_cast<CudaSlot&>(slot), std::move(onCpu));
}

} // namespace warpfit::gpu
