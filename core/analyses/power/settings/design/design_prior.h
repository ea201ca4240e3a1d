#pragma once

#include "core/analyses/power/kernel/design.h"
#include "core/job/settings/schema.h"

namespace warpfit::power {

/// A true value as a job gives it: a number, or a distribution to draw it from.
struct DesignPrior {
    Distribution distribution = Distribution::Fixed;
    std::array<double, 3> arguments{};

    /// Throws InputError unless all but a millionth of it is in `range`.
    [[nodiscard]] static DesignPrior read(const Node& node, const std::string& key, const Range& range);

    [[nodiscard]] double quantile(double probability) const;
    /// The form that the kernels take. Where there is no link, its values are in multiples of `unit`.
    [[nodiscard]] Quantity quantity(Link link, double unit) const;
};

/// Converts `value` to the linear predictor's scale.
[[nodiscard]] double linked(Link link, double value);

/// The distributions that a true value may have, such as "normal(mean, sd)".
[[nodiscard]] std::vector<std::string> designPriorForms();

} // namespace warpfit::power
