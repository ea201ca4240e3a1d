#pragma once

// Quick answers for the window, on the CPU.

#include "core/job/job.h"

#include <stop_token>

namespace warpfit::power {

/// How many trials of each condition the preview can simulate in about `seconds`, up to the job's own; 0 if the job has
/// no preview.
[[nodiscard]] std::int64_t previewTrials(const Settings& settings, double seconds);

/// The job's result from its first `trials` trials, by the `auto` engine. Throws InputError or Cancelled.
[[nodiscard]] Result previewOf(const Job& job, std::int64_t trials, const std::stop_token& stop);

/// The trials that `stored` holds, decided as `decision` says. Throws InputError or Cancelled.
[[nodiscard]] Result previewRescore(const Result& stored, const Node& decision, const std::stop_token& stop);

} // namespace warpfit::power
