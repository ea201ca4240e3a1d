#include "core/analyses/transform/settings/transform_spec.h"

#include "core/analyses/transform/output/transform_result.h"
#include "core/job/settings/common_settings.h"

namespace warpfit::transform {

TransformSpec transformSpecOf(const Settings& settings)
{
    settings.checkPresence();
    TransformSpec spec{curves::curveSpecOf(settings)};
    if (spec.curves.choice.variables() > 1)
        settings.fail("x", "is a list, but steps take one x.");
    if (settings.root().entry("propagate"))
        spec.draws = std::llround(settings.optionalNumber("propagate.draws").value_or(1000));
    if (spec.draws > 0 && !spec.curves.choice.hasSigma())
        settings.fail("propagate", "needs sigma, the known standard deviation of y.");
    spec.steps = dsp::stepsOf(settings);
    curves::ColumnNames taken(ownColumnNames(spec.steps, true));
    for (const curves::ConditionRule& condition : spec.curves.conditions.rules)
        taken.claim(settings.placeOf(condition.key()), condition.name);
    // Larger chunks gain nothing, and would take memory.
    const double chunk = std::min(settings.optionalNumber("chunk_points").value_or(spec.chunking.points), 262'144.0);
    spec.chunking = {static_cast<std::int64_t>(chunk), seedOf(settings)};
    return spec;
}

} // namespace warpfit::transform
