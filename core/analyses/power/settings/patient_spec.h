#pragma once

#include "core/analyses/power/settings/run_spec.h"
#include "core/curves/settings/curve_choice.h"
#include "core/tables/read_options.h"

namespace warpfit::power {

/// Where a job's real patients are, and what their columns mean.
struct PatientSpec {
    InputList input;
    tables::ReadOptions reading;
    OutcomeKind kind = OutcomeKind::Continuous;
    std::optional<curves::ColumnChoice> arm; ///< none for a single arm
    curves::ColumnChoice outcome;
    std::vector<curves::ColumnChoice> covariates;
    std::optional<curves::ColumnChoice> event;
    std::optional<curves::ColumnChoice> by;
    Located<std::string> control; ///< the label of that arm
    Located<std::string> success; ///< the label of a binary outcome's event
};

/// Throws InputError unless the job names an input and the columns that it needs.
[[nodiscard]] PatientSpec patientSpecOf(const Settings& settings);

/// The same for pilot data, which have arms and at most one covariate.
[[nodiscard]] PatientSpec pilotSpecOf(const Settings& settings);

/// Whether real data have a column of arms, and so a control.
[[nodiscard]] bool namesArms(const Settings& settings);

} // namespace warpfit::power
