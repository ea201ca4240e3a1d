#pragma once

// Before a card's kernel is trusted, a little of the job's own work is computed both by it and by the CPU.

#include "core/engine/engine.h"

#include <optional>
#include <vector>

namespace warpfit {

/// One fit, trial or stretch of points, as one device computed it.
struct SampleItem {
    std::int64_t key = 0; ///< pairs this item with the other device's
    int status = 0;
    std::vector<double> values;
    std::vector<double> tolerances; ///< only the CPU's are used; values with no tolerance are not compared
    /// Whether the item is a useful test: rounding cannot change it, but a wrong kernel would. A fit that barely
    /// converged is not.
    bool isTelling = false;
};

struct KernelSample {
    std::string kernel;     ///< a readable name, under which a successful check is recorded
    std::int64_t parts = 1; ///< parts are computed in turn until there are enough telling items
    /// How many of the stage's items the first part amounts to; 0 if its time does not predict the stage's.
    std::int64_t timedItems = 0;
    /// The fraction of telling items that may differ on a working card. Two more are always allowed.
    double strayShare = 1.0 / 16;
    /// The number of telling items to compare, if the first few parts have that many.
    int wantedEvidence = 8;
    /// Computes one part of the sample on a slot. It must not change the stage.
    std::function<std::vector<SampleItem>(Slot& slot, std::int64_t part)> compute;
};

/// Compares the items that the CPU and a card computed.
class SampleComparison {
public:
    void add(const std::vector<SampleItem>& onCpu, const std::vector<SampleItem>& onCard);

    /// The number of items that were telling on both devices.
    [[nodiscard]] int evidence() const { return m_evidence; }
    /// How the card disagrees with the CPU, if by more than rounding can explain.
    [[nodiscard]] std::optional<std::string> disagreement(const KernelSample& sample) const;

private:
    int m_items = 0;
    int m_unpaired = 0; ///< items that only one device found
    int m_telling = 0;
    int m_strays = 0; ///< telling items on which the devices disagree
    int m_evidence = 0;
};

} // namespace warpfit
