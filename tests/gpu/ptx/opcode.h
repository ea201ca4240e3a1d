#pragma once

#include "tests/gpu/ptx/lane_routines.h"

#include <string_view>

namespace warpfit::ptx {

/// What an opcode such as "ld.global.v2.f32" says: all of an instruction but its operands. Its kind is Unknown if the
/// interpreter lacks it.
[[nodiscard]] Instruction decodeOpcode(std::string_view opcode, const LaneRoutines& lanes, bool multipliesWrongly);

} // namespace warpfit::ptx
