#pragma once

// A job's `decision`.

#include "core/analyses/power/settings/design/condition.h"
#include "core/job/settings/settings.h"

#include <map>

namespace warpfit::power {

/// Remembers the boundaries that it has worked out, since a grid repeats them.
class DecisionReader {
public:
    /// Sets the condition's rules from the job. Its looks, model and truth must be set already. Throws InputError.
    void read(const Settings& settings, TrialCondition& condition);

private:
    void addCriterion(const Settings& criterion, const std::string& rule, TrialCondition& condition);
    [[nodiscard]] Numbers tailThresholdsOf(const Node& probability, const std::string& key,
                                           const TrialCondition& condition);

    std::map<std::pair<std::string, Numbers>, Numbers> m_boundaries;
};

/// The direction of the job's one criterion of `rule`.
[[nodiscard]] bool higherIsBetter(const Settings& criterion, const std::string& rule);

/// That criterion's margin. Throws InputError if it has two.
[[nodiscard]] Criterion criterionOf(const Settings& criterion, const std::string& rule);

/// The job once for each criterion of `decision.efficacy` or `decision.futility`, with that alone in its place.
[[nodiscard]] std::vector<Settings> criteriaOf(const Settings& settings, const std::string& rule);

/// Renumbers the condition's margins as they are in `margins`, which holds them all.
void useMargins(TrialCondition& condition, const std::vector<JobMargin>& margins);

} // namespace warpfit::power
