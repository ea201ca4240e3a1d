#pragma once

// One step of training: backpropagation of the mixture's negative log density, averaged over a batch of 1,024 trials,
// and an update by Adam (Kingma and Ba 2015). With the gradient g clipped to a norm of at most 1, step t is
//   m ← β₁·m + (1 − β₁)·g,   v ← β₂·v + (1 − β₂)·g²,   w ← w − rate·(m/(1 − β₁^t))/(√(v/(1 − β₂^t)) + ε).
// β₁ = 0.9, β₂ = 0.999 and ε = 10⁻⁸ are that paper's defaults. The rate falls from 0.003 towards 0 along half a cosine
// wave. The rate, the batch size and the clipping are tuning choices.
//
// A batch is split into shards whose gradients are added in a fixed order, so the result does not depend on the number
// of threads. A `Device` works on some of the shards, and provides
//   forEach(count, work), which calls work.at<V>(shard, i) for each vector of lanes that starts at an i below count;
//   multiply<turn>(left, right, product), which transposes the factor that `turn` names.

#include "core/analyses/power/neural/mixture.h"

namespace warpfit::power {

constexpr int batchTrials = 1024;
constexpr int shardCount = 8;
constexpr int shardTrials = batchTrials / shardCount;

struct AdamState {
    float parameters[parameterCount] = {};
    float meanGradient[parameterCount] = {};
    float meanSquare[parameterCount] = {};
};

/// A range of consecutive training steps, out of `allSteps`.
struct TrainingOptions {
    int inputs = 0;
    int firstStep = 0;
    int steps = 0;
    int allSteps = 0;
};

/// A row-major matrix, with a copy for each shard.
struct Matrix {
    float* values;
    int rows;
    int columns;
    int perShard; ///< the stride between shards; 0 if they share one matrix

    [[nodiscard]] WARPFIT_HOST_DEVICE float* of(int shard, int row = 0) const
    {
        return values + std::ptrdiff_t{shard} * perShard + std::ptrdiff_t{row} * columns;
    }
};

enum class Turn : std::uint8_t { Neither, Left, Right };

/// The memory for a range of training steps, on the device that computes them. A shard's matrices have a column for
/// each trial.
struct TrainingArrays {
    static constexpr int rowsPerLayer = 2 * hiddenUnits + 1;
    static constexpr int gradientLength = parameterCount + hiddenUnits; ///< the parameters, then the loss and padding
    static constexpr int firstGradient = (layerCount * rowsPerLayer + hiddenUnits) * shardTrials;
    static constexpr int perShard = firstGradient + gradientLength;
    static constexpr int workLength = shardCount * perShard + gradientLength + hiddenUnits;

    TrainingOptions training;
    AdamState* adamState;
    const float* examples; ///< by step and trial: the scaled inputs, and the target
    float* losses;         ///< by step
    float* work;           ///< initially zero

