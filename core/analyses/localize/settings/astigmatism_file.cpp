#include "core/analyses/localize/settings/astigmatism_file.h"

#include "core/base/text.h"

#include <algorithm>

namespace warpfit::localize {
namespace {

constexpr int astigmatismFormatVersion = 2;

std::string listText(std::span<const double> numbers)
{
    std::vector<std::string> texts(numbers.size());
    std::ranges::transform(numbers, texts.begin(), exactNumber);
    return concat("[", join(texts, ", "), "]");
}

/// Takes the keys that format 2 adds out of the file.
void takeLimits(Node& file, PsfSpec& psf)
{
    const std::vector<Setting> keys{
        {.key = "pixel_size_nm", .range = {1, 1e6}},
        {.key = "roi_size", .type = SettingType::Integer, .range = {smallestRegion, largestRegion}},
        {.key = "z_range_nm", .type = SettingType::NumberList, .range = {-1e6, 1e6}, .length = 2},
        {.key = "fitted_z_nm", .type = SettingType::NumberList, .range = {-1e6, 1e6}},
        {.key = "true_z_nm", .type = SettingType::NumberList, .range = {-1e6, 1e6}}};
    std::vector<std::vector<double>> values;
    for (const Setting& setting : keys) {
        const Node* node = file.find(setting.key);
        if (!node)
            throw InputError(file.origin.place(), concat("this calibration lacks ", setting.key, "."),
                             "psf.calibration");
        setting.check(*node);
        std::vector<double>& numbers = values.emplace_back();
        for (const Node& item : node->isList() ? std::span(node->items) : std::span(node, 1))
            numbers.push_back(parseNumber(item.text).value_or(0));
        if (setting.type == SettingType::NumberList &&
            (numbers.size() < 2 || std::ranges::adjacent_find(numbers, std::greater_equal()) != numbers.end()))
            refuse(*node, setting.key, "two or more rising numbers");
        file.remove(setting.key);
    }
    if (values[3].size() != values[4].size())
        throw InputError(file.origin.place(), "fitted_z_nm and true_z_nm differ in length.", "psf.calibration");
    psf.limits = {values[0][0], {values[2][0], values[2][1]}, static_cast<int>(values[1][0])};
    psf.depthCurve = {values[3], values[4]};
}

} // namespace

std::string astigmatismText(const Defocus& curves, const CalibrationLimits& limits, const DepthCurve& depthCurve)
{
    std::string text = "# An astigmatic calibration, for a job's psf.calibration.\n";
    for (std::size_t i = 0; i < curves.size(); ++i)
        text += concat(defocusKeys[i], ": ", curves[i], "\n");
    // The version is last, so that a copy that was cut short lacks it.
    return concat(text, "pixel_size_nm: ", limits.pixelNm, "\nroi_size: ", limits.regionSize,
                  "\nz_range_nm: ", listText(limits.rangeNm), "\nfitted_z_nm: ", listText(depthCurve.fittedNm),
                  "\ntrue_z_nm: ", listText(depthCurve.trueNm), "\nformat_version: ", astigmatismFormatVersion, "\n");
}

void parseAstigmatism(const std::string& text, const std::string& source, PsfSpec& psf)
{
    Node numbers = parseYaml(text, source);
    const Node* version = numbers.find("format_version");
    const std::int64_t number = version ? parseInteger(version->text).value_or(0) : 0;
    if (number < 1 || number > astigmatismFormatVersion) {
        throw InputError(
            (version ? *version : numbers).origin.place(),
            version ? concat("its format_version is ", inQuotes(version->text), ", but this Warpfit reads up to ",
                             astigmatismFormatVersion, ".")
                    : concat("this is not the ", astigmatismFileName,
                             " of a job with task calibrate_z: it has no format_version. It may have been cut short."),
            "psf.calibration");
    }
    for (const char* key : defocusKeys) {
        if (!numbers.find(key))
            throw InputError(numbers.origin.place(), concat("this calibration lacks ", key, "."), "psf.calibration");
    }
    numbers.remove("format_version");
    if (number > 1)
        takeLimits(numbers, psf);
    psf.astigmatism = astigmatismOf(localizeSettings("{}").with({{"psf.astigmatism", numbers}}));
}

} // namespace warpfit::localize
