#pragma once

// Real trials, from tables with a row for each patient.

#include "core/analyses/power/settings/patient_spec.h"
#include "core/io/results/result.h"

#include <map>
#include <stop_token>

namespace warpfit::power {

struct Patient {
    int arm = 0;          ///< 0 for the control
    double outcome = 0;   ///< on the model's scale: a value, a logit, 0 or 1, or a time
    double covariate = 0; ///< the first
    bool hasEvent = false;
};

struct DataSet {
    std::string name;
    std::vector<std::string> arms; ///< the control's label, and the others' in the order in which they appear
    std::vector<Patient> patients;
    bool hasCovariate = false;
    std::vector<Numbers> covariates;    ///< by column and patient, with indicators in the place of text
    bool hasControl = true;             ///< if not, all patients are in arm 1
    std::map<std::string, int> awaited; ///< by arm, the patients whose outcome is missing
    int unusable = 0;                   ///< those who have an outcome, but lack a covariate
};

struct PatientData {
    std::vector<DataSet> sets;
    std::vector<InputRecord> files;
    std::vector<std::string> warnings;
};

/// Throws InputError or Cancelled.
[[nodiscard]] PatientData readPatients(const PatientSpec& spec, const std::stop_token& stop);

} // namespace warpfit::power
