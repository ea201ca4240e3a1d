#pragma once

#include "core/engine/progress.h"
#include "core/engine/sharing/peers.h"
#include "core/engine/sharing/record.h"

namespace warpfit {

/// The other ranks and the checkpoint of a run, and the information that is to be sent to them.
struct Participants {
    Peers* peers = nullptr;
    Journal* journal = nullptr;
    std::string processor;      ///< the processor that this process is computing on now
    std::string firstProcessor; ///< the processor of the first record that was collected
    std::string unsentWarnings; ///< one a line

    /// Decodes another rank's message. Throws DeviceError if that rank is at another stage.
    [[nodiscard]] Record recordFrom(int sender, const BlockOutput& message, const StageMark& stage) const;
    /// Called for each record that is collected. It warns if the records come from different processors.
    void noteProcessor(const Record& record, Progress& progress);
};

} // namespace warpfit
