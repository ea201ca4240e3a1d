#pragma once

#include "tests/gpu/ptx/program.h"

namespace warpfit::ptx {

/// Sets the `join` of each of a routine's branches: the first instruction that every path from it goes through. Paths
/// on which a thread exits do not count.
void findJoins(std::vector<Instruction>& code, const Routine& routine);

} // namespace warpfit::ptx
