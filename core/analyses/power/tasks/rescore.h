#pragma once

// Results that are read again: to be shown, or to have their stored trials decided by other rules.

#include "core/analyses/power/settings/study.h"
#include "core/analyses/power/tasks/trial_runner.h"
#include "core/job/analysis.h"

namespace warpfit::power {

/// The job of a result. That of a rescored one is given as the simulation that it equals. Throws InputError.
[[nodiscard]] Settings settingsOf(const Result& result, const std::string& source = "result.h5");

/// Its conditions, with its pilot estimates.
[[nodiscard]] Study studyOf(const Result& result);

/// One of them, at the size and with the calibrated threshold that the result has.
[[nodiscard]] TrialCondition conditionIn(const Result& result, const Study& study, std::size_t index);

/// The trials in `stored`, decided as `decision` says. Throws InputError, which blames `source` for the data.
[[nodiscard]] AnalysisOutput rescore(const Result& stored, const Node& decision, const Place& source,
                                     TrialRunner& runner);

/// The task.
[[nodiscard]] AnalysisOutput runRescore(const Settings& settings, TrialRunner& runner);

} // namespace warpfit::power
