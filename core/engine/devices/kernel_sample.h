#pragma once

// Before a card's kernel is trusted, a little of the job's own work is computed both by it and by the CPU.

#include "core/engine/engine.h"

#include <optional>
#include <vector>

namespace warpfit {

/// One fit, trial or stretch of points, as one device computed it.
struct SampleItem {
    std::int64_t key = 0; ///< by which the devices' items are paired
    int status = 0;
    std::vector<double> values;
    std::vector<double> tolerances; ///< the CPU's count; values beyond the last are not compared
    /// Whether rounding cannot change it, and a wrong kernel would. A fit that barely converged is not.
    bool isTelling = false;
};

struct KernelSample {
    std::string kernel;     ///< its name for people, under which a pass is remembered
    std::int64_t parts = 1; ///< which are taken in turn, until they have enough telling items
    /// The stage's items that the first part amounts to; 0 if its time says nothing of the stage's.
    std::int64_t timedItems = 0;
    /// The share of telling items that may differ on a sound card, beside two.
    double strayShare = 1.0 / 16;
    /// The telling items to compare, if the first few parts have them.
    int wantedEvidence = 8;
    /// It must leave the stage as it is.
    std::function<std::vector<SampleItem>(Slot& slot, std::int64_t part)> compute;
};

/// What two devices' items come to.
class SampleComparison {
public:
    void add(const std::vector<SampleItem>& onCpu, const std::vector<SampleItem>& onCard);

    /// The items that were telling on both.
    [[nodiscard]] int evidence() const { return m_evidence; }
    /// How the card disagrees with the CPU, if by more than rounding can explain.
    [[nodiscard]] std::optional<std::string> disagreement(const KernelSample& sample) const;

private:
    int m_items = 0;
    int m_unpaired = 0; ///< that only one device found
    int m_telling = 0;
    int m_strays = 0; ///< among the telling
    int m_evidence = 0;
};

} // namespace warpfit
