#pragma once

#include "core/analyses/power/kernel/task.h"
#include "core/analyses/power/real_data/regression.h"

#include <stop_token>

namespace warpfit::power {

/// The probabilities and summaries of a regression's effects, as a record of this layout. If it has none that can be
/// trusted, this is why. Throws Cancelled.
[[nodiscard]] std::variant<std::vector<float>, std::string> adjustedPosterior(const Regression& regression,
                                                                              const Rules& rules,
                                                                              const RecordLayout& layout,
                                                                              const std::stop_token& stop);

} // namespace warpfit::power
