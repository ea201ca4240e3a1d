#pragma once

#include "core/curves/raw_curve.h"
#include "core/curves/settings/condition_spec.h"

#include <memory>

namespace warpfit::curves {

/// The values of a job's conditions, for the curves that `where` admits.
class Conditions {
public:
    explicit Conditions(const ConditionSpec& spec);
    ~Conditions();

    /// Whether `where` keeps the curve. If so, its values are noted.
    [[nodiscard]] bool admit(const RawCurve& curve, const std::string& fileName);

    /// A row for each curve that was admitted. Throws an InputError if a list has the wrong length.
    [[nodiscard]] std::vector<Column> finish(const Column& curveNames, std::vector<std::string>& warnings) const;

private:
    struct Rule;

    std::vector<Rule> m_rules;
    std::vector<ConditionFilter> m_filters;
    std::size_t m_seen = 0;
};

} // namespace warpfit::curves
