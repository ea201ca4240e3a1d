#include "core/analyses/power/settings/patient_spec.h"

#include "core/base/text.h"
#include "core/job/settings/read_settings.h"

namespace warpfit::power {

PatientSpec patientSpecOf(const Settings& settings)
{
    for (const char* key : {"input", "columns.arm", "columns.control", "columns.outcome"}) {
        if (!settings.has(key))
            settings.fail(key, concat("is missing. ", settings.schema().find(key)->help));
    }
    const auto column = [&settings](const char* key) { return curves::ColumnChoice{key, settings.value(key)}; };
    const auto optionalColumn = [&](const char* key) {
        return settings.has(key) ? std::optional(column(key)) : std::nullopt;
    };
    PatientSpec spec{.input = settings.inputs("input"),
                     .reading = readOptionsOf(settings),
                     .kind = settings.choice<OutcomeKind>("model"),
                     .arm = column("columns.arm"),
                     .outcome = column("columns.outcome"),
                     .covariate = optionalColumn("columns.covariate"),
                     .event = optionalColumn("columns.event"),
                     .by = optionalColumn("columns.by"),
                     .control = settings.located("columns.control", settings.text("columns.control")),
                     .success = settings.located("columns.success", settings.text("columns.success"))};
    spec.reading.keyColumn = settings.optionalNumber("columns.arm") ? "" : settings.text("columns.arm");
    spec.reading.labelColumns = {spec.arm.wanted()};
    if (spec.by)
        spec.reading.labelColumns.push_back(spec.by->wanted());
    static_cast<void>(spec.input.resolve());
    return spec;
}

} // namespace warpfit::power
