#include "core/signal/settings/step_schema.h"

#include "core/base/text.h"
#include "core/curves/settings/x_values.h"
#include "core/signal/kernel/types.h"

#include <algorithm>

namespace warpfit::dsp {
namespace {

using enum SettingType;

Setting choice(const char* key, std::vector<std::string> choices)
{
    return {.key = key, .type = Choice, .defaultValue = choices.front(), .choices = std::move(choices)};
}

Setting whole(const char* key, const char* defaultValue, Range range, Condition when = {})
{
    return {.key = key,
            .type = Integer,
            .defaultValue = defaultValue,
            .range = range,
            .required = *defaultValue == 0,
            .appliesWhen = std::move(when)};
}

Setting window(double most)
{
    Setting setting = whole("window", "", {1, most});
    setting.validator = [](const std::string& text) {
        return *parseInteger(text) % 2 == 1 ? std::nullopt
                                            : std::optional(concat("odd, such as ", *parseInteger(text) + 1));
    };
    return setting;
}

Setting regions(const char* key, bool required = false, Condition when = {})
{
    return {.key = key,
            .type = Value,
            .takes = "a list of [low, high]",
            .required = required,
            .appliesWhen = std::move(when),
            .shape = shapes::rows(shapes::interval()).orElse("everywhere")};
}

StepKind kind(const std::string& name, std::string example, bool keepsX, std::vector<Setting> settings)
{
    if (keepsX)
        settings.push_back(regions("only"));
    settings.push_back({.key = "enabled", .type = Boolean, .defaultValue = "true"});
    for (Setting& setting : settings) {
        setting.key = concat(name, ".", setting.key);
        if (!setting.appliesWhen.key.empty())
            setting.appliesWhen.key = concat(name, ".", setting.appliesWhen.key);
    }
    return {name, std::move(example), {.sections = {{name, std::move(settings)}}}};
}

std::vector<StepKind> makeKinds()
{
    const Setting edges = choice("edges", {"reflect", "nearest", "odd"});
    const Condition polynomial{"method", {"polynomial"}};
    const Condition als{"method", {"als"}};
    return {
        kind("gaussian", "{sigma: 2}", true,
             {{.key = "sigma", .range = {.low = 0, .high = 1e4, .lowIsOpen = true}, .required = true},
              {.key = "truncate", .defaultValue = "4", .range = {.low = 0, .high = 20, .lowIsOpen = true}},
              edges}),
        kind("moving_average", "{window: 5}", true, {window(200'001), edges}),
        kind("median", "{window: 5}", true, {window(20'001), edges}),
        kind("savgol", "{window: 11, order: 2}", true, {window(10'001), whole("order", "2", {0, highestDegree})}),
        kind("derivative", "{order: 1}", true,
             {whole("order", "1", {1, 2}), choice("method", {"central", "forward", "backward"})}),
        kind("cumulative_integral", "{}", true, {}),
        kind("integral", "{}", true, {{.key = "range", .type = Interval}}),
        kind("normalize", "{method: minmax}", true,
             {choice("method", {"minmax", "zscore", "robust", "max"}),
              {.key = "to",
               .type = NumberList,
               .defaultValue = "[0, 1]",
               .length = 2,
               .appliesWhen = {"method", {"minmax"}}}}),
        kind("baseline", "{method: polynomial, degree: 1}", true,
             {choice("method", {"polynomial", "first", "last", "min", "als"}),
              whole("degree", "1", {0, highestDegree}, polynomial),
              regions("regions", false, polynomial),
              whole("points", "10", {1, 1e15}, {"method", {"first", "last"}}),
              {.key = "lambda", .whenUnset = "1e5 × (points/500)⁴", .range = Range::above(0), .appliesWhen = als},
              {.key = "p", .defaultValue = "0.01", .range = Range::strictlyBetween(0, 1), .appliesWhen = als},
              whole("iterations", "10", {1, 1000}, als)}),
        kind("interpolate", "{x: {from: 0, to: 1, points: 100}}", false,
             {choice("method", {"linear", "loglog", "pchip"}),
              {.key = "x",
               .type = Value,
               .takes = "a list of numbers, or {from, to, points, log}",
               .required = true,
               .shape = curves::xValuesShape()}}),
        kind("crop", "{regions: [[0, null]]}", false, {regions("regions", true)}),
        kind("fft", "{output: amplitude}", false,
             {choice("output", {"amplitude", "psd", "real", "imag", "phase"}), choice("window", {"none", "hann"})}),
        kind("formula", "{y: y - ymean}", true,
             {{.key = "y", .type = Text},
              {.key = "x", .type = Text},
              {.key = "y_unit", .type = Text},
              {.key = "x_unit", .type = Text}}),
    };
}

/// A step as `normalStep` gives it.
Shape shapeOf(const StepKind& kind, const Schema& wording)
{
    const auto own = [&kind](const std::string& key) { return key.substr(std::min(key.size(), kind.name.size() + 1)); };
    std::vector<Shape> parts;
    for (const Setting* setting : kind.schema.settings()) {
        Shape& part =
            parts.emplace_back(setting->shapeOfValue().at(own(setting->key), wording.wordsFor(own(setting->key))));
        part.hint += setting->defaultValue.starts_with('[') ? "" : setting->defaultValue + setting->whenUnset;
        part.when = {own(setting->appliesWhen.key), setting->appliesWhen.values};
    }
    std::ranges::stable_partition(parts, [](const Shape& part) { return part.key != "only"; });
    return shapes::record({shapes::record(std::move(parts)).withGap("{}").at(kind.name, "")})
        .named(wording.wordsFor(kind.name))
        .startingAs(concat("{", kind.name, ": ", kind.example, "}"))
        .expanding(normalStep);
}

} // namespace

const std::vector<StepKind>& stepKinds()
{
    static const std::vector<StepKind> kinds = makeKinds();
    return kinds;
}

Setting stepsSetting(bool isAdvanced, const std::string& help)
{
    const Schema wording{.words = {{"savgol", "Savitzky-Golay"},
                                   {"fft", "Fourier transform"},
                                   {"enabled", "On"},
                                   {"only", "Only in"},
                                   {"x", "x"},
                                   {"y", "y"},
                                   {"x_unit", "Unit of x"},
                                   {"y_unit", "Unit of y"},
                                   {"p", "p"}}};
    std::vector<Shape> kinds(stepKinds().size());
    std::ranges::transform(stepKinds(), kinds.begin(),
                           [&wording](const StepKind& kind) { return shapeOf(kind, wording); });
    return {.key = "steps",
            .label = "Steps",
            .type = List,
            .whenUnset = "none",
            .advanced = isAdvanced,
            .shape = shapes::rows(shapes::oneOf(std::move(kinds))),
            .help = help};
}

Node normalStep(const Node& item)
{
    std::vector<Entry> names = item.isScalar() ? std::vector{Entry{item.text, item.origin, {}}} : item.entries;
    std::vector<Entry> beside;
    const auto isShared = [](const Entry& entry) { return entry.key == "only" || entry.key == "enabled"; };
    std::ranges::copy_if(names, std::back_inserter(beside), isShared);
    std::erase_if(names, isShared);
    if (names.size() != 1)
        refuse(item, "a step", "one name with its keys indented under it or in { }, such as gaussian: {sigma: 2}");

    Entry& step = names.front();
    Setting known{.key = "the step", .type = Choice};
    for (const StepKind& one : stepKinds())
        known.choices.push_back(one.name);
    known.check({.kind = Node::Kind::Scalar, .text = step.key, .origin = step.origin});
    if (step.value.isNull())
        step.value = {.kind = Node::Kind::Map, .origin = step.origin};
    for (const Entry& entry : beside) {
        if (step.value.entry(entry.key))
            refuse(item, "a step", concat("given ", entry.key, " only once"));
        step.value.child(entry.key, entry.origin) = entry.value;
    }
    return {.kind = Node::Kind::Map, .entries = std::move(names), .origin = item.origin};
}

} // namespace warpfit::dsp
