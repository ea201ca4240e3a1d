#pragma once

#include "core/analyses/power/output/report_tables.h"
#include "core/io/charts/chart.h"

#include <functional>

namespace warpfit::power {

/// One way to look at a result.
struct View {
    /// Which options the report shows. A chart of one condition shows the last, which is seldom the null.
    enum class InReport : std::uint8_t { FirstOption, LastOption, EachOption, Nothing };

    std::string name;
    std::string note;
    std::vector<std::string> options; ///< such as the keys to plot against, or the conditions; at least one
    std::function<std::variant<Chart, Sheet>(std::size_t option)> make;
    InReport inReport = InReport::FirstOption;
};

/// The views that have something to show. The result must outlive them. Throws InputError if its job is damaged.
[[nodiscard]] std::vector<View> viewsOf(const Result& result);

} // namespace warpfit::power
