#pragma once

#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace warpfit::test {

constexpr const char* onCpu = "performance.device.preferred_device=cpu";
constexpr const char* onGpu = "performance.device.preferred_device=gpu";

/// The module that runs the device code on the PTX interpreter. A build without CUDA has none.
[[nodiscard]] std::filesystem::path interpreterModule();

/// Fresh for each run, unless $WARPFIT_TEST_SEED gives it. It is printed, so that a failure can be repeated.
[[nodiscard]] std::uint64_t freshSeed();

/// The share of two tables of spots that both have, within 0.05 standard errors.
[[nodiscard]] double shareOfSpotsAlike(const Table& cpu, const Table& gpu);

} // namespace warpfit::test

#define NEED_INTERPRETER()                                                                                             \
    if (!std::filesystem::exists(::warpfit::test::interpreterModule()))                                                \
    SKIP_VISIBLY("there is no PTX interpreter, which only a build folder with CUDA has")
