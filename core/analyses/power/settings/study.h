#pragma once

#include "core/analyses/power/input/pilot.h"
#include "core/analyses/power/settings/design/decision_settings.h"
#include "core/analyses/power/settings/design/truth_settings.h"
#include "core/analyses/power/settings/released_job.h"
#include "core/analyses/power/settings/run_spec.h"
#include "core/analyses/power/settings/scenario_grid.h"

namespace warpfit::power {

/// The sizes that a search may try.
struct SearchSpec {
    std::int64_t low = 0;
    std::int64_t high = 0;
    std::int64_t step = 1;
    bool isOfEvents = false; ///< at the last look; or else of patients
};

/// Throws InputError.
[[nodiscard]] SearchSpec searchSpecOf(const Settings& settings);

/// What takes the place of a job's own size. Neither does where it is 0.
struct TrialSize {
    std::int64_t patients = 0;
    std::int64_t events = 0;
};

/// A true effect that is drawn for each trial.
struct DrawnEffect {
    DesignPrior prior;
    TruthForm form;
};

/// The conditions that a job simulates.
class Study {
public:
    /// Without `pilot`, ordinary values stand in for its estimates. Throws InputError.
    explicit Study(const Settings& settings, std::optional<Pilot> pilot = {}, int format = jobFormat);

    /// The raw settings, which only the code in this folder should read.
    [[nodiscard]] const Settings& settings() const { return m_settings; }
    [[nodiscard]] const RunSpec& run() const { return m_run; }
    [[nodiscard]] const Variations& variations() const { return m_variations; }
    [[nodiscard]] const std::optional<Pilot>& pilot() const { return m_pilot; }
    [[nodiscard]] std::size_t size() const { return m_variations.count(); }
    [[nodiscard]] bool isSearch() const { return m_run.task == TaskKind::Search; }
    /// The range of sizes, if the task is a search.
    [[nodiscard]] const SearchSpec& search() const { return m_search; }
    /// The power that a search looks for, and that charts mark.
    [[nodiscard]] double targetPower() const { return m_targetPower; }
    /// The type I error that the efficacy threshold is calibrated to, by either task that does so.
    [[nodiscard]] std::optional<double> calibratedAlpha() const { return m_calibratedAlpha; }

    /// In a search the default is the largest size. Throws InputError.
    [[nodiscard]] TrialCondition condition(std::size_t index, TrialSize size = {}) const;
    /// The condition at one of a search's sizes.
    [[nodiscard]] TrialCondition candidate(std::size_t index, std::int64_t size) const
    {
        return condition(index, m_search.isOfEvents ? TrialSize{.events = size} : TrialSize{size});
    }
    [[nodiscard]] std::vector<TrialCondition> conditions() const;
    /// The design prior of a condition's first effect, which must have one.
    [[nodiscard]] DrawnEffect drawnEffect(std::size_t index) const;

    /// Text that is the same for the conditions that differ only in their true effects.
    [[nodiscard]] std::string nullKey(std::size_t index) const;

private:
    Settings m_settings;
    RunSpec m_run;
    SearchSpec m_search;
    double m_targetPower;
    std::optional<double> m_calibratedAlpha;
    Variations m_variations;
    std::optional<Pilot> m_pilot;
    int m_format;
    mutable DecisionReader m_decisions;
};

/// Whether a true value in any condition is `pilot`.
[[nodiscard]] bool needsPilot(const Settings& settings);

} // namespace warpfit::power
