#pragma once

#include "gpu/cuda_slot.h"

namespace warpfit::gpu {

/// Starts the card. Throws DeviceError if it cannot run our code.
[[nodiscard]] std::unique_ptr<Engine> makeCudaEngine(Card card, int slotCount);

/// Launches a trivial kernel and checks what it did.
[[nodiscard]] bool runsOurCode(CudaSlot& slot);

} // namespace warpfit::gpu
