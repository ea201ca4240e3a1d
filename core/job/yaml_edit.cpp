#include "core/job/yaml_edit.h"

#include "core/base/text.h"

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
