#pragma once

// The forward pass of the neural engine's network, a perceptron with two hidden layers:
//   h₀ = (inputs − mean)/sd,   h₁ = SiLU(h₀·W₁ + b₁),   h₂ = SiLU(h₁·W₂ + b₂),   outputs = h₂·W₃ + b₃,
// where SiLU(x) = x·expit(x). The outputs are the parameters of the normal mixture in mixture.h (Bishop 1994). The 64
// hidden units and 3 components are tuning choices, and `maxInputs` is what a binary model with a covariate needs.

#include "core/math/distributions.h"
#include "core/math/small_matrix.h"

#include <type_traits>

namespace warpfit::power {

constexpr int maxInputs = 8;
constexpr int hiddenUnits = 64;
constexpr int mixtureParts = 3;
constexpr int networkOutputs = 3 * mixtureParts;
constexpr int layerCount = 3;

/// A layer's parameters are a matrix with a row of weights for each input, followed by a row of biases.
struct Layer {
    int inputs;
    int outputs;
    int first; ///< the index of its first parameter

    [[nodiscard]] WARPFIT_HOST_DEVICE constexpr int biases() const { return first + inputs * outputs; }
    [[nodiscard]] WARPFIT_HOST_DEVICE constexpr int end() const { return biases() + outputs; }
};

WARPFIT_HOST_DEVICE constexpr Layer layerAt(int number)
{
    constexpr Layer first{maxInputs, hiddenUnits, 0};
    constexpr Layer second{hiddenUnits, hiddenUnits, first.end()};
    return number == 0 ? first : (number == 1 ? second : Layer{hiddenUnits, networkOutputs, second.end()});
}

/// The number of parameters, padded with zeros to a multiple of `hiddenUnits`.
constexpr int parameterCount = (layerAt(2).end() / hiddenUnits + 1) * hiddenUnits;

/// `Weight` is float, or a 16-bit type.
template <class Weight>
struct alignas(16) Network {
    Weight parameters[parameterCount] = {};
    float mean[maxInputs] = {};
    float sd[maxInputs] = {};
    int inputs = 0; ///< the number in use; the weights of the others are 0
};

/// The pre-activation sums of `count` of a layer's units, from number `first` on. `count` is small so that they stay in
/// registers.
template <int number, int count, class V, class Weight, class Activation>
WARPFIT_HOST_DEVICE SmallVector<V, count> unitSums(const Network<Weight>& network, const Activation* values, int first)
{
    constexpr Layer layer = layerAt(number);
    SmallVector<V, count> sums;
    WARPFIT_UNROLL
    for (int k = 0; k < count; ++k)
        sums[k] = V(static_cast<float>(network.parameters[layer.biases() + first + k]));
    for (int i = 0; i < (number == 0 ? network.inputs : layer.inputs); ++i) {
        const auto value = static_cast<V>(values[i]);
        const Weight* weights = network.parameters + layer.first + i * layer.outputs + first;
        WARPFIT_UNROLL
        for (int k = 0; k < count; ++k)
            sums[k] = fma(value, V(static_cast<float>(weights[k])), sums[k]);
    }
    return sums;
}

template <int number, class V, class Weight, class Activation>
WARPFIT_HOST_DEVICE void hiddenLayer(const Network<Weight>& network, const Activation* values, Activation* activations)
{
    constexpr int atOnce = 8;
    for (int first = 0; first < hiddenUnits; first += atOnce) {
        const SmallVector<V, atOnce> sums = unitSums<number, atOnce, V>(network, values, first);
        WARPFIT_UNROLL
        for (int k = 0; k < atOnce; ++k)
            activations[first + k] = static_cast<Activation>(sums[k] * expit(sums[k]));
    }
}

/// Activations are kept as precisely as the weights are. Sums are always in float.
template <class V, class Weight>
WARPFIT_NOINLINE SmallVector<V, networkOutputs> outputsOf(const Network<Weight>& network,
                                                          const SmallVector<V, maxInputs>& inputs)
{
    using Activation = std::conditional_t<std::is_same_v<Weight, float>, V, Weight>;
    Activation scaled[maxInputs];
    for (int i = 0; i < network.inputs; ++i)
        scaled[i] = static_cast<Activation>((inputs[i] - V(network.mean[i])) / V(network.sd[i]));
    Activation first[hiddenUnits];
    Activation second[hiddenUnits];
    hiddenLayer<0, V>(network, scaled, first);
    hiddenLayer<1, V>(network, first, second);
    return unitSums<2, networkOutputs, V>(network, second, 0);
}

} // namespace warpfit::power
