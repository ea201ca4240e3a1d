#pragma once

#include "core/analyses/localize/input/localize_input.h"
#include "core/job/task.h"

namespace warpfit::localize {

/// The field's width and height in nm: a movie's frame, or the extent that a stack's regions cover.
[[nodiscard]] std::array<double, 2> fieldOf(const LocalizeInput& input);

/// Fits all spots, and returns their table and summary. A movie's spots are shown in the progress as they are found.
[[nodiscard]] AnalysisOutput fitSpots(LocalizeInput& input, std::array<double, 2> fieldNm, const SpotFactories& kernels,
                                      RunContext& context);

} // namespace warpfit::localize
