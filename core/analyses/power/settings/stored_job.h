#pragma once

// The job of a result that is read again: to be shown, or to have its stored trials decided by other rules.

#include "core/analyses/power/settings/study.h"
#include "core/io/results/result.h"

namespace warpfit::power {

/// The task that made the result.
[[nodiscard]] TaskKind taskOf(const Result& result);

/// The `jobFormat` of its job.
[[nodiscard]] int jobFormatOf(const Result& result);

/// The job of a result. That of a rescored one is given as the simulation that it equals. Throws InputError.
[[nodiscard]] Settings settingsOf(const Result& result, const std::string& source = "result.h5");

/// A result's conditions, with its pilot estimates.
[[nodiscard]] Study studyOf(const Result& result);

/// One of a result's conditions, at the size that the result has, and if it `isCalibrated`, with its thresholds.
[[nodiscard]] TrialCondition conditionIn(const Result& result, const Study& study, std::size_t index,
                                         bool isCalibrated = true);

/// A result's study under another decision.
struct RescoredStudy {
    Study study;
    std::string job;
    SettingPlace decision;
    bool keepsEfficacy; ///< and so any calibration of it
    std::vector<std::string> warnings;
};

/// The keys of the stored decision that `decision` leaves out are kept. Throws InputError.
[[nodiscard]] RescoredStudy rescoredStudyOf(const Result& stored, const Node& decision, const std::string& source);

/// A job whose task is rescore.
class RescoreSpec {
public:
    /// Throws InputError.
    explicit RescoreSpec(const Settings& settings);

    [[nodiscard]] const InputList& input() const { return m_input; }
    [[nodiscard]] const Node& decision() const { return m_decision; }
    /// Warnings for this job's keys that differ from the stored job's, since the stored values are the ones used.
    [[nodiscard]] std::vector<std::string> ignoredKeys(const Result& stored, const std::string& path) const;
    /// The job of a RescoredStudy as a rescore of the file at `path`, so that the result describes its own design.
    [[nodiscard]] std::string asRescore(const std::string& job, const std::string& path) const;

private:
    Settings m_settings;
    InputList m_input;
    Node m_decision;
};

} // namespace warpfit::power
