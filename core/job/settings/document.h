#pragma once

// A YAML document as a tree that remembers where each value was written.

#include "core/base/errors.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

namespace warpfit {

/// A place in a document, cheap to copy.
struct Origin {
    std::shared_ptr<const std::string> source;
    int line = 0;
    int column = 0;

    [[nodiscard]] Place place() const { return {source ? *source : "job", line, column}; }
};

struct Entry;

struct Node {
    enum class Kind : std::uint8_t { Null, Scalar, List, Map };

    Kind kind = Kind::Null;
    bool quoted = false; ///< a scalar that is text whatever it looks like
    std::string text;
    std::vector<Node> items;
    std::vector<Entry> entries;
    Origin origin;

    /// A scalar that means what it looks like: a number, a word.
    [[nodiscard]] static Node plain(std::string text);
    /// A scalar that is text.
    [[nodiscard]] static Node string(std::string text);
    [[nodiscard]] static Node list(std::vector<Node> items);

    [[nodiscard]] bool isNull() const { return kind == Kind::Null; }
    [[nodiscard]] bool isScalar() const { return kind == Kind::Scalar; }
    [[nodiscard]] bool isList() const { return kind == Kind::List; }
    [[nodiscard]] bool isMap() const { return kind == Kind::Map; }

    /// This map's entry with exactly this key.
    [[nodiscard]] const Entry* entry(std::string_view key) const;
    /// The value at a dotted key; null if there is none, or it is YAML's null.
    [[nodiscard]] const Node* find(std::string_view dottedKey) const;
    /// The value of this map's `key`, added if need be. Throws an InputError at `asker` if this is no map.
    Node& child(std::string_view key, const Origin& asker);
    /// Sets the value at a dotted key, making maps on the way.
    void set(std::string_view dottedKey, Node value);
    /// Removes the value at a dotted key, and the maps that this leaves empty.
    void remove(std::string_view dottedKey);
};

struct Entry {
    std::string key;
    Origin origin; ///< of the key
    Node value;
};

/// Whether the two hold the same values, wherever those were written.
[[nodiscard]] bool sameContent(const Node& a, const Node& b);

/// Throws InputError for bad YAML, a repeated key, and a document over the limits on size, depth and values.
[[nodiscard]] Node parseYaml(std::string_view text, const std::string& source);
/// The value of `--set key=value` or of a form's field. Its origin is `source`, with no position.
[[nodiscard]] Node parseValue(std::string_view text, const std::string& source);
/// A job file's text as UTF-8, whether it is saved as that, with or without a mark, or as UTF-16.
[[nodiscard]] std::string readJobText(const std::filesystem::path& path);

/// The value on one line.
[[nodiscard]] std::string inlineYaml(const Node& node);
/// A map with a line for each value, or a list with one for each item.
[[nodiscard]] std::string blockYaml(const Node& node);
/// Whether a list is easier to read with a line for each item.
[[nodiscard]] bool isListOfMaps(const Node& node);

} // namespace warpfit
