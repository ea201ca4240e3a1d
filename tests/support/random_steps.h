#pragma once

#include "core/solvers/random_stream.h"
#include "tests/support/workspace.h"

namespace warpfit::test {

/// Writes some noisy curves, short and long, on an even or uneven x, and returns a transform job of up to five random
/// steps for them.
[[nodiscard]] std::string randomPipelineJob(const Workspace& space, std::uint64_t seed);

} // namespace warpfit::test