    [[nodiscard]] WARPFIT_HOST_DEVICE Matrix rows(int first, int count) const
    {
        return {work + std::ptrdiff_t{first} * shardTrials, count, shardTrials, perShard};
    }
    /// A layer's inputs, and a row of ones for its biases.
    [[nodiscard]] WARPFIT_HOST_DEVICE Matrix inputs(int layer) const
    {
        return rows(layer * rowsPerLayer, layerAt(layer).inputs + 1);
    }
    /// A layer's pre-activation sums. They are later overwritten with the loss's derivatives with respect to them.
    [[nodiscard]] WARPFIT_HOST_DEVICE Matrix sums(int layer) const
    {
        return rows(layer * rowsPerLayer + hiddenUnits + 1, layerAt(layer).outputs);
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE Matrix spare(int count) const { return rows(layerCount * rowsPerLayer, count); }
    [[nodiscard]] WARPFIT_HOST_DEVICE Matrix gradient(int first, int rowCount, int columns) const
    {
        return {work + firstGradient + first, rowCount, columns, perShard};
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE float* wholeGradient() const
    {
        return work + std::ptrdiff_t{shardCount} * perShard;
    }
    /// Partial sums of the squares of the whole gradient.
    [[nodiscard]] WARPFIT_HOST_DEVICE float* squares() const { return wholeGradient() + gradientLength; }
};

namespace learning {

/// Fills the first layer's inputs, each layer's row of ones, and a spare row with the targets.
struct Gather {
    TrainingArrays arrays;
    int step;

    template <class V>
    WARPFIT_HOST_DEVICE void at(int shard, int i) const
    {
        const std::ptrdiff_t length = arrays.training.inputs + 1;
        const float* examples = arrays.examples + length * (step * batchTrials + shard * shardTrials + i);
        for (int field = 0; field < length; ++field) {
            float* to = field + 1 < length ? arrays.inputs(0).of(shard, field) : arrays.spare(1).of(shard);
            for (int lane = 0; lane < Lanes<V>::width; ++lane)
                to[i + lane] = examples[lane * length + field];
        }
        for (int layer = 0; layer < layerCount; ++layer)
            Lanes<V>::store(arrays.inputs(layer).of(shard, layerAt(layer).inputs) + i, V(1.0F));
    }
};

/// Applies SiLU, x·expit(x), and overwrites each sum with the derivative there.
struct Activate {
    Matrix sums;
    Matrix activations;

    template <class V>
    WARPFIT_HOST_DEVICE void at(int shard, int i) const
    {
        const V sum = Lanes<V>::load(sums.of(shard) + i);
        const V gate = expit(sum);
        Lanes<V>::store(activations.of(shard) + i, sum * gate);
        Lanes<V>::store(sums.of(shard) + i, gate * fma(sum, V(1.0F) - gate, V(1.0F)));
    }
};

/// Overwrites each trial's target with its loss, and the network's outputs with the loss's derivatives.
struct Score {
    Matrix outputs;
    Matrix targets;

    template <class V>
    WARPFIT_HOST_DEVICE void at(int shard, int i) const
    {
        typename Mixture<V>::Outputs values;
        for (int k = 0; k < networkOutputs; ++k)
            values[k] = Lanes<V>::load(outputs.of(shard, k) + i);
        float* target = targets.of(shard) + i;
        Lanes<V>::store(target, Mixture<V>(values).loss(Lanes<V>::load(target), values));
        for (int k = 0; k < networkOutputs; ++k)
            Lanes<V>::store(outputs.of(shard, k) + i, values[k]);
    }
};

/// The chain rule: multiplies each activation's slope by the loss's derivative with respect to that activation.
struct Chain {
    Matrix slopes;
    Matrix derivatives;

    template <class V>
    WARPFIT_HOST_DEVICE void at(int shard, int i) const
    {
        float* slope = slopes.of(shard) + i;
        Lanes<V>::store(slope, Lanes<V>::load(slope) * Lanes<V>::load(derivatives.of(shard) + i));
    }
};

struct AverageShards {
    TrainingArrays arrays;

    template <class V>
    WARPFIT_HOST_DEVICE void at(int /*shard*/, int i) const
    {
        V sum(0.0F);
        for (int shard = 0; shard < shardCount; ++shard)
            sum += Lanes<V>::load(arrays.gradient(i, 1, 1).of(shard));
        Lanes<V>::store(arrays.wholeGradient() + i, sum * V(1.0F / batchTrials));
    }
};

struct AddSquares {
    TrainingArrays arrays;
    int step;

    template <class V>
    WARPFIT_HOST_DEVICE void at(int /*shard*/, int i) const
    {
        V sum(0.0F);
        for (int k = i; k < parameterCount; k += hiddenUnits)
            sum += square(Lanes<V>::load(arrays.wholeGradient() + k));
        Lanes<V>::store(arrays.squares() + i, sum);
        if (i == 0)
            arrays.losses[step] = arrays.wholeGradient()[parameterCount];
    }
};

/// The Adam update, with the gradient's norm clipped at 1.
struct Adam {
    static constexpr float firstDecay = 0.9F;
    static constexpr float secondDecay = 0.999F;

    TrainingArrays arrays;
    float rate;             ///< the learning rate divided by 1 − β₁^t
    float secondCorrection; ///< 1/(1 − β₂^t)

    template <class V>
    WARPFIT_HOST_DEVICE void at(int /*shard*/, int i) const
    {
        V squares(0.0F);
        for (int k = 0; k < hiddenUnits; k += Lanes<V>::width)
            squares += Lanes<V>::load(arrays.squares() + k);
        const V gradient = Lanes<V>::load(arrays.wholeGradient() + i) / sqrt(max(V(Lanes<V>::total(squares)), V(1.0F)));
        const auto follow = [i](float* mean, V value, float decay) {
            const V next = fma(V(decay), Lanes<V>::load(mean + i) - value, value);
            Lanes<V>::store(mean + i, next);
            return next;
        };
        AdamState& adamState = *arrays.adamState;
        const V first = follow(adamState.meanGradient, gradient, firstDecay);
        const V second = follow(adamState.meanSquare, gradient * gradient, secondDecay);
        const V change = first / (sqrt(second * V(secondCorrection)) + V(1e-8F));
        Lanes<V>::store(adamState.parameters + i, fma(V(-rate), change, Lanes<V>::load(adamState.parameters + i)));
    }
};

} // namespace learning

/// Computes the summed loss and its gradient in each of the device's shards. `step` is counted from
/// `arrays.training.firstStep`.
template <class Device>
void findGradient(const Device& device, const TrainingArrays& arrays, int step)
{
    const auto parameters = [&arrays](int number, int rows) {
        return Matrix{arrays.adamState->parameters + layerAt(number).first, rows, layerAt(number).outputs, 0};
    };
    constexpr int last = layerCount - 1;
    device.forEach(shardTrials, learning::Gather{arrays, step});
    for (int layer = 0; layer <= last; ++layer) {
        const Matrix inputs = arrays.inputs(layer);
        device.template multiply<Turn::Left>(parameters(layer, inputs.rows), inputs, arrays.sums(layer));
        if (layer < last)
            device.forEach(hiddenUnits * shardTrials, learning::Activate{arrays.sums(layer), arrays.inputs(layer + 1)});
    }
    device.forEach(shardTrials, learning::Score{arrays.sums(last), arrays.spare(1)});
    const Matrix ones = arrays.rows(maxInputs, 1);
    device.template multiply<Turn::Right>(ones, arrays.spare(1), arrays.gradient(parameterCount, 1, 1));

    for (int layer = last; layer >= 0; --layer) {
        const Matrix inputs = arrays.inputs(layer);
        const Matrix sums = arrays.sums(layer);
        device.template multiply<Turn::Right>(inputs, sums,
                                              arrays.gradient(layerAt(layer).first, inputs.rows, sums.rows));
        if (layer > 0) {
            device.template multiply<Turn::Neither>(parameters(layer, hiddenUnits), sums, arrays.spare(hiddenUnits));
            device.forEach(hiddenUnits * shardTrials,
                           learning::Chain{arrays.sums(layer - 1), arrays.spare(hiddenUnits)});
        }
    }
}

/// Updates the parameters, once every shard has its gradient. `device` must work on exactly one shard.
template <class Device>
void takeStep(const Device& device, const TrainingArrays& arrays, int step)
{
    using learning::Adam;
    const double done = arrays.training.firstStep + step;
    const double rate = 0.003 * (1 + ::cos(M_PI * done / arrays.training.allSteps)) / 2;
    device.forEach(TrainingArrays::gradientLength, learning::AverageShards{arrays});
    device.forEach(hiddenUnits, learning::AddSquares{arrays, step});
    device.forEach(parameterCount,
                   Adam{arrays, static_cast<float>(rate / (1 - ::pow(double{Adam::firstDecay}, done + 1))),
                        static_cast<float>(1 / (1 - ::pow(double{Adam::secondDecay}, done + 1)))});
}

} // namespace warpfit::power
