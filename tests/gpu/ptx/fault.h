#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace warpfit::ptx {

/// Something that a kernel or a copy must not do. It fails the card, whose calls then return `status`.
struct Fault : std::runtime_error {
    explicit Fault(const std::string& message, cudaError_t code = cudaErrorIllegalAddress)
        : std::runtime_error(message), status(code)
    {
    }

    cudaError_t status;
};

} // namespace warpfit::ptx
