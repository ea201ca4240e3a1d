#include "core/analyses/localize/postprocess/spot_filter.h"

#include "core/base/text.h"
#include "core/io/data/row_filter.h"

#include <cmath>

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
    RowFilter all{filter};
    if (onlyOk)
        all.texts["status"] = "ok";
    return all.passing(TableRows(spots));
}

} // namespace warpfit::localize
