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

RingChoice ringChoiceOf(const Settings& settings)
{
    if (!settings.has("q"))
        return {.isPlural = !settings.has("model") || settings.text("model") == "g2"};
    const Node given = settings.value("q");
    if (given.isScalar() && given.text == "all")
        return {.isPlural = true};
    RingChoice choice{.isPlural = given.isList()};
    for (const Node& item : given.isList() ? std::span(given.items) : std::span(&given, 1))
        choice.qs.push_back(parseNumber(item.text).value_or(0));
    if (choice.qs.empty() || !std::ranges::all_of(choice.qs, [](double q) { return q >= 1e-12 && q <= 1e12; }))
        refuse(given, "q", "a number above 0, a list of such numbers, or all");
    return choice;
}

CorrelationSpec correlationSpecOf(const Settings& settings)
{
    CorrelationSpec spec{.dataset = settings.text("data.dataset"),
                         .twoTime = settings.located("correlate.two_time", settings.flag("correlate.two_time")),
                         .multiTau = settings.flag("correlate.multi_tau")};
    if (!spec.twoTime.value && !spec.multiTau)
        settings.fail("correlate.two_time", "and correlate.multi_tau are both false, which leaves nothing to do.");
    if (spec.multiTau && !badFrames(settings).empty())
        settings.fail("bad_frames", "leaves gaps, which the multi-tau correlator cannot skip. Set correlate.multi_tau "
                                    "to false, or choose frames without them.");
    if (!settings.has("qmap"))
        settings.fail("qmap", "is missing. It must be a q-map from pySimpleMask, or {image: FILE, q: [...]}.");
    if (!settings.value("qmap").isMap()) {
        spec.qmap = settings.inputs("qmap");
        static_cast<void>(spec.qmap.oneFile("q-map"));
        return spec;
    }
    for (const char* key : {"qmap.image", "qmap.q"}) {
        if (!settings.has(key))
            settings.fail(key, "is missing. A q-map that is a mapping needs image and q.");
    }
    spec.qmap = {settings.placeOf("qmap")};
    const LabelImageSpec& labels = spec.labelImage.emplace(
        LabelImageSpec{settings.inputs("qmap.image"), settings.located("qmap.q", settings.numbers("qmap.q")),
                       settings.located("qmap.phi", settings.numbers("qmap.phi"))});
    if (labels.image.resolve().size() != 1)
        labels.image.fail("must name one image.");
    if (!labels.phis.value.empty() && labels.phis.value.size() != labels.qs.value.size())
        labels.phis.fail(concat("has ", counted(std::ssize(labels.phis.value), "value"), ", but qmap.q has ",
                                labels.qs.value.size(), ". Each needs one for every bin."));
    return spec;
}

void checkMethod(const Settings& settings, const XpcsSpec& spec)
{
    if (!spec.fit.samples())
        return;
    if (!spec.fitsMaps())
        settings.fail("method", concat("is ", settings.text("method"),
                                       ", but model g2 has only nlsq. For the "
                                       "posterior of one rate, use model steady."));
    if (spec.fit.freeCount() == 0)
        settings.fail("method", concat("is ", settings.text("method"),
                                       ", but every parameter is fixed, so there is nothing to sample. Use nlsq."));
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
            .badFrames = settings.located("bad_frames", badFrames(settings)),
            .rings = settings.located("q", ringChoiceOf(settings)),
            .qTolerance = settings.number("q_tolerance"),
            .angles = settings.located("angles",
                                       settings.has("angles") ? std::optional(angleRanges(settings)) : std::nullopt),
            .fallsBackToAllAngles = settings.flag("fallback_to_all_angles"),
            .dt = settings.located("dt", settings.optionalNumber("dt")),
            .age = settings.optionalNumber("age")};
}

} // namespace

XpcsSpec xpcsSpecOf(const Settings& settings)
{
    settings.checkPresence();
    XpcsSpec spec{.input = settings.inputs("input"),
                  .selection = selectionSpecOf(settings),
                  .model = settings.located("model", std::optional<Model>())};
    if (settings.text("task") == "correlate") {
        spec.correlation = correlationSpecOf(settings);
        if (!settings.has("dt"))
            settings.fail("dt", "is missing. It must be the time from one frame to the next, in seconds.");
    } else if (!settings.has("model")) {
        settings.fail("model", concat("is missing. It must be ", settings.schema().find("model")->expectation(), "."));
    }
    spec.description = {{"model", nullptr}, {"shear_form", nullptr}, {"method", nullptr}};
    if (settings.has("model")) {
        spec.fit = fitSpecOf(settings);
        spec.model.value = spec.fit.model;
        spec.g2 = spec.fit.model == Model::G2 ? g2SpecOf(settings) : G2Spec();
        checkMethod(settings, spec);
        spec.description = {{"model", settings.text("model")},
                            {"shear_form", spec.selection.isFlow ? Json(settings.text("shear_form")) : Json()},
                            {"method", settings.text("method")}};
    }
    if (spec.correlation && !spec.correlation->twoTime.value && spec.fitsMaps())
        spec.model.fail(concat("is ", settings.text("model"),
                               ", which fits two-time maps, but correlate.two_time is "
                               "false. Set it to true, or use model g2."));
    static_cast<void>(spec.input.resolve());
    return spec;
}

std::vector<Warning> unusedParameters(const Settings& settings)
{
    std::vector<Warning> warnings = settings.unusedKeys();
    std::erase_if(warnings, [](const Warning& warning) {
        return std::ranges::none_of(
            warning.keys, [](const std::string& key) { return key.starts_with("parameters.") || key == "age"; });
    });
    return warnings;
}

} // namespace warpfit::xpcs
