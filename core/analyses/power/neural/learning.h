#pragma once

// One step of training: the forward and backward pass, and Adam. A batch is split into shards, which are added up in a
// fixed order, so the threads change nothing. A `Device` works on some of the shards, and has
//   forEach(count, work), which calls work.at<V>(shard, i) for the lanes from each i below count, and
//   multiply<turn>(left, right, product), with the one that `turn` names transposed.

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

/// Some consecutive steps.
struct TrainingOptions {
    int inputs = 0;
    int firstStep = 0;
    int steps = 0;
    int allSteps = 0;
};

/// Row by row.
struct Matrix {
    float* values;
    int rows;
    int columns;
    int perShard; ///< 0 if they share it

    [[nodiscard]] WARPFIT_HOST_DEVICE float* of(int shard, int row = 0) const
    {
        return values + std::ptrdiff_t{shard} * perShard + std::ptrdiff_t{row} * columns;
    }
};

enum class Turn : std::uint8_t { Neither, Left, Right };

/// A lesson's memory, on the device that computes it. A shard's matrices have a column for each trial.
struct TrainingArrays {
    static constexpr int rowsPerLayer = 2 * hiddenUnits + 1;
    static constexpr int gradientLength = parameterCount + hiddenUnits; ///< the loss comes after it
    static constexpr int firstGradient = (layerCount * rowsPerLayer + hiddenUnits) * shardTrials;
    static constexpr int perShard = firstGradient + gradientLength;
    static constexpr int workLength = shardCount * perShard + gradientLength + hiddenUnits;

    TrainingOptions training;
    AdamState* adamState;
    const float* examples; ///< by step and trial: the scaled inputs, and the target
    float* losses;         ///< by step
    float* work;           ///< cleared

    [[nodiscard]] WARPFIT_HOST_DEVICE Matrix rows(int first, int count) const
    {
        return {work + std::ptrdiff_t{first} * shardTrials, count, shardTrials, perShard};
    }
    /// A layer's inputs, and a row of ones for its biases.
    [[nodiscard]] WARPFIT_HOST_DEVICE Matrix inputs(int layer) const
    {
        return rows(layer * rowsPerLayer, layerAt(layer).inputs + 1);
    }
    /// A layer's sums, which give way to the loss's derivatives in them.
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
    /// Partial sums of its squares.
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

/// SiLU, whose slope takes the sum's place.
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

/// Each trial's loss takes its target's place, and the derivatives take the outputs'.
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

/// Kingma and Ba (2015), with the gradient's norm clipped at 1.
struct Adam {
    static constexpr float firstDecay = 0.9F;
    static constexpr float secondDecay = 0.999F;

    TrainingArrays arrays;
    float rate;             ///< over the first moment's correction
    float secondCorrection; ///< a factor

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

/// Leaves the sums of the loss and its gradient in each of the device's shards. `step` counts within the lesson.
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

/// Once every shard has its gradient. The device must work on just one.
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
