#pragma once

#include "core/io/results/result.h"

namespace warpfit::power {

/// A page that needs no other file: the design in words, tables, plots, a methods paragraph and the job.
[[nodiscard]] std::string powerReport(const Result& result);

} // namespace warpfit::power
