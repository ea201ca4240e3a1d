#include "gpu/kernels.h"

using namespace warpfit::gpu;

extern "C" const Module warpfitGpuModule{WARPFIT_VERSION,  makeCudaRuntime,   makeSpotKernels, makeTrialKernels,
                                         makeCurveKernels, makeSignalKernels, makeMapKernels};
