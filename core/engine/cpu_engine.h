#pragma once

#include "core/engine/engine.h"

namespace warpfit {

/// The engine with a slot for each of `threads` CPU threads.
[[nodiscard]] std::unique_ptr<Engine> makeCpuEngine(int threads);

} // namespace warpfit
