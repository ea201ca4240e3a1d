#include "core/job/settings/located.h"

#include "core/base/text.h"
#include "core/job/settings/file_pattern.h"

namespace warpfit {

namespace fs = std::filesystem;

void SettingPlace::fail(std::string_view problem) const
{
    throw InputError(place, concat(key, " ", problem), key);
}

std::vector<Input> InputList::resolve() const
{
    std::vector<Input> inputs;
    for (const Name& name : names) {
        if (name.input.array) {
            inputs.push_back(name.input);
            continue;
        }
        const std::vector<fs::path> paths = filesNamed(name.input.path);
        if (paths.empty())
            SettingPlace{key, name.place}.fail(
                concat("names ", name.input.path.string(), ", but there is no such file."));
        inputs.insert(inputs.end(), paths.begin(), paths.end());
    }
    return inputs;
}

fs::path InputList::oneFile(std::string_view what) const
{
    const std::vector<Input> inputs = resolve();
    if (inputs.size() != 1)
        fail(concat("names ", inputs.size(), " files, but must name one ", what, "."));
    if (inputs.front().array)
        fail(concat("names an array, but must name one ", what, "."));
    return fs::absolute(inputs.front().path);
}

} // namespace warpfit
