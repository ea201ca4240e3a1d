#pragma once

#include "core/engine/progress.h"
#include "core/engine/sharing/peers.h"
#include "core/engine/sharing/record.h"

namespace warpfit {

/// Who else has a part in a run, and what they are to be told.
struct Participants {
    Peers* peers = nullptr;
    Journal* journal = nullptr;
    std::string processor;      ///< that this process computes on now
    std::string firstProcessor; ///< of the first record that was collected
    std::string unsentWarnings; ///< one a line

    /// Decodes another rank's message. Throws DeviceError if that rank is at another stage.
    [[nodiscard]] Record recordFrom(int sender, const BlockOutput& message, const StageMark& stage) const;
    /// For each record that is collected. It warns if they come from different processors.
    void noteProcessor(const Record& record, Progress& progress);
};

} // namespace warpfit
