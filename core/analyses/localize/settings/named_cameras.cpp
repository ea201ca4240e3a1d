#include "core/analyses/localize/settings/named_cameras.h"

#include "core/base/text.h"
#include "core/io/files/pending_file.h"
#include "core/job/settings/common_settings.h"

#include <algorithm>

namespace warpfit::localize {
namespace {

std::filesystem::path camerasPath()
{
    return preferencesPath().replace_filename("cameras.yaml");
}

} // namespace

std::vector<Entry> namedCameras()
{
    std::error_code ignored;
    if (!std::filesystem::exists(camerasPath(), ignored))
        return {};
    Node all = parseYaml(readJobText(camerasPath()), camerasPath().string());
    if (!all.isMap() && !all.isNull())
        throw InputError(all.origin.place(), "cameras must be a mapping from names to their settings.");
    return std::move(all.entries);
}

void rememberCamera(const std::string& name, const std::optional<Node>& camera)
{
    Node all{.kind = Node::Kind::Map, .entries = namedCameras()};
    std::erase_if(all.entries, [&name](const Entry& entry) { return entry.key == name; });
    if (camera)
        all.entries.push_back({.key = name, .value = *camera});
    std::ranges::sort(all.entries, {}, &Entry::key);
    makeOutputFolder(camerasPath().parent_path());
    writeTextFile(camerasPath(), blockYaml(all));
}

Node cameraSectionOf(const Settings& settings, const std::optional<CameraSpec>& found)
{
    const Node resolved = settings.resolved();
    Node camera{.kind = Node::Kind::Map};
    if (const Node* given = settings.root().find("camera")) {
        for (const Entry& entry : given->entries) {
            if (const Node* value = resolved.find("camera." + entry.key))
                camera.set(entry.key, *value);
        }
    }
    if (found && !camera.find("electrons_per_adu") && !camera.find("adu_per_electron"))
        camera.set("electrons_per_adu", Node::plain(roundedNumber(found->gain.constant, 4)));
    if (found && !camera.find("offset_adu"))
        camera.set("offset_adu", Node::plain(roundedNumber(found->offsetAdu.constant, 5)));
    return camera;
}

} // namespace warpfit::localize
