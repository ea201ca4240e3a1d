#include "core/job/settings/yaml_edit.h"

#include "core/base/text.h"
#include <algorithm>
#include <utility>

namespace warpfit {
namespace {

using Lines = std::vector<std::string>;

bool holdsValue(std::string_view line)
{
    return !trimmed(line).empty() && !trimmed(line).starts_with('#');
}

bool startsItsLine(const Entry& entry, const Lines& lines)
{
    return lines.at(entry.origin.line - 1).find_first_not_of(' ') + 1 == static_cast<std::size_t>(entry.origin.column);
}

/// The index of the line after an entry's last: those that are indented further belong to it, and a list's dashes.
std::size_t endOf(const Entry& entry, const Lines& lines)
{
    const std::size_t indent = entry.origin.column - 1;
    std::size_t end = entry.origin.line;
    for (std::size_t i = end; i < lines.size(); ++i) {
        if (!holdsValue(lines[i]))
            continue;
        const std::size_t start = lines[i].find_first_not_of(' ');
        if (start < indent || (start == indent && !lines[i].substr(start).starts_with("- ")))
            break;
        end = i + 1;
    }
    return end;
}

/// The comment at the end of a line, with the spaces before it.
std::string trailingComment(const std::string& line)
{
    const auto hash = line.find(" #", line.rfind('"') + 1);
    return hash == std::string::npos ? "" : line.substr(line.find_last_not_of(' ', hash) + 1);
}

Lines indentedEntry(const Entry& entry, std::size_t indent, bool onOneLine)
{
    const Node map{.kind = Node::Kind::Map, .entries = {entry}};
    const std::string flow = inlineYaml(map);
    Lines lines = onOneLine ? Lines{flow.substr(1, flow.size() - 2)} : split(trimmed(blockYaml(map)), '\n');
    for (std::string& line : lines)
        line.insert(0, indent, ' ');
    return lines;
}

/// A block list's items, each as its lines with the comments above it. None if it is written otherwise.
std::vector<Lines> itemsOf(const Entry& entry, const Lines& lines)
{
    std::vector<Lines> items;
    Lines comments;
    std::size_t indent = 0;
    for (std::size_t i = entry.origin.line; i < endOf(entry, lines); ++i) {
        comments.push_back(lines[i]);
        if (!holdsValue(lines[i]))
            continue;
        const std::size_t start = lines[i].find_first_not_of(' ');
        if (lines[i].substr(start).starts_with("- ") && (items.empty() || start == indent)) {
            items.emplace_back();
            indent = start;
        }
        if (items.empty())
            return {};
        std::ranges::move(std::exchange(comments, {}), std::back_inserter(items.back()));
    }
    return items.size() == entry.value.items.size() ? items : std::vector<Lines>();
}

/// The lines for `list`, in which each item that was there before has its old ones. An item that was changed in its
/// place keeps its comments.
Lines rewrittenList(const Entry& old, std::vector<Lines> written, const Node& list, const Lines& lines)
{
    const auto dashOf = [](Lines& item) { return std::ranges::find_if(item, holdsValue); };
    const std::string indent(dashOf(written.front())->find('-'), ' ');
    std::vector<Lines> items(list.items.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
        for (std::size_t was = 0; was < written.size() && items[i].empty(); ++was) {
            if (sameContent(old.value.items[was], list.items[i]))
                items[i] = std::exchange(written[was], {});
        }
    }
    Lines fresh{lines[old.origin.line - 1]};
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (items[i].empty()) {
            const bool hadPlace = items.size() == written.size() && !written[i].empty();
            if (hadPlace)
                items[i].assign(written[i].begin(), dashOf(written[i]));
            items[i].push_back(
                concat(indent, "- ", inlineYaml(list.items[i]), hadPlace ? trailingComment(*dashOf(written[i])) : ""));
        }
        std::ranges::move(items[i], std::back_inserter(fresh));
    }
    return fresh;
}

/// Makes the lines of the block map `before` say what `after` does. They differ in one entry.
void rewrite(Lines& lines, const Node& before, const Node& after)
{
    for (const Entry& old : before.entries) {
        const Entry* changed = after.entry(old.key);
        if (changed && sameContent(old.value, changed->value))
            continue;
        if (changed && changed->value.isMap() && !old.value.entries.empty() &&
            startsItsLine(old.value.entries.front(), lines)) {
            rewrite(lines, old.value, changed->value);
            return;
        }
        const auto first = lines.begin() + old.origin.line - 1;
        Lines fresh = changed ? indentedEntry(*changed, old.origin.column - 1,
                                              !old.value.isNull() && !isListOfMaps(changed->value))
                              : Lines{};
        if (changed)
            fresh.front() += trailingComment(*first);
        if (const std::vector<Lines> items = itemsOf(old, lines);
            changed && !changed->value.items.empty() && !items.empty())
            fresh = rewrittenList(old, items, changed->value, lines);
        const auto at = lines.erase(first, lines.begin() + static_cast<std::ptrdiff_t>(endOf(old, lines)));
        lines.insert(at, fresh.begin(), fresh.end());
        return;
    }
    if (!before.entries.empty() && after.entries.size() > before.entries.size()) {
        const Entry& last = before.entries.back();
        const Lines fresh = indentedEntry(after.entries.back(), last.origin.column - 1, false);
        lines.insert(lines.begin() + static_cast<std::ptrdiff_t>(endOf(last, lines)), fresh.begin(), fresh.end());
    }
}

bool says(const std::string& text, const Node& wanted)
{
    try {
        return sameContent(parseYaml(text, "job"), wanted);
    } catch (const InputError&) {
        return false;
    }
}

} // namespace

std::string editedYaml(const std::string& text, std::string_view dottedKey, const std::optional<Node>& value)
{
    const Node before = parseYaml(text, "job");
    Node after = before;
    if (value)
        after.set(dottedKey, *value);
    else
        after.remove(dottedKey);

    Lines lines = split(text, '\n');
    rewrite(lines, before, after);
    const std::string edited = join(lines, "\n");
    return says(edited, after) ? edited : blockYaml(after);
}

} // namespace warpfit
