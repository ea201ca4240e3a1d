#include "gpu/cufft.h"

#include <dlfcn.h>

namespace warpfit::gpu {
namespace {

// The little of cufft.h that we need. Not every toolkit has that header.
using Plan = int;
constexpr int success = 0;
constexpr int doubleToComplex = 0x6a;

template <class... Arguments>
bool call(const char* name, Arguments... arguments)
{
    static void* const library = dlopen(CUDART_VERSION >= 13000 ? "libcufft.so.12" : "libcufft.so.11", RTLD_NOW);
    void* function = library ? dlsym(library, name) : nullptr;
    return function && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == success;
}

} // namespace

bool fourierByCufft(CudaSlot& slot, const double* values, int length, std::complex<double>* terms)
{
    Plan plan = 0;
    slot.card().select();
    if (slot.card().device().isInterpreted() || !call("cufftPlan1d", &plan, length, doubleToComplex, 1))
        return false;
    const bool started = call("cufftSetStream", plan, slot.stream()) && call("cufftExecD2Z", plan, values, terms);
    const cudaError_t status = cudaStreamSynchronize(slot.stream());
    call("cufftDestroy", plan);
    slot.card().check(status);
    return started;
}

} // namespace warpfit::gpu
