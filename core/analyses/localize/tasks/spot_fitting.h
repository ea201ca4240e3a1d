#pragma once

#include "core/analyses/localize/input/localize_input.h"
#include "core/job/task.h"

namespace warpfit::localize {

/// The field's width and height in nm: a movie's frame, or the extent that a stack's regions cover.
[[nodiscard]] std::array<double, 2> fieldOf(const LocalizeInput& input);

/// Tells the context of the files that a split movie goes on in. Call it before the first stage.
void declareFilesOf(const ImageSpec& spec, RunContext& context);

/// Fits all spots, and returns their table and summary. A movie's spots are shown in the progress as they are found.
/// `isLast` says that the job has no later stage.
[[nodiscard]] AnalysisOutput fitSpots(LocalizeInput& input, std::array<double, 2> fieldNm, const SpotFactories& kernels,
                                      RunContext& context, bool isLast);

/// Adds a part's items, times and inputs to those of the whole job.
void addCostsAndInputs(AnalysisOutput& whole, const AnalysisOutput& part);

} // namespace warpfit::localize
