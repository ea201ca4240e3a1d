#pragma once

// A job's `truth`.

#include "core/analyses/power/input/pilot.h"
#include "core/analyses/power/settings/design/condition.h"
#include "core/analyses/power/settings/design/design_prior.h"
#include "core/job/settings/settings.h"

namespace warpfit::power {

/// One way to give the control's level or the effect.
struct TruthForm {
    const char* key;
    const char* words;
    Link link;
    bool isTreatedLevel = false; ///< and not a difference from the control
};

inline constexpr std::array interceptForms{
    TruthForm{"truth.intercept", "intercept", Link::Identity},
    TruthForm{"truth.control_rate", "control rate", Link::Logit},
    TruthForm{"truth.control_median", "control median", Link::MedianToLogHazard}};
inline constexpr std::array effectForms{
    TruthForm{"truth.effect", "effect", Link::Identity},
    TruthForm{"truth.odds_ratio", "odds ratio", Link::Log},
    TruthForm{"truth.hazard_ratio", "hazard ratio", Link::Log},
    TruthForm{"truth.treated_rate", "treated rate", Link::Logit, true},
    TruthForm{"truth.rate", "rate", Link::Logit, true},
    TruthForm{"truth.treated_median", "treated median", Link::MedianToLogHazard, true}};

/// The form that the job uses, or else the first. Throws InputError if it uses two.
[[nodiscard]] const TruthForm& formIn(const Settings& settings, std::span<const TruthForm> forms);

/// Whether a value in `truth`, or among a grid's or a scenario's values, is `pilot`.
[[nodiscard]] bool usesPilot(const Node& value);

/// Gives the condition its truth, its unit and its model. Without `pilot`, ordinary values stand in for its estimates.
/// Throws InputError.
void readTruth(const Settings& settings, int arms, const Pilot* pilot, TrialCondition& condition);

} // namespace warpfit::power
