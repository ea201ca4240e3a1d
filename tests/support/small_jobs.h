#pragma once

#include "tests/support/workspace.h"

namespace warpfit::test {

/// A job that takes the interpreter a moment, with its input written to the workspace. Each has several blocks where
/// its analysis can. The kinds are regions, movie, late movie (whose first frames are dark), continuous, binary, mcmc,
/// training, fits, long fit, posterior, pipeline and maps.
[[nodiscard]] std::string smallJob(const Workspace& space, const std::string& kind, std::uint64_t seed = 1);

} // namespace warpfit::test
