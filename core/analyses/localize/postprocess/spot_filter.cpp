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
        if ((column.starts_with("z_") && model != PsfModel::Astigmatic) || (isWidthError && !fitsWidths))
            limits.fail(concat("would leave no rows: the ", nameOf(model), " model leaves that column empty."));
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
