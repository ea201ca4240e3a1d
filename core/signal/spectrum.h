#pragma once

#include "core/signal/settings/steps.h"

namespace warpfit::dsp {

/// The first n/2 + 1 terms of the discrete Fourier transform.
[[nodiscard]] std::vector<std::complex<double>> fourierOnCpu(const Numbers& y);

/// The n/2 + 1 values of the spectrum of n values that are `spacing` apart. It takes O(n log n) for every n.
[[nodiscard]] Numbers spectrumOf(Numbers y, double spacing, const Spectrum& options, SignalKernels& kernels);

} // namespace warpfit::dsp
