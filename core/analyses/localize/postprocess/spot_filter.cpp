#include "core/analyses/localize/postprocess/spot_filter.h"

#include "core/base/text.h"
#include "core/io/data/row_filter.h"

#include <cmath>

namespace warpfit::localize {

SpotFilter filterOf(const PostprocessSpec& spec)
{
    SpotFilter filter;
    for (const auto& [column, limits] : spec.filter)
        filter[column] = limits.value;
    return filter;
}

void checkFilter(const PostprocessSpec& spec, PsfModel model)
{
    const bool fitsWidths = model == PsfModel::Sigma || model == PsfModel::SigmaXy;
    for (const auto& [column, limits] : spec.filter) {
        const bool isWidthError = column.starts_with("sigma_") && column.ends_with("_se_nm");
        if ((column.starts_with("z_") && !hasDepth(model)) || (isWidthError && !fitsWidths))
            limits.fail(concat("would leave no rows: the ", nameOf(model), " model leaves that column empty."));
        if (column == "frames" && !spec.maxGap)
            limits.fail("counts the spots of a blink, so it needs a link section.");
    }
}

Integers passingRows(const Table& spots, const SpotFilter& filter, bool onlyOk)
{
    RowFilter all{filter};
    if (onlyOk)
        all.texts["status"] = "ok";
    return all.passing(TableRows(spots));
}

} // namespace warpfit::localize
