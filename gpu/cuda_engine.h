#pragma once

#include "gpu/cuda_slot.h"

namespace warpfit::gpu {

/// Starts the card. Throws DeviceError if it cannot run our code. `context` must outlive the engine.
[[nodiscard]] std::unique_ptr<Engine> makeCudaEngine(int index, CardContext& context, int slotCount);

/// Has the card do a little arithmetic. Throws DeviceError unless it gets what the CPU does.
void probe(CudaSlot& slot);

} // namespace warpfit::gpu
