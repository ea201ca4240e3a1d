#include "core/curves/settings/curve_spec.h"

#include "core/job/settings/read_settings.h"

namespace warpfit::curves {

CurveSpec curveSpecOf(const Settings& settings)
{
    CurveSpec spec{settings.inputs("input"), readOptionsOf(settings), curveChoiceOf(settings),
                   conditionSpecOf(settings), settings.placeOf(settings.has("where") ? "where" : "input")};
    for (const ConditionRule& rule : spec.conditions.rules) {
        if (rule.source == ConditionRule::Source::Mean)
            spec.choice.notCurves.push_back({rule.key(), rule.argument});
    }
    return spec;
}

} // namespace warpfit::curves
