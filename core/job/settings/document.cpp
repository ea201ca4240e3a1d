#include "core/job/settings/document.h"

#include "core/base/text.h"

#include <algorithm>

namespace warpfit {
namespace {

/// "a" and "b.c" of "a.b.c".
std::pair<std::string_view, std::string_view> firstAndRest(std::string_view dottedKey)
{
    const auto dot = dottedKey.find('.');
    return {dottedKey.substr(0, dot), dot == std::string_view::npos ? "" : dottedKey.substr(dot + 1)};
}

std::string scalarYaml(const std::string& text, bool quoted)
{
    const bool special = text.empty() || text != trimmed(text) || text.find_first_of("?&*!|>%@`~") == 0 ||
                         text == "-" || text.starts_with("- ") ||
                         text.find_first_of("[]{},#\"'\\") != std::string::npos ||
                         text.find(": ") != std::string::npos || text.ends_with(':') ||
                         std::ranges::any_of(text, [](unsigned char letter) { return letter < ' '; });
    const bool looksTyped =
        parseNumber(text) || text == "true" || text == "false" || text == "null" || text == "Null" || text == "NULL";
    if (!special && !(quoted && looksTyped))
        return text;
    std::string yaml = "\"";
    for (const char letter : text) {
        const auto code = static_cast<unsigned char>(letter);
        if (code < ' ')
            yaml += concat("\\x", code / 16, "0123456789abcdef"[code % 16]);
        else
            yaml += concat(letter == '"' || letter == '\\' ? "\\" : "", letter);
    }
    return yaml + '"';
}

void appendBlock(std::string& yaml, const Node& node, std::size_t indent)
{
    for (const Node& item : node.items) {
        const std::string text = inlineYaml(item);
        yaml += concat(std::string(indent, ' '), "- ",
                       item.entries.size() == 1 ? text.substr(1, text.size() - 2) : text, "\n");
    }
    for (const Entry& entry : node.entries) {
        yaml += concat(std::string(indent, ' '), scalarYaml(entry.key, false), ":");
        if (entry.value.entries.empty() && !isListOfMaps(entry.value)) {
            yaml += concat(" ", inlineYaml(entry.value), "\n");
        } else {
            yaml += '\n';
            appendBlock(yaml, entry.value, indent + 2);
        }
    }
}

} // namespace

Node Node::plain(std::string text)
{
    return {.kind = Kind::Scalar, .text = std::move(text)};
}

Node Node::string(std::string text)
{
    return {.kind = Kind::Scalar, .quoted = true, .text = std::move(text)};
}

Node Node::list(std::vector<Node> items)
{
    return {.kind = Kind::List, .items = std::move(items)};
}

const Entry* Node::entry(std::string_view key) const
{
    const auto found = std::ranges::find(entries, key, &Entry::key);
    return found == entries.end() ? nullptr : &*found;
}

const Node* Node::find(std::string_view dottedKey) const
{
    const auto [first, rest] = firstAndRest(dottedKey);
    const Entry* found = entry(first);
    if (!found || found->value.isNull())
        return nullptr;
    return rest.empty() ? &found->value : found->value.find(rest);
}

Node& Node::child(std::string_view key, const Origin& asker)
{
    if (!isMap() && !isNull())
        throw InputError(asker.place(), concat(key, " cannot be set inside ", inQuotes(inlineYaml(*this)),
                                               ", which is not a mapping."));
    if (!origin.source)
        origin = asker;
    kind = Kind::Map;
    const auto found = std::ranges::find(entries, key, &Entry::key);
    return found == entries.end() ? entries.emplace_back(Entry{std::string(key), asker, {}}).value : found->value;
}

void Node::set(std::string_view dottedKey, Node value)
{
    Node* target = this;
    for (const std::string& key : split(dottedKey, '.'))
        target = &target->child(key, value.origin);
    *target = std::move(value);
}

void Node::remove(std::string_view dottedKey)
{
    const auto [first, rest] = firstAndRest(dottedKey);
    const auto found = std::ranges::find(entries, first, &Entry::key);
    if (found == entries.end())
        return;
    if (!rest.empty())
        found->value.remove(rest);
    if (rest.empty() || (found->value.isMap() && found->value.entries.empty()))
        entries.erase(found);
}

bool sameContent(const Node& a, const Node& b)
{
    const auto sameEntry = [](const Entry& x, const Entry& y) {
        return x.key == y.key && sameContent(x.value, y.value);
    };
    return a.kind == b.kind && a.text == b.text && std::ranges::equal(a.items, b.items, sameContent) &&
           std::ranges::equal(a.entries, b.entries, sameEntry);
}

std::string inlineYaml(const Node& node)
{
    if (node.isNull())
        return "null";
    if (node.isScalar())
        return scalarYaml(node.text, node.quoted);
    std::vector<std::string> parts;
    parts.reserve(node.items.size() + node.entries.size());
    for (const Node& item : node.items)
        parts.push_back(inlineYaml(item));
    for (const Entry& entry : node.entries)
        parts.push_back(concat(scalarYaml(entry.key, false), ": ", inlineYaml(entry.value)));
    return node.isList() ? concat("[", join(parts, ", "), "]") : concat("{", join(parts, ", "), "}");
}

std::string blockYaml(const Node& node)
{
    std::string yaml;
    appendBlock(yaml, node, 0);
    return yaml;
}

bool isListOfMaps(const Node& node)
{
    return std::ranges::any_of(node.items, &Node::isMap);
}

} // namespace warpfit
