#pragma once

// A job's `decision`.

#include "core/analyses/power/settings/design/condition.h"
#include "core/job/settings/settings.h"

#include <map>

namespace warpfit::power {

/// Remembers the boundaries that it has worked out, since a grid repeats them.
class DecisionReader {
public:
    /// Sets the condition's rules from the job. Its looks and its unit must be set already. Throws InputError.
    void read(const Settings& settings, TrialCondition& condition);

private:
    [[nodiscard]] Numbers tailThresholdsOf(const Node& probability, const std::string& key,
                                           const std::vector<Look>& looks);

    std::map<std::pair<std::string, Numbers>, Numbers> m_boundaries;
};

[[nodiscard]] bool higherIsBetter(const Settings& settings);

/// The job once for each criterion of `decision.efficacy` or `decision.futility`, with that alone in its place.
[[nodiscard]] std::vector<Settings> criteriaOf(const Settings& settings, const std::string& rule);

/// Renumbers the condition's margins as they are in `margins`, which holds them all.
void useMargins(TrialCondition& condition, const Numbers& margins);

} // namespace warpfit::power
