#pragma once

// What follows the fit, and can be redone without it: drift correction, linking, the filter, pictures and exports.

#include "core/analyses/localize/output/localize_summary.h"
#include "core/analyses/localize/settings/postprocess_spec.h"
#include "core/engine/run_context.h"

namespace warpfit::localize {

/// Among a result's tables: its spots, where its main table has blinks.
constexpr const char* spotsTableName = "spots";

/// Throws InputError for what does not suit the model or the size of the field, so that it shows before the fit.
void checkPostprocessing(const PostprocessSpec& spec, PsfModel model, std::array<double, 2> fieldNm,
                         const RunContext& context);

/// The names of the files that postprocessing writes, in addition to those that every result has.
[[nodiscard]] std::vector<std::string> postprocessingFiles(const PostprocessSpec& spec);

/// A result's table as it was before postprocessing.
[[nodiscard]] Table fittedSpotsOf(Result result);

/// Completes a result that has all its fits, uncorrected, and the summary of the fitting.
void postprocessSpots(Result& result, const PostprocessSpec& spec, RunContext& context);

} // namespace warpfit::localize
