#include "core/analyses/localize/settings/astigmatism_file.h"

#include "core/base/text.h"
#include "core/io/images/image_series.h"

namespace warpfit::localize {
namespace {

constexpr int calibrationFormatVersion = 1;

} // namespace

std::string astigmatismText(const Defocus& curves)
{
    std::string text = "# An astigmatic calibration, for a job's psf.calibration.\n";
    for (std::size_t i = 0; i < curves.size(); ++i)
        text += concat(defocusKeys[i], ": ", curves[i], "\n");
    // The version is last, so that a copy that was cut short lacks it.
    return concat(text, "format_version: ", calibrationFormatVersion, "\n");
}

AstigmatismSpec readAstigmatism(const InputList& calibration, std::vector<InputRecord>& inputs)
{
    const std::filesystem::path path = calibration.oneFile("file");
    const std::string text = readJobText(path);
    Node numbers = parseYaml(text, path.string());
    const Node* version = numbers.find("format_version");
    if (!version || parseInteger(version->text) != calibrationFormatVersion) {
        throw InputError(
            (version ? *version : numbers).origin.place(),
            version ? concat("its format_version is ", inQuotes(version->text), ", but this Warpfit reads ",
                             calibrationFormatVersion, ".")
                    : concat("this is not the ", calibrationFileName,
                             " of a job with task calibrate_z: it has no format_version. It may have been cut short."),
            "psf.calibration");
    }
    for (const char* key : defocusKeys) {
        if (!numbers.find(key))
            throw InputError(numbers.origin.place(), concat("this calibration lacks ", key, "."), "psf.calibration");
    }
    numbers.remove("format_version");
    inputs.push_back({path.string(), checksumText(imageChecksum(std::as_bytes(std::span(text)), {0, 1}))});
    return astigmatismOf(localizeSettings("{}").with({{"psf.astigmatism", numbers}}));
}

} // namespace warpfit::localize
