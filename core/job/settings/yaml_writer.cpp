#include "core/base/text.h"
#include "core/job/settings/document.h"

#include <yaml-cpp/yaml.h>

namespace warpfit {
namespace {

/// Whether YAML would take the text for a number or a truth value if it had no quotes.
bool looksTyped(const std::string& text)
{
    bool truth = false;
    return parseNumber(text) || YAML::convert<bool>::decode(YAML::Node(text), truth);
}

void emitInline(YAML::Emitter& out, const Node& node)
{
    if (node.isNull()) {
        out << YAML::LowerNull << YAML::Null;
    } else if (node.isScalar()) {
        out << (node.quoted && looksTyped(node.text) ? YAML::DoubleQuoted : YAML::Auto) << node.text;
    } else {
        out << YAML::Flow << (node.isList() ? YAML::BeginSeq : YAML::BeginMap);
        for (const Node& item : node.items)
            emitInline(out, item);
        for (const Entry& entry : node.entries)
            emitInline(out << entry.key, entry.value);
        out << (node.isList() ? YAML::EndSeq : YAML::EndMap);
    }
}

void emitBlock(YAML::Emitter& out, const Node& node)
{
    out << (node.isList() ? YAML::BeginSeq : YAML::BeginMap);
    for (const Node& item : node.items) {
        if (item.entries.size() != 1) {
            emitInline(out, item);
            continue;
        }
        emitInline(out << YAML::BeginMap << item.entries.front().key, item.entries.front().value);
        out << YAML::EndMap;
    }
    for (const Entry& entry : node.entries) {
        const bool isShort = entry.value.entries.empty() && !isListOfMaps(entry.value);
        (isShort ? emitInline : emitBlock)(out << entry.key, entry.value);
    }
    out << (node.isList() ? YAML::EndSeq : YAML::EndMap);
}

} // namespace

std::string inlineYaml(const Node& node)
{
    // It is written as a list's item, so that it may stand inside brackets too.
    YAML::Emitter out;
    emitInline(out << YAML::Flow << YAML::BeginSeq, node);
    return out.c_str() + 1;
}

std::string blockYaml(const Node& node)
{
    if (node.items.empty() && node.entries.empty())
        return {};
    YAML::Emitter out;
    emitBlock(out, node);
    return concat(out.c_str(), "\n");
}

} // namespace warpfit
