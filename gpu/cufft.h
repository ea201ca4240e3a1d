#pragma once

#include "gpu/cuda_slot.h"

#include <complex>

namespace warpfit::gpu {

/// Starts the transform of `length` values on the card into length/2 + 1 terms there, and waits for it. Returns false
/// if cuFFT cannot be loaded or cannot do it; it is too large to link.
[[nodiscard]] bool fourierByCufft(CudaSlot& slot, const double* values, int length, std::complex<double>* terms);

} // namespace warpfit::gpu
