#include "core/analyses/power/settings/patient_spec.h"

#include "core/base/text.h"
#include "core/job/settings/read_settings.h"

namespace warpfit::power {
namespace {

/// A label as a column's text has it, where 1.0 is 1.
Located<std::string> labelOf(const Settings& settings, const std::string& key)
{
    const auto number = settings.optionalNumber(key);
    return settings.located(key, number ? exactNumber(*number) : settings.text(key));
}

} // namespace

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
                     .control = labelOf(settings, "columns.control"),
                     .success = labelOf(settings, "columns.success")};
    spec.reading.keyColumn = settings.optionalNumber("columns.arm") ? "" : settings.text("columns.arm");
    static_cast<void>(spec.input.resolve());
    return spec;
}

} // namespace warpfit::power
