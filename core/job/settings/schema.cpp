#include "core/job/settings/schema.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace warpfit {
namespace {

bool isNumberIn(const Node& node, const Range& range, bool whole)
{
    const auto number = node.isScalar() ? parseNumber(node.text) : std::nullopt;
    return number && range.holds(*number) && (!whole || parseInteger(node.text));
}

bool isText(const Node& node)
{
    return node.isScalar() && !node.text.empty();
}

bool isInterval(const Node& node, const Range& range, bool whole)
{
    const auto isEnd = [&](const Node& end) { return end.isNull() || isNumberIn(end, range, whole); };
    if (node.items.size() != 2 || !std::ranges::all_of(node.items, isEnd))
        return false;
    return parseNumber(node.items[0].text).value_or(-HUGE_VAL) < parseNumber(node.items[1].text).value_or(HUGE_VAL);
}

bool accepts(const Setting& setting, const Node& value)
{
    const bool isChoice = value.isScalar() && std::ranges::count(setting.choices, value.text) > 0;
    switch (setting.type) {
    case SettingType::Number:
        return isNumberIn(value, setting.range, false);
    case SettingType::Integer:
        return isChoice || isNumberIn(value, setting.range, true);
    case SettingType::Boolean:
        return value.isScalar() && parseBoolean(value.text).has_value();
    case SettingType::Choice:
        return isChoice;
    case SettingType::Text:
        return isText(value);
    case SettingType::Files:
        return isText(value) || (!value.items.empty() && std::ranges::all_of(value.items, isText));
    case SettingType::NumberOrFile:
        // "0,46" is a mistyped number, not a file's name.
        return value.text.find_first_not_of("0123456789+-.,eE ") == std::string::npos
                   ? isNumberIn(value, setting.range, false)
                   : isText(value);
    case SettingType::NumberList:
        return (setting.length == 0 ? !value.items.empty() : value.items.size() == setting.length) &&
               std::ranges::all_of(value.items,
                                   [&](const Node& item) { return isNumberIn(item, setting.range, setting.whole); });
    case SettingType::Interval:
        return isInterval(value, setting.range, setting.whole);
    case SettingType::Mapping:
        return value.isMap();
    case SettingType::List:
        return value.isList();
    case SettingType::Value:
        return true;
    }
    return false;
}

/// What the user probably meant by a value that was refused.
std::string hint(const Setting& setting, const Node& value)
{
    if (const auto number = parseNumber(value.text)) {
        const bool percentage = setting.range.high == 1 && *number > 1 && setting.range.holds(*number / 100);
        return percentage ? concat(" For ", *number, "%, write ", roundedNumber(*number / 100, 12), ".") : "";
    }
    std::string withPoint = value.text;
    std::ranges::replace(withPoint, ',', '.');
    if (parseNumber(withPoint))
        return " Write numbers with a decimal point and no thousands marks.";
    const auto choice = value.isScalar() ? nearest(value.text, setting.choices) : std::nullopt;
    return choice ? concat(" Did you mean ", *choice, "?") : "";
}

std::string shown(const Node& value)
{
    const std::string yaml = inlineYaml(value);
    return yaml.size() > 60 ? inQuotes(yaml) : yaml;
}

} // namespace

bool Range::holds(double value) const
{
    return (lowIsOpen ? value > low : value >= low) && (highIsOpen ? value < high : value <= high);
}

std::string Range::text() const
{
    std::vector<std::string> limits;
    if (std::isfinite(low))
        limits.push_back(concat(lowIsOpen ? "above " : "at least ", low));
    if (std::isfinite(high))
        limits.push_back(concat(highIsOpen ? "below " : "at most ", high));
    return join(limits, " and ");
}

std::string Setting::expectation() const
{
    const std::string limits = range.text().empty() ? "" : concat(", ", range.text());
    const std::string_view numbers = whole ? "whole numbers" : "numbers";
    switch (type) {
    case SettingType::Number:
        return concat("a number", limits);
    case SettingType::Integer:
        return concat("a whole number", limits, choices.empty() ? "" : ", or ", alternatives(choices));
    case SettingType::Boolean:
        return "true or false";
    case SettingType::Choice:
        return alternatives(choices);
    case SettingType::Text:
        return "text";
    case SettingType::Files:
        return "a path, a glob or a list of them";
    case SettingType::NumberOrFile:
        return concat("a number", limits, ", or the path of a map");
    case SettingType::NumberList:
        return concat("a list of ", length == 0 ? "" : concat(length, " "), numbers, limits);
    case SettingType::Interval:
        return concat("[low, high]: rising ", numbers, limits, ", or null for an open end");
    case SettingType::Mapping:
        return "a mapping";
    case SettingType::List:
        return "a list";
    case SettingType::Value:
        return takes;
    }
    return {};
}

void Setting::check(const Node& value) const
{
    std::optional<std::string> wanted = accepts(*this, value) ? std::nullopt : std::optional(expectation());
    if ((type == SettingType::Text || type == SettingType::Value) && !value.quoted &&
        std::ranges::count(value.text, '(') > std::ranges::count(value.text, ')'))
        wanted = "in quotes: inside { } or [ ], a comma ends a value";
    if (!wanted && validator)
        wanted = validator(value.text);
    if (wanted) {
        throw InputError(value.origin.place(),
                         concat(key, " is ", shown(value), ", but must be ", *wanted, ".", hint(*this, value)), key);
    }
}

