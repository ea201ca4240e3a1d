#pragma once

// The parts of a setting's value. The window makes an editor of any shape, so that no value need be typed as YAML.

#include "core/job/settings/document.h"

#include <functional>
#include <optional>
#include <span>

namespace warpfit {

/// Holds when the setting `key` has one of `values`; always, if there is no key.
struct Condition {
    std::string key;
    std::vector<std::string> values;
};

struct Shape {
    enum class Kind : std::uint8_t {
        Line,         ///< a number or a text
        Flag,         ///< true or false
        Choice,       ///< one of `choices`
        Constant,     ///< exactly `fresh`, or no value if that is empty
        Values,       ///< a list of numbers or words on one line
        Distribution, ///< one of `choices`, such as "normal(mean, sd)", with numbers for its arguments
        Tuple,        ///< a list with an item for each part
        Record,       ///< a mapping from the parts' keys
        Rows,         ///< a list of its one part
        NamedRows,    ///< a mapping from any names to its one part, or from the keys of any of its parts
        OneOf,        ///< any of its parts
    };

    /// Among a Distribution's choices, a plain number.
    static constexpr const char* plainNumber = "value";

    Kind kind = Kind::Line;
    std::string key; ///< within a Record or NamedRows
    std::string label;
    std::string hint;   ///< what applies while it is empty
    std::string offers; ///< the name of a list of the job's own values, such as its file's columns
    std::vector<std::string> choices;
    std::vector<Shape> parts;
    std::string fresh;           ///< as YAML, what it starts as when it is chosen or added
    std::string gap;             ///< as YAML, what it stands for in a list while it is empty; else it is left out
    std::string separator = ","; ///< between Values
    bool isNumber = false;       ///< whether a Line or Values fit only numbers
    bool collapses = false;      ///< whether a list of one item is written as that item
    Condition when;              ///< of the Record's other parts, under which it is shown
    /// Writes out a shorthand. It may throw InputError.
    std::function<Node(const Node&)> expand;

    // Each gives a copy with one change.
    [[nodiscard]] Shape at(std::string newKey, std::string newLabel = {}) const;
    [[nodiscard]] Shape named(std::string newLabel) const;
    [[nodiscard]] Shape orElse(std::string newHint) const;
    [[nodiscard]] Shape startingAs(std::string yaml) const;
    [[nodiscard]] Shape withGap(std::string yaml) const;
    [[nodiscard]] Shape offering(std::string list) const;
    [[nodiscard]] Shape collapsing() const;
    [[nodiscard]] Shape expanding(std::function<Node(const Node&)> function) const;

    /// The value with its shorthand written out, if an editor of this shape can show all of it.
    [[nodiscard]] std::optional<Node> fitted(const Node& value) const;
    /// A part by its key, or null.
    [[nodiscard]] const Shape* part(std::string_view wanted) const;
};

/// A distribution as it is written: "normal(0, 1)", or the form "normal(mean, sd)".
struct Call {
    std::string name; ///< in lower case, with no underscores
    std::vector<std::string> arguments;

    explicit Call(std::string_view text);
    [[nodiscard]] bool hasForm(const Call& form) const
    {
        return name == form.name && arguments.size() == form.arguments.size();
    }
};

namespace shapes {

[[nodiscard]] Shape text();
[[nodiscard]] Shape number();
[[nodiscard]] Shape flag();
[[nodiscard]] Shape choice(std::vector<std::string> words);
[[nodiscard]] Shape constant(std::string yaml);
[[nodiscard]] Shape numbers();
[[nodiscard]] Shape words();
[[nodiscard]] Shape distribution(std::vector<std::string> forms);
[[nodiscard]] Shape tuple(std::vector<Shape> parts);
[[nodiscard]] Shape record(std::vector<Shape> parts);
[[nodiscard]] Shape rows(Shape each);
[[nodiscard]] Shape namedRows(std::vector<Shape> parts);
[[nodiscard]] Shape oneOf(std::vector<Shape> alternatives);

/// Two numbers, either of which may be left open.
[[nodiscard]] Shape interval();
/// The name or the number of one of the input's columns.
[[nodiscard]] Shape column();
/// For `Shape::expand`: a value that is no mapping stands for one that has it at `key`.
[[nodiscard]] std::function<Node(const Node&)> shortFor(std::string key);

} // namespace shapes

} // namespace warpfit
