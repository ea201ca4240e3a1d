#include "gpu/learning.h"

#include "gpu/launch.cuh"

// Runs the training steps of core/analyses/power/neural/learning.h on a GPU. Each element-wise operation or matrix
// product is one launch that covers all its shards, and the optimiser state stays on the device between steps.

namespace warpfit::gpu {
namespace {

using namespace power;

template <class Work>
struct InEachShard {
    Work work;
    int count;

    __device__ void operator()(std::int64_t thread) const
    {
        work.template at<float>(static_cast<int>(thread) / count, static_cast<int>(thread) % count);
    }
};

/// A matrix product with a thread for each element. The matrices are small enough to stay in the caches.
template <Turn turn>
struct Multiply {
    Matrix left;
    Matrix right;
    Matrix product;

    template <class V>
    __device__ void at(int shard, int i) const
    {
        const int row = i / product.columns;
        const int column = i % product.columns;
        const Strided<const float> across{turn == Turn::Left ? left.of(shard) + row : left.of(shard, row),
                                          turn == Turn::Left ? left.columns : 1};
        const Strided<const float> down{turn == Turn::Right ? right.of(shard, column) : right.of(shard) + column,
                                        turn == Turn::Right ? 1 : right.columns};
        float sum = 0;
        for (int k = 0; k < (turn == Turn::Left ? left.rows : left.columns); ++k)
            sum = warpfit::fma(across[k], down[k], sum);
        product.of(shard)[i] = sum;
    }
};

/// The `Device` of learning.h that works on the first `shards` shards.
struct FirstShards {
    CudaSlot* slot;
    int shards;

    template <class Work>
    void forEach(int count, const Work& work) const
    {
        launch(*slot, std::int64_t{shards} * count, InEachShard<Work>{work, count});
    }

    template <Turn turn>
    void multiply(const Matrix& left, const Matrix& right, const Matrix& product) const
    {
        forEach(product.rows * product.columns, Multiply<turn>{left, right, product});
    }
};

} // namespace

std::vector<float> learn(CudaSlot& slot, const TrainingOptions& training, std::span<const float> examples,
                         AdamState& adamState)
{
    enum BufferName : std::uint8_t { State, Examples, Losses, Work };
    const TrainingArrays arrays{training, slot.upload(State, std::span<const AdamState>(&adamState, 1)),
                                slot.upload(Examples, examples), slot.allocate<float>(Losses, training.steps),
                                slot.zeros<float>(Work, TrainingArrays::workLength)};
    for (int step = 0; step < training.steps; ++step) {
        findGradient(FirstShards{&slot, shardCount}, arrays, step);
        takeStep(FirstShards{&slot, 1}, arrays, step);
    }
    adamState = slot.download(arrays.adamState, 1).front();
    const std::span<const float> losses = slot.download(arrays.losses, training.steps);
    return {losses.begin(), losses.end()};
}

} // namespace warpfit::gpu
