#pragma once

#include "core/analyses/power/settings/scenario_grid.h"

#include <algorithm>

namespace warpfit::power {

/// Gives a job's values as text for sentences. For a key that varies it lists all the values.
class JobValues {
public:
    explicit JobValues(const Settings& job);
    /// The same for one of its criteria.
    [[nodiscard]] JobValues of(const Settings& criterion) const;

    Settings settings;

    [[nodiscard]] std::size_t conditions() const { return m_variations.count(); }
    [[nodiscard]] bool varies(const std::string& key) const { return std::ranges::count(m_variations.keys(), key) > 0; }
    [[nodiscard]] bool has(const std::string& key) const { return settings.has(key) || varies(key); }
    [[nodiscard]] std::vector<Node> all(const std::string& key) const;
    /// The settings of the first condition.
    [[nodiscard]] Settings first() const { return m_variations.settingsOf(0); }

    /// The items of a list are joined by `separator`.
    [[nodiscard]] std::string operator()(const std::string& key, const std::string& separator = ", ") const;
    /// "`before`value`after`", or nothing if the job does not give the key.
    [[nodiscard]] std::string ifGiven(const std::string& before, const std::string& key,
                                      const std::string& after) const;
    /// The unit of time after a space, if the job names it.
    [[nodiscard]] std::string timeUnit() const { return ifGiven(" ", "labels.time_unit", ""); }

private:
    Variations m_variations;
};

} // namespace warpfit::power