Shape Setting::shapeOfValue() const
{
    if (shape)
        return *shape;
    switch (type) {
    case SettingType::Boolean:
        return shapes::flag();
    case SettingType::Choice:
        return shapes::choice(choices);
    case SettingType::Files:
        return {.kind = Shape::Kind::Values, .separator = "; ", .collapses = true};
    case SettingType::Interval:
        return shapes::interval();
    case SettingType::NumberList:
        return length == 2 ? shapes::tuple({shapes::text().named("from"), shapes::text().named("to")})
                           : shapes::words();
    default:
        return {.choices = choices};
    }
}

std::string Schema::wordsFor(const std::string& choice) const
{
    if (const auto found = words.find(choice); found != words.end())
        return found->second;
    std::string text = choice;
    std::ranges::replace(text, '_', ' ');
    if (!text.empty())
        text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
    return text;
}

std::vector<const Setting*> Schema::settings() const
{
    std::vector<const Setting*> all;
    for (const Section& section : sections) {
        for (const Setting& setting : section.settings)
            all.push_back(&setting);
    }
    return all;
}

const Setting* Schema::find(std::string_view key) const
{
    for (const Section& section : sections) {
        if (const auto found = std::ranges::find(section.settings, key, &Setting::key); found != section.settings.end())
            return &*found;
    }
    return nullptr;
}

bool Schema::knows(const std::string& key) const
{
    const std::string inside = key + '.';
    return find(key) || std::ranges::any_of(
                            settings(), [&inside](const Setting* setting) { return setting->key.starts_with(inside); });
}

std::string Schema::suggestionFor(const std::string& unknownKey) const
{
    const std::string parent = unknownKey.substr(0, unknownKey.rfind('.') + 1);
    const std::string name = unknownKey.substr(parent.size());
    std::vector<std::string> siblings;
    std::vector<std::string> keys;
    std::vector<std::string> namesakes;
    for (const Setting* setting : settings()) {
        keys.push_back(setting->key);
        if (concat(".", setting->key).ends_with(concat(".", name)))
            namesakes.push_back(setting->key);
        if (!setting->key.starts_with(parent))
            continue;
        std::string sibling = split(setting->key.substr(parent.size()), '.').front();
        if (std::ranges::count(siblings, sibling) == 0)
            siblings.push_back(std::move(sibling));
    }
    if (!namesakes.empty())
        return concat(" Did you mean ", alternatives(namesakes), "?");
    if (const auto sibling = nearest(name, siblings))
        return concat(" Did you mean ", parent, *sibling, "?");
    if (const auto key = siblings.empty() ? nearest(unknownKey, keys) : std::nullopt)
        return concat(" Did you mean ", *key, "?");
    return siblings.empty() ? "" : concat(" The keys here are: ", join(siblings, ", "), ".");
}

void Schema::check(const Node& node, const std::string& key) const
{
    if (node.isNull())
        return;
    const auto isInside = [&key](const Setting* other) { return other->key.starts_with(key + '.'); };
    // A setting may have a longer form, as a mapping of other settings.
    if (const Setting* setting = find(key); setting && !(node.isMap() && std::ranges::any_of(settings(), isInside))) {
        setting->check(node);
        return;
    }
    if (!node.items.empty() && std::ranges::count(repeatable, key) > 0 &&
        std::ranges::all_of(node.items, &Node::isMap)) {
        for (const Node& item : node.items)
            check(item, key);
        return;
    }
    if (!node.isMap())
        throw InputError(node.origin.place(),
                         concat(key, " is ", shown(node), ", but must be a mapping.", suggestionFor(key + ".")), key);
    for (const Entry& entry : node.entries) {
        const std::string child = key.empty() ? entry.key : concat(key, ".", entry.key);
        if (!knows(child))
            throw InputError(entry.origin.place(), concat("unknown key ", inQuotes(child), ".", suggestionFor(child)),
                             child);
        if (const auto dot = entry.key.find('.'); dot != std::string::npos) {
            throw InputError(entry.origin.place(),
                             concat("unknown key ", inQuotes(entry.key), ". In a job, keys are nested: write ",
                                    entry.key.substr(0, dot), ": {", entry.key.substr(dot + 1), ": ...}."));
        }
        check(entry.value, child);
    }
}

void refuse(const Node& value, const std::string& key, std::string_view wanted)
{
    throw InputError(value.origin.place(), concat(key, " is ", shown(value), ", but must be ", wanted, "."), key);
}

void checkKeys(const Node& map, const std::string& key, std::vector<Setting> settings)
{
    for (Setting& setting : settings)
        setting.key = concat(key, ".", setting.key);
    // YAML ends a value at a comma, and takes the rest for a key.
    for (const Entry& entry : map.entries) {
        if (entry.key.ends_with(')'))
            refuse(map, key, "written with its text in quotes: inside { }, a comma ends a value");
    }
    Schema{.sections = {{"", std::move(settings)}}}.check(map, key);
}

std::optional<double> numberIn(const Node& map, std::string_view key)
{
    const Node* value = map.find(key);
    return value ? parseNumber(value->text) : std::nullopt;
}

std::span<const Entry> entriesOf(const Node* map)
{
    return map ? std::span(map->entries) : std::span<const Entry>();
}

std::optional<bool> parseBoolean(std::string_view text)
{
    for (const std::string_view word : {"true", "True", "TRUE", "yes", "on"}) {
        if (text == word)
            return true;
    }
    for (const std::string_view word : {"false", "False", "FALSE", "no", "off"}) {
        if (text == word)
            return false;
    }
    return std::nullopt;
}

bool Setting::namesFiles(const Node& value) const
{
    return (type == SettingType::Files && !value.isMap()) ||
           (type == SettingType::NumberOrFile && !parseNumber(value.text));
}

} // namespace warpfit
