#pragma once

// The `neural` engine.

#include "core/analyses/power/kernel/posteriors.h"
#include "core/analyses/power/neural/mixture.h"
#include "core/analyses/power/neural/network_inputs.h"

namespace warpfit::power {

template <class V, class Weight>
class NeuralPosterior {
public:
    WARPFIT_KERNEL explicit NeuralPosterior(const Inquiry<V>& inquiry)
        : m_sketch(sketchOf(inquiry.task.design.model, inquiry.evidence)),
          m_mixture(outputsOf(*static_cast<const Network<Weight>*>(inquiry.arrays.network), m_sketch.inputs))
    {
    }

    [[nodiscard]] WARPFIT_KERNEL Tails<V> tails(int /*effect*/, float margin) const
    {
        return m_mixture.tails((V(margin) - m_sketch.centre) / m_sketch.scale);
    }

    [[nodiscard]] WARPFIT_KERNEL Summary<V> summary(int /*effect*/, MaskOf<V> /*lanes*/) const
    {
        return m_mixture.summary(m_sketch.centre, m_sketch.scale);
    }

private:
    Sketch<V> m_sketch;
    Mixture<V> m_mixture;
};

} // namespace warpfit::power
