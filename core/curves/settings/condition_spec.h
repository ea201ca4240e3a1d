#pragma once

// A job's `conditions` and `where`.

#include "core/curves/settings/curve_choice.h"

namespace re2 {
class RE2;
} // namespace re2

namespace warpfit::curves {

/// Where a curve's value of one condition comes from.
struct ConditionRule {
    enum class Source : std::uint8_t { Table, File, Metadata, Mean, Values };

    std::string name;
    Source source = Source::Values;
    Node argument;
    std::string unit;
    std::shared_ptr<const re2::RE2> pattern; ///< for the name of a table or a file
    int group = 0;                           ///< of the pattern, which holds the value

    [[nodiscard]] std::string key() const { return "conditions." + name; }
};

/// A test that a curve must pass.
struct ConditionFilter {
    std::size_t subject = 0; ///< a rule; after those, the curve's name and its file's
    std::vector<Node> any;   ///< numbers, or names with * and ?
    std::optional<std::array<double, 2>> range;
};

struct ConditionSpec {
    std::vector<ConditionRule> rules;
    std::vector<ConditionFilter> filters;

    [[nodiscard]] std::vector<std::string> names() const;
};

/// Throws InputError.
[[nodiscard]] ConditionSpec conditionSpecOf(const Settings& settings);

} // namespace warpfit::curves
