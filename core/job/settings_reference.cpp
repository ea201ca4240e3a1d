#include "core/job/settings_reference.h"

#include "core/base/text.h"
#include "core/job/settings/common_settings.h"

namespace warpfit {
namespace {

std::string row(const Setting& setting)
{
    std::string defaultValue = setting.required ? "required" : setting.whenUnset;
    if (!setting.defaultValue.empty())
        defaultValue = concat("`", setting.defaultValue, "`");
    const Condition& when = setting.appliesWhen.key.empty() ? setting.usedWhen : setting.appliesWhen;
    return concat("| `", setting.key, "` | ", setting.expectation(),
                  setting.unit.empty() ? "" : concat(" (", setting.unit, ")"), " | ", defaultValue, " | ", setting.help,
                  when.key.empty() ? "" : concat(" Only where `", when.key, "` is ", alternatives(when.values), "."),
                  " |\n");
}

std::string table(std::string_view title, const Schema& schema)
{
    std::string markdown = concat("\n## ", title, "\n\n| Key | Takes | Default | Meaning |\n|---|---|---|---|\n");
    for (const Setting* setting : schema.settings()) {
        if (&schema == &commonSchema() || !commonSchema().find(setting->key))
            markdown += row(*setting);
    }
    return markdown;
}

} // namespace

std::string settingsReference(const Workbench& workbench)
{
    std::string markdown = "# Settings\n\nEvery key of a [job](jobs.md). `warpfit-cli settings` writes this page from "
                           "the declarations that\nvalidate jobs and build the form.\n";
    markdown += table("Every job", commonSchema());
    for (const auto& analysis : workbench.analyses)
        markdown += table(concat("`analysis: ", analysis->identity().name, "`"), analysis->schema());
    return markdown;
}

} // namespace warpfit
