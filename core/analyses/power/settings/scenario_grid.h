#pragma once

// A job's `scenarios` and `grid`.

#include "core/job/settings/settings.h"

namespace warpfit::power {

/// Whether a grid or a scenario may hold this dotted key.
[[nodiscard]] bool canVary(const std::string& key);

using Changes = std::vector<std::pair<std::string, Node>>;

/// The conditions of a job, as changes to it. Scenarios vary slowest, and the grid's last key fastest.
class Variations {
public:
    /// Throws InputError.
    explicit Variations(const Settings& settings);

    [[nodiscard]] std::size_t count() const { return m_count; }
    /// The dotted keys that vary.
    [[nodiscard]] const std::vector<std::string>& keys() const { return m_keys; }
    [[nodiscard]] Changes changesOf(std::size_t condition) const;
    /// The job with those changes, and then `more`. Throws InputError.
    [[nodiscard]] Settings settingsOf(std::size_t condition, const Changes& more = {}) const;
    /// A key's value in a condition, or null.
    [[nodiscard]] Node valueOf(const std::string& key, std::size_t condition) const;
    /// The distinct values that a key takes; none if it does not vary.
    [[nodiscard]] std::vector<Node> valuesOf(const std::string& key) const;
    /// The same error, saying which condition has it.
    [[nodiscard]] InputError blamed(const InputError& error, std::size_t condition) const;

private:
    void readScenarios(const Node& scenarios);
    [[nodiscard]] Node baseValue(const std::string& key) const;

    Settings m_base;
    std::vector<Changes> m_scenarios;
    std::vector<Entry> m_axes;
    std::vector<std::string> m_keys;
    std::size_t m_count = 1;
};

/// Call this after a key or a section has been overridden in `job`. The new value, or list of values, replaces the
/// key's axis in the grid, and any values that the scenarios give the key.
void overrideVariations(Node& job, const std::string& key);

} // namespace warpfit::power
