#pragma once

#include "core/curves/raw_curve.h"
#include "core/curves/settings/curve_choice.h"

#include <memory>

namespace warpfit::curves {

/// A job's `conditions` and `where`, and their values for the curves that have been admitted.
class Conditions {
public:
    /// Throws InputError.
    explicit Conditions(const Settings& settings);
    ~Conditions();

    [[nodiscard]] std::vector<std::string> names() const;
    /// The columns whose means are taken.
    [[nodiscard]] std::vector<ColumnChoice> columnsUsed() const;

    /// Whether `where` keeps the curve. If so, its values are noted.
    [[nodiscard]] bool admit(const RawCurve& curve, const std::string& fileName);

    /// A row for each curve that was admitted. Throws an InputError if a list has the wrong length.
    [[nodiscard]] std::vector<Column> finish(const Column& curveNames, std::vector<std::string>& warnings) const;

private:
    struct Rule;
    struct Filter;

    void addRules(const Entry& entry);

    std::vector<Rule> m_rules;
    std::vector<Filter> m_filters;
    std::size_t m_seen = 0;
};

} // namespace warpfit::curves
