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
    /// The plan, with all its looks, for a data set. `arms` is 1 without a control. Throws InputError.
    [[nodiscard]] TrialCondition plan(int arms, bool hasCovariate, const Scales& scales) const;
    /// The prior of a covariate's coefficient, in the same units. Throws InputError.
    [[nodiscard]] Prior covariatePrior(const Scales& scales) const
    {
        return modelOf(m_settings, m_patients.arm ? 2 : 1, true, scales).covariate;
    }

    /// The look, from 0, whose thresholds give the verdict; none if there are several and the job does not say.
    [[nodiscard]] std::optional<int> look() const { return m_look; }
    [[nodiscard]] bool hasSize() const { return m_settings.has("design.n_total"); }
    /// Whether the job gives enough of the design for a predictive probability.
    [[nodiscard]] bool predicts() const { return m_predicts; }
    [[nodiscard]] SettingPlace placeOf(const std::string& key) const { return m_settings.placeOf(key); }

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
    Settings m_plan; ///< with stand-ins for what an analysis need not be told of the design
    std::optional<int> m_look;
    bool m_predicts;
};

} // namespace warpfit::power
