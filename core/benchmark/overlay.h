#pragma once

#include "core/benchmark/measurements.h"

#include <filesystem>

namespace warpfit {

/// The timings in another machine's bench.json, each labelled with that file's name. Throws InputError.
[[nodiscard]] Measurements readOverlay(const std::filesystem::path& path);

/// Returns `own` with the timings of `other` added, for comparison.
[[nodiscard]] Measurements overlaid(Measurements own, const Measurements& other);

} // namespace warpfit
