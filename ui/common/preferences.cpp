#include "ui/common/preferences.h"

#include "core/base/text.h"
#include "core/io/files/pending_file.h"
#include "core/job/settings/common_settings.h"
#include "core/job/settings/yaml_edit.h"

namespace warpfit::ui {
namespace {

const Schema& preferencesSchema()
{
    using enum SettingType;
    static const Schema schema = withCommonSettings({.sections = {{"Window",
                                                                   {
                                                                       {.key = "desktop.results_folder",
                                                                        .label = "Results folder",
                                                                        .type = Text,
                                                                        .whenUnset = "Warpfit, in your documents"},
                                                                       {.key = "desktop.theme",
                                                                        .label = "Theme",
                                                                        .type = Choice,
                                                                        .defaultValue = "system",
                                                                        .choices = {"system", "light", "dark"}},
                                                                       {.key = "desktop.font_size",
                                                                        .label = "Font size",
                                                                        .type = Integer,
                                                                        .unit = "pt",
                                                                        .whenUnset = "the system's",
                                                                        .range = {6, 24}},
                                                                       {.key = "desktop.digits",
                                                                        .label = "Digits shown",
                                                                        .type = Integer,
                                                                        .defaultValue = "5",
                                                                        .range = {2, 17}},
                                                                   }}}});
    return schema;
}

std::string savedText()
{
    std::error_code ignored;
    return std::filesystem::exists(preferencesPath(), ignored) ? readJobText(preferencesPath()) : "";
}

/// Sections that a later version may have added are passed over.
Settings settingsIn(const std::string& text)
{
    const Node all = parseYaml(text, preferencesPath().string());
    if (!all.isMap() && !all.isNull())
        throw InputError(all.origin.place(), "preferences must be a mapping.");
    Node known;
    for (const char* section : {"desktop", "performance"}) {
        if (const Node* values = all.find(section))
            known.set(section, *values);
    }
    return {known, preferencesSchema(), {}};
}

Preferences& loaded()
{
    static Preferences preferences{settingsIn("")};
    return preferences;
}

} // namespace

const Preferences& Preferences::load()
{
    try {
        return loaded() = {settingsIn(savedText())};
    } catch (const InputError& error) {
        return loaded() = {settingsIn(""),
                           concat("The saved preferences are damaged, so the defaults apply. ", error.what())};
    }
}

const Preferences& Preferences::current()
{
    return loaded();
}

void Preferences::save(const std::string& key, const std::optional<Node>& value)
{
    if (value)
        preferencesSchema().check(*value, key);
    makeOutputFolder(preferencesPath().parent_path());
    if (!load().notice.empty())
        std::filesystem::rename(preferencesPath(), preferencesPath().concat(".damaged"));
    writeTextFile(preferencesPath(), editedYaml(savedText(), key, value));
    load();
}

} // namespace warpfit::ui
