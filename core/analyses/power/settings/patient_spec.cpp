#include "core/analyses/power/settings/patient_spec.h"

#include "core/base/text.h"
#include "core/job/settings/read_settings.h"

namespace warpfit::power {

namespace {

constexpr std::size_t maxCovariates = 30;

void requireKeys(const Settings& settings, std::initializer_list<const char*> keys)
{
    for (const char* key : keys) {
        if (!settings.has(key))
            settings.fail(key, concat("is missing. ", settings.schema().find(key)->help));
    }
}

std::vector<curves::ColumnChoice> covariatesOf(const Settings& settings)
{
    const std::string key = "columns.covariate";
    if (!settings.has(key))
        return {};
    const Node given = settings.value(key);
    const std::vector<Node> names = given.isList() ? given.items : std::vector{given};
    if (names.size() > maxCovariates || !std::ranges::all_of(names, &Node::isScalar))
        refuse(given, key, concat("a column, or a list of up to ", maxCovariates));
    std::vector<curves::ColumnChoice> columns(names.size());
    std::ranges::transform(names, columns.begin(), [&key](const Node& name) {
        return curves::ColumnChoice{key, name};
    });
    return columns;
}

PatientSpec columnsOf(const Settings& settings)
{
    const auto column = [&settings](const char* key) { return curves::ColumnChoice{key, settings.value(key)}; };
    const auto optionalColumn = [&](const char* key) {
        return settings.has(key) ? std::optional(column(key)) : std::nullopt;
    };
    PatientSpec spec{.input = settings.inputs("input"),
                     .reading = readOptionsOf(settings),
                     .kind = settings.choice<OutcomeKind>("model"),
                     .arm = optionalColumn("columns.arm"),
                     .outcome = column("columns.outcome"),
                     .covariates = covariatesOf(settings),
                     .event = optionalColumn("columns.event"),
                     .by = optionalColumn("columns.by"),
                     .control = settings.located("columns.control",
                                                 settings.has("columns.arm") ? settings.text("columns.control") : ""),
                     .success = settings.located("columns.success", settings.text("columns.success"))};
    const char* const key = spec.arm ? "columns.arm" : "columns.outcome";
    spec.reading.keyColumn = settings.optionalNumber(key) ? "" : settings.text(key);
    for (const std::optional<curves::ColumnChoice>& labels : {spec.arm, spec.by}) {
        if (labels)
            spec.reading.labelColumns.push_back(labels->wanted());
    }
    static_cast<void>(spec.input.resolve());
    return spec;
}

} // namespace

PatientSpec patientSpecOf(const Settings& settings)
{
    requireKeys(settings, {"input"});
    if (settings.text("model") != "binary" || settings.has("columns.arm") || settings.has("columns.control"))
        requireKeys(settings, {"columns.arm", "columns.control"});
    requireKeys(settings, {"columns.outcome"});
    if (settings.text("model") == "survival")
        requireKeys(settings, {"columns.event"});
    return columnsOf(settings);
}

PatientSpec pilotSpecOf(const Settings& settings)
{
    requireKeys(settings, {"input", "columns.arm", "columns.control", "columns.outcome"});
    if (settings.text("model") == "survival")
        requireKeys(settings, {"columns.event"});
    PatientSpec spec = columnsOf(settings);
    if (spec.covariates.size() > (spec.kind == OutcomeKind::Survival ? 0 : 1))
        settings.fail("columns.covariate",
                      "names more than a simulation takes from pilot data: one covariate, and for survival none.");
    return spec;
}

bool namesArms(const Settings& settings)
{
    return settings.has("columns.arm");
}

} // namespace warpfit::power
