#pragma once

#include "core/benchmark/measurements.h"

#include <filesystem>

namespace warpfit {

/// The timings in another machine's bench.json, each labelled with that file's name. Throws InputError.
[[nodiscard]] Measurements readOverlay(const std::filesystem::path& path);

/// `own` with those beside its own.
[[nodiscard]] Measurements overlaid(Measurements own, const Measurements& other);

} // namespace warpfit
