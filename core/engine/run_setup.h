#pragma once

#include "core/engine/devices/hardware.h"
#include "core/engine/performance.h"
#include "core/engine/sharing/participants.h"

#include <filesystem>

namespace warpfit {

/// What a run is given by whoever starts it. All that it refers to must outlive the run.
struct RunSetup {
    Performance performance;
    GpuRuntime& gpus;
    Progress& progress;
    std::stop_token stop;
    Place job;                           ///< named in the error if the work exceeds the memory budget
    std::filesystem::path scratchFolder; ///< for what does not fit in memory; if empty, the system's temporary folder
    Peers* peers = nullptr;              ///< the other ranks, if there are any
    Journal* journal = nullptr;          ///< the checkpoint, if there is one
};

} // namespace warpfit
