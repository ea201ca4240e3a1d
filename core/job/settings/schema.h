#pragma once

// Each setting is declared once. Validation, the form, its tooltips and docs/settings.md all come from that.

#include "core/job/settings/shape.h"

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>

namespace warpfit {

enum class SettingType : std::uint8_t {
    Number,
    Integer,
    Boolean,
    Choice,
    Text,
    Files,        ///< a path, a glob or a list of them
    NumberOrFile, ///< a number, or the path of a map of them
    NumberList,   ///< a list of `length`, or of any length if that is 0
    Interval,     ///< [min, max], either of which may be null
    Mapping,      ///< whose keys the analysis checks
    List,         ///< whose items the analysis checks
    Value,        ///< of several forms, which the analysis checks
};

struct Range {
    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();
    bool lowIsOpen = false;
    bool highIsOpen = false;

    [[nodiscard]] static Range above(double low) { return {.low = low, .lowIsOpen = true}; }
    [[nodiscard]] static Range strictlyBetween(double low, double high) { return {low, high, true, true}; }
    [[nodiscard]] bool holds(double value) const;
    /// "above 0 and at most 1"; empty if any number will do.
    [[nodiscard]] std::string text() const;
};

/// Dotted keys with their new values; none to remove one.
using Edits = std::vector<std::pair<std::string, std::optional<Node>>>;

struct Setting {
    std::string key; ///< dotted
    std::string label;
    SettingType type = SettingType::Number;
    std::string takes; ///< the forms of a Value, in words
    std::string unit;
    std::string defaultValue;         ///< the default, as YAML; empty if there is none
    std::string whenUnset;            ///< what happens with no value and no default, in a word or two
    Range range;                      ///< of each number
    std::vector<std::string> choices; ///< for a Choice; for an Integer, the words it takes too; for Text, hints
    std::size_t length = 0;           ///< of a NumberList
    bool whole = false;               ///< whether a NumberList and an Interval's ends must be integers
    bool dottedKeys = false;          ///< whether a Mapping's own keys are dotted, as a grid's are
    bool required = false;            ///< wherever it applies
    bool advanced = false;
    Condition appliesWhen; ///< elsewhere a value is an error
    Condition usedWhen;    ///< elsewhere a value is ignored, with a warning
    /// A further check of Text: what the value must be, if it is not that.
    std::function<std::optional<std::string>(const std::string&)> validator;
    /// What else the form changes in `job` when this gets a new value.
    std::function<Edits(const Node& job, const Node& value)> companions;
    /// The parts of its value, for the form, where its type does not tell them.
    std::optional<Shape> shape;
    /// For the form: what applies in this job with no value, where `whenUnset` names several cases.
    std::function<std::string(const Node& job)> unsetIn;
    std::string help;
    std::string
        rivalOf; ///< the first of some settings that are other ways to say the same, and share a row in the form

    [[nodiscard]] Shape shapeOfValue() const;
    /// "a whole number, at least 1, or auto"
    [[nodiscard]] std::string expectation() const;
    [[nodiscard]] bool namesFiles(const Node& value) const;
    /// Throws InputError if `value` is not what this setting takes.
    void check(const Node& value) const;
};

/// The settings under one heading of the form.
struct Section {
    std::string title;
    std::vector<Setting> settings;
};

struct Schema {
    std::vector<Section> sections;
    /// Dotted keys of the mappings that may also be given as a list of such mappings.
    std::vector<std::string> repeatable;
    /// Dotted keys of the mappings whose absence switches something off, so that their defaults do not apply.
    std::vector<std::string> optional;
    /// How the form shows choices, where that is more than their words with a capital and spaces.
    std::map<std::string, std::string> words;

    [[nodiscard]] std::string wordsFor(const std::string& choice) const;
    [[nodiscard]] std::vector<const Setting*> settings() const;
    [[nodiscard]] const Setting* find(std::string_view key) const;
    /// Whether the key is a setting, or a mapping that holds one.
    [[nodiscard]] bool knows(const std::string& key) const;
    /// " Did you mean ...?", or the keys that could stand in the place of an unknown one.
    [[nodiscard]] std::string suggestionFor(const std::string& unknownKey) const;
    /// Throws InputError for the first unknown key or bad value under `node`, which is the value of `key`.
    void check(const Node& node, const std::string& key = {}) const;
};

[[nodiscard]] std::optional<bool> parseBoolean(std::string_view text);

// For checking what is inside a Mapping or a Value.

/// Throws an InputError that says "`key` is `value`, but must be `wanted`."
[[noreturn]] void refuse(const Node& value, const std::string& key, std::string_view wanted);
/// Throws InputError unless `map`, the value of `key`, holds only these settings, whose keys are relative to it.
void checkKeys(const Node& map, const std::string& key, std::vector<Setting> settings);
[[nodiscard]] std::optional<double> numberIn(const Node& map, std::string_view key);
/// None for null.
[[nodiscard]] std::span<const Entry> entriesOf(const Node* map);

} // namespace warpfit
