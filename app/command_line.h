#pragma once

#include "core/engine/sharing/peers.h"

#include <string>

namespace warpfit {

struct Ending {
    int status = 0;
    std::string message; ///< for standard error
};

/// Does what the words say. With `peers` this is warpfit-mpi, which has only the command `run`.
[[nodiscard]] Ending runCommandLine(int argc, char** argv, Peers* peers = nullptr);

} // namespace warpfit
