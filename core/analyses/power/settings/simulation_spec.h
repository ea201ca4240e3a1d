#pragma once

#include "core/analyses/power/settings/network_limits.h"
#include "core/analyses/power/settings/patient_spec.h"

namespace warpfit::power {

/// A job whose task is simulate, calibrate or search.
struct SimulationSpec {
    Study study;                      ///< with ordinary values in the place of any pilot estimates
    std::optional<PatientSpec> pilot; ///< if a true value is `pilot`
    SettingPlace pilotSets;           ///< what is to blame if those patients are not one data set
    bool ignoresInput = false;

    [[nodiscard]] Study withPilot(std::optional<Pilot> estimates) const
    {
        return Study(study.settings(), std::move(estimates));
    }
    /// Reads the job's network, if it has one. Throws InputError.
    [[nodiscard]] std::optional<NamedNetwork> network() const { return NamedNetwork::of(study.settings()); }
};

/// Throws InputError for whatever is wrong in any condition, as far as that shows without the pilot data.
[[nodiscard]] SimulationSpec simulationSpecOf(const Settings& settings);

/// The job with only its first `trials` trials, by the `auto` engine, and with nothing but its decisions.
[[nodiscard]] Settings previewSettings(const Settings& settings, std::int64_t trials);

/// The value that a slider for `key` would move: null unless the job has one value there, and uses it.
[[nodiscard]] Node adjustableValue(const Settings& settings, const std::string& key);

} // namespace warpfit::power
