#include "core/analyses/xpcs/settings/xpcs_spec.h"

#include "core/base/text.h"

#include <algorithm>

namespace warpfit::xpcs {
namespace {

std::vector<std::array<double, 2>> angleRanges(const Settings& settings)
{
    std::vector<std::array<double, 2>> ranges;
    for (const Node& range : settings.value("angles").items) {
        const auto end = [&range](std::size_t i) {
            return range.items.size() == 2 ? parseNumber(range.items[i].text) : std::nullopt;
        };
        const std::optional<double> low = end(0);
        const std::optional<double> high = end(1);
        if (!low || !high)
            refuse(settings.value("angles"), "angles", "a list of ranges in degrees, such as [[-10, 10], [170, -170]]");
        ranges.push_back({*low, *high});
    }
    return ranges;
}

Integers badFrames(const Settings& settings)
{
    Integers frames;
    for (const Node& frame : settings.value("bad_frames").items) {
        if (frames.emplace_back(parseInteger(frame.text).value_or(0)) < 1)
            refuse(settings.value("bad_frames"), "bad_frames", "a list of frames, numbered from 1 as in the file");
    }
    return frames;
}

SelectionSpec selectionSpecOf(const Settings& settings)
{
    const Numbers range = settings.numbers("frames");
    if (range[0] < 1 || (range[1] != -1 && range[1] - range[0] + 1 < minFrames))
        refuse(settings.value("frames"), "frames",
               concat("[first, last], counted from 1, with at least ", minFrames, " frames; -1 is the file's last"));
    return {.isFlow = settings.text("model") == "laminar_flow",
            .isHomodyneForm = settings.text("shear_form") == "homodyne",
            .gap = settings.optionalNumber("gap").value_or(0),
            .frames = settings.located("frames", std::array{range[0], range[1]}),
            .minLag = settings.located("min_lag", static_cast<int>(settings.integer("min_lag"))),
            .badFrames = badFrames(settings),
            .q = settings.located("q", settings.optionalNumber("q")),
            .qTolerance = settings.number("q_tolerance"),
            .angles = settings.located("angles",
                                       settings.has("angles") ? std::optional(angleRanges(settings)) : std::nullopt),
            .fallsBackToAllAngles = settings.flag("fallback_to_all_angles"),
            .dt = settings.located("dt", settings.optionalNumber("dt"))};
}

} // namespace

XpcsSpec xpcsSpecOf(const Settings& settings)
{
    settings.checkPresence();
    XpcsSpec spec{settings.inputs("input"), selectionSpecOf(settings), fitSpecOf(settings)};
    if (spec.fit.samples() && spec.fit.freeCount() == 0)
        settings.fail("method", concat("is ", settings.text("method"),
                                       ", but every parameter is fixed, so there is nothing to sample. Use nlsq."));
    static_cast<void>(spec.input.resolve());
    spec.description = {{"model", settings.text("model")},
                        {"shear_form", spec.selection.isFlow ? Json(settings.text("shear_form")) : Json()},
                        {"method", settings.text("method")}};
    return spec;
}

std::vector<Warning> unusedParameters(const Settings& settings)
{
    std::vector<Warning> warnings = settings.unusedKeys();
    std::erase_if(warnings, [](const Warning& warning) {
        return std::ranges::none_of(warning.keys,
                                    [](const std::string& key) { return key.starts_with("parameters."); });
    });
    return warnings;
}

} // namespace warpfit::xpcs
