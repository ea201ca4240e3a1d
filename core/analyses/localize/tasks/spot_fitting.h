#pragma once

#include "core/analyses/localize/input/localize_input.h"
#include "core/job/task.h"

namespace warpfit::localize {

/// The width and height, in nm, of the frame that the images are or lie on.
[[nodiscard]] std::array<double, 2> fieldOf(const LocalizeInput& input);

/// Every fit, with the summary of the fitting. A movie's spots show in the progress as they are found.
[[nodiscard]] AnalysisOutput fitSpots(LocalizeInput& input, std::array<double, 2> fieldNm, const SpotFactories& kernels,
                                      RunContext& context);

} // namespace warpfit::localize
