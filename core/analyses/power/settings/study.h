#pragma once

#include "core/analyses/power/input/pilot.h"
#include "core/analyses/power/settings/design/decision_settings.h"
#include "core/analyses/power/settings/scenario_grid.h"

namespace warpfit::power {

/// The conditions that a job simulates.
class Study {
public:
    /// Without `pilot`, ordinary values stand in for its estimates. Throws InputError.
    explicit Study(const Settings& settings, std::optional<Pilot> pilot = {});

    [[nodiscard]] const Settings& settings() const { return m_settings; }
    [[nodiscard]] const Variations& variations() const { return m_variations; }
    [[nodiscard]] const std::optional<Pilot>& pilot() const { return m_pilot; }
    [[nodiscard]] std::size_t size() const { return m_variations.count(); }
    [[nodiscard]] bool isSearch() const { return m_settings.text("task") == "search"; }

    /// With `patients` for its size, unless that is 0; in a search the default is the largest. Throws InputError.
    [[nodiscard]] TrialCondition condition(std::size_t index, std::int64_t patients = 0) const;
    [[nodiscard]] std::vector<TrialCondition> conditions() const;

    /// Text that is the same for the conditions that differ only in their true effects.
    [[nodiscard]] std::string nullKey(std::size_t index) const;

private:
    Settings m_settings;
    Variations m_variations;
    std::optional<Pilot> m_pilot;
    mutable DecisionReader m_decisions;
};

/// Whether a true value in any condition is `pilot`.
[[nodiscard]] bool needsPilot(const Settings& settings);

} // namespace warpfit::power
