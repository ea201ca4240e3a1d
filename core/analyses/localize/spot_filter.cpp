#include "core/analyses/localize/spot_filter.h"

#include "core/analyses/localize/spot_table.h"
#include "core/base/text.h"

#include <cmath>
#include <numeric>

namespace warpfit::localize {

SpotFilter filterOf(const Settings& settings)
{
    const std::string model = settings.text("psf.model");
    SpotFilter filter;
    for (const Entry& entry : entriesOf(settings.root().find("filter"))) {
        const std::string key = "filter." + entry.key;
        const std::array<double, 2> limits = settings.interval(key, {-HUGE_VAL, HUGE_VAL});
        if (std::isinf(limits[0]) && std::isinf(limits[1]))
            continue;
        const bool isWidthError = entry.key.starts_with("sigma_") && entry.key.ends_with("_se_nm");
        if ((entry.key.starts_with("z_") && model != "astigmatic") || (isWidthError && !model.starts_with("sigma")))
            settings.fail(key, concat("would leave no rows: the ", model, " model leaves that column empty."));
        filter[entry.key] = limits;
    }
    return filter;
}

Integers passingRows(const Table& spots, const SpotFilter& filter, bool onlyOk)
{
    Integers rows = onlyOk ? okRows(spots) : Integers(spots.rowCount());
    if (!onlyOk)
        std::iota(rows.begin(), rows.end(), 0);
    for (const auto& [name, limits] : filter) {
        std::erase_if(rows, [&column = spots.column(name), limits = limits](std::int64_t row) {
            const double value = column.number(row);
            return std::isnan(value) || value < limits[0] || value > limits[1];
        });
    }
    return rows;
}

} // namespace warpfit::localize
