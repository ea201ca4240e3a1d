#include "core/curves/settings/curve_spec.h"

#include "core/job/settings/read_settings.h"

namespace warpfit::curves {

tables::ReadOptions readOptionsFor(const CurveChoice& choice, const Settings& settings)
{
    tables::ReadOptions options = readOptionsOf(settings);
    for (const ColumnChoice& column : choice.groupBy)
        options.labelColumns.push_back(column.wanted());
    if (!choice.x.empty() && !choice.paired)
        options.xColumn = choice.x.front().wanted();
    for (const ColumnChoice& table : choice.tables) {
        if (table.number() == 0)
            options.tableNames.push_back(table.node.text);
    }
    return options;
}

CurveSpec curveSpecOf(const Settings& settings)
{
    CurveSpec spec{settings.inputs("input"),
                   {},
                   curveChoiceOf(settings),
                   conditionSpecOf(settings),
                   settings.placeOf(settings.has("where") ? "where" : "input")};
    spec.reading = readOptionsFor(spec.choice, settings);
    for (const ConditionRule& rule : spec.conditions.rules) {
        if (rule.source == ConditionRule::Source::Mean)
            spec.choice.notCurves.push_back({rule.key(), rule.argument});
    }
    return spec;
}

} // namespace warpfit::curves
