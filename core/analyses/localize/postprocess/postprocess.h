#pragma once

// What follows the fit, and can be redone without it: drift correction, the filter, pictures and exports.

#include "core/analyses/localize/output/localize_summary.h"
#include "core/job/analysis.h"

namespace warpfit::localize {

/// Throws InputError for what is wrong with those keys.
void checkPostprocessing(const Settings& settings);
/// The same where that depends on the size of the field.
void checkPictures(const Settings& settings, std::array<double, 2> fieldNm, const Dispatcher& dispatcher);

/// Those that it adds to the files of every result.
[[nodiscard]] std::vector<std::string> postprocessingFiles(const Settings& settings);

/// Completes a result that has all its fits, uncorrected, and the summary of the fitting.
void postprocessSpots(Result& result, const Settings& settings, Dispatcher& dispatcher);

/// Whether the job's input is an earlier result.
[[nodiscard]] bool takesResult(const Settings& settings);
/// Finishes that result's fits anew.
[[nodiscard]] AnalysisOutput postprocessResult(const Settings& settings, Dispatcher& dispatcher);

} // namespace warpfit::localize
