#pragma once

#include "core/signal/step_pipeline.h"

namespace warpfit::transform {

/// The standard deviations of a pipeline's results over noisy copies of its input.
struct Spreads {
    std::shared_ptr<const dsp::Store> y; ///< in the same layout as the result's y
    std::vector<Numbers> integrals;
    std::vector<std::string> warnings;
};

[[nodiscard]] Spreads propagate(const dsp::PipelineContext& context, const dsp::Signals& input,
                                const std::vector<dsp::Step>& steps, const dsp::Transformed& nominal,
                                std::int64_t draws);

} // namespace warpfit::transform
