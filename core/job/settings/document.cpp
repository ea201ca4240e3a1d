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

bool isListOfMaps(const Node& node)
{
    return std::ranges::any_of(node.items, &Node::isMap);
}

} // namespace warpfit
