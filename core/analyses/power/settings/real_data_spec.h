#pragma once

#include "core/analyses/power/settings/network_limits.h"
#include "core/analyses/power/settings/patient_spec.h"

namespace warpfit::power {

/// A job whose task is analyse. Its priors and margins take their scale from each data set, so they are read for each.
class RealDataSpec {
public:
    /// Throws InputError for whatever is wrong with the job, as far as that shows without its data.
    explicit RealDataSpec(const Settings& settings);

    [[nodiscard]] const RunSpec& run() const { return m_run; }
    [[nodiscard]] const PatientSpec& patients() const { return m_patients; }
    /// The condition for a data set. It has one look, at which only the first efficacy criterion matters. Throws
    /// InputError.
    [[nodiscard]] TrialCondition condition(int arms, bool hasCovariate, const Scales& scales) const;

    /// Reads the job's network, if it has one. Throws InputError.
    [[nodiscard]] std::optional<NamedNetwork> network() const { return NamedNetwork::of(m_settings); }
    /// Throws InputError if the network was not trained for such data, and otherwise returns any warnings.
    [[nodiscard]] std::vector<std::string> checkNetwork(const NamedNetwork& named, const TrialCondition& data,
                                                        const std::string& name) const
    {
        return named.checkRealData(m_settings, data, name);
    }

private:
    Settings m_settings;
    RunSpec m_run;
    PatientSpec m_patients;
};

} // namespace warpfit::power
