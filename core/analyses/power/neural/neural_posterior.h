#pragma once

// The `neural` engine. One forward pass of a trained network (network.h) turns a trial's inputs (network_inputs.h) into
// a normal mixture (mixture.h) for u = (θ − centre)/scale. P(θ > margin) is then the mixture's probability above
// (margin − centre)/scale. docs/neural.md gives the accuracy and the limits of use.

#include "core/analyses/power/kernel/posterior/posteriors.h"
#include "core/analyses/power/neural/mixture.h"
#include "core/analyses/power/neural/network_inputs.h"

namespace warpfit::power {

template <class V, class Weight>
class NeuralPosterior {
public:
    WARPFIT_HOST_DEVICE explicit NeuralPosterior(const PosteriorInput<V>& posteriorInput)
        : m_networkInputs(networkInputsOf(posteriorInput.task.design.model, posteriorInput.statistics)),
          m_mixture(
              outputsOf(*static_cast<const Network<Weight>*>(posteriorInput.arrays.network), m_networkInputs.inputs))
    {
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE Tails<V> tails(int /*effect*/, Margin margin) const
    {
        return m_mixture.tails((V(margin.value) - m_networkInputs.centre) / m_networkInputs.scale);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE Summary<V> summary(int /*effect*/, MaskOf<V> /*lanes*/) const
    {
        return m_mixture.summary(m_networkInputs.centre, m_networkInputs.scale);
    }

private:
    NetworkInputs<V> m_networkInputs;
    Mixture<V> m_mixture;
};

} // namespace warpfit::power
