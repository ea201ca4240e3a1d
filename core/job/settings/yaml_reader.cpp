// Builds our tree from yaml-cpp's events. Its own tree takes repeated keys and expands aliases without limit.

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/files/text_encoding.h"
#include "core/io/files/zero_tail.h"
#include "core/job/settings/document.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

namespace warpfit {
namespace {

constexpr std::size_t maxBytes = 1'000'000;
constexpr std::size_t deepest = 32;
constexpr std::size_t maxValues = 1'000'000;
constexpr std::size_t maxExpandedBytes = 64'000'000;

void checkSize(std::uint64_t bytes, const std::string& source)
{
    if (bytes > maxBytes)
        throw InputError({source}, concat("the job is ", groupedNumber(static_cast<std::int64_t>(bytes)),
                                          " bytes long, but the limit is 1 MB."));
}

/// What a value comes to with its aliases expanded.
struct Extent {
    std::size_t values = 0;
    std::size_t bytes = 0;
    std::size_t depth = 0;
};

/// A value whose aliases are still shared, so that the limits can be checked before any is expanded.
struct Draft {
    Node shell;
    std::vector<std::shared_ptr<const Draft>> children; ///< a map's keys and values in turn
    Extent extent;

    [[nodiscard]] Node expanded() const
    {
        Node node = shell;
        std::set<std::string_view> keys;
        for (std::size_t i = 0; i < children.size(); ++i) {
            if (node.isList()) {
                node.items.push_back(children[i]->expanded());
                continue;
            }
            const Node& key = children[i++]->shell;
            if (!key.isScalar())
                throw InputError(key.origin.place(), "a key must be a word.");
            if (!keys.insert(key.text).second) {
                throw InputError(key.origin.place(),
                                 concat("the key ", inQuotes(key.text), " is repeated; it is first on line ",
                                        node.entry(key.text)->origin.line, ". Keep one of them."));
            }
            node.entries.push_back({key.text, key.origin, children.at(i)->expanded()});
        }
        return node;
    }
};

class TreeBuilder final : public YAML::EventHandler {
public:
    TreeBuilder(const std::string& source, bool withPositions)
        : m_source(std::make_shared<const std::string>(source)), m_withPositions(withPositions)
    {
    }

    [[nodiscard]] Node root() const { return m_root ? m_root->expanded() : Node{.origin = {m_source}}; }
    [[nodiscard]] Origin originOf(const YAML::Mark& mark) const
    {
        return m_withPositions ? Origin{m_source, mark.line + 1, mark.column + 1} : Origin{m_source};
    }

    void OnDocumentStart(const YAML::Mark& mark) override
    {
        if (m_root)
            throw InputError(originOf(mark).place(), "more follows the end of the job. A job is one YAML document.");
    }
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override
    {
        open({}, mark, anchor);
        close();
    }

    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override
    {
        open(tag == "!" || tag.ends_with(":str") ? Node::string(value) : Node::plain(value), mark, anchor);
        close();
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override
    {
        const auto found = m_anchors.find(anchor);
        if (found == m_anchors.end())
            throw InputError(originOf(mark).place(),
                             concat("this alias holds itself, but the limit on nesting is ", deepest, "."));
        count(found->second->extent, mark);
        attach(found->second);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override
    {
        open({.kind = Node::Kind::List}, mark, anchor);
    }
    void OnSequenceEnd() override { close(); }

    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override
    {
        open({.kind = Node::Kind::Map}, mark, anchor);
    }
    void OnMapEnd() override { close(); }

private:
    void count(Extent added, const YAML::Mark& mark)
    {
        m_total.values += added.values;
        m_total.bytes += added.bytes;
        if (m_open.size() + added.depth > deepest)
            throw InputError(originOf(mark).place(),
                             concat("the job is nested too deeply; the limit is ", deepest, " levels."));
        if (m_total.values > maxValues || m_total.bytes > maxExpandedBytes) {
            throw InputError(originOf(mark).place(), "with its aliases expanded, the job is over the limit of a "
                                                     "million (1,000,000) values and 64 MB of text.");
        }
    }

    void open(Node shell, const YAML::Mark& mark, YAML::anchor_t anchor)
    {
        shell.origin = originOf(mark);
        const Extent extent{1, shell.text.size(), shell.isList() || shell.isMap() ? 1U : 0U};
        count(extent, mark);
        m_open.emplace_back(std::make_shared<Draft>(Draft{std::move(shell), {}, extent}), anchor);
    }

    void close()
    {
        const auto [draft, anchor] = m_open.back();
        m_open.pop_back();
        if (anchor != YAML::NullAnchor)
            m_anchors[anchor] = draft;
        attach(draft);
    }

    void attach(const std::shared_ptr<const Draft>& draft)
    {
        if (m_open.empty()) {
            m_root = draft;
            return;
        }
        Draft& parent = *m_open.back().first;
        parent.children.push_back(draft);
        parent.extent.values += draft->extent.values;
        parent.extent.bytes += draft->extent.bytes;
        parent.extent.depth = std::max(parent.extent.depth, draft->extent.depth + 1);
    }

    std::shared_ptr<const std::string> m_source;
    bool m_withPositions;
    std::vector<std::pair<std::shared_ptr<Draft>, YAML::anchor_t>> m_open;
    std::map<YAML::anchor_t, std::shared_ptr<const Draft>> m_anchors;
    std::shared_ptr<const Draft> m_root;
    Extent m_total;
};

/// Names the characters that break YAML but cannot be seen, if the line has one.
std::string invisibleCause(std::string_view text, std::size_t lineIndex)
{
    const std::vector<std::string> lines = split(text, '\n');
    const std::string line = lineIndex < lines.size() ? lines[lineIndex] : "";
    if (line.find('\t') < line.find_first_not_of(" \t"))
        return " The line is indented with a tab; use spaces.";
    return line.find("\u00A0") == std::string::npos ? "" : " The line has a no-break space; use a plain one.";
}

/// YAML takes a pattern such as *.csv for a reference to an anchor.
std::string patternAdvice(std::string_view text, const YAML::Exception& error)
{
    const std::string_view rest = text.substr(std::min<std::size_t>(error.mark.pos, text.size()));
    if (error.msg.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR) && rest.starts_with('*'))
        return concat(" If that is a pattern for files, quote it: \"", rest.substr(0, rest.find_first_of(" \t\r\n,]}")),
                      "\".");
    const bool isAlias = error.msg == YAML::ErrorMsg::ALIAS_NOT_FOUND || error.msg == YAML::ErrorMsg::CHAR_IN_ALIAS;
    return isAlias ? " If that is a pattern for files, quote it, as in \"*.csv\"." : "";
}

Node parse(std::string_view text, const std::string& source, bool withPositions)
{
    checkSize(text.size(), source);
    TreeBuilder builder(source, withPositions);
    std::istringstream stream{std::string(text)};
    try {
        YAML::Parser parser(stream);
        while (parser.HandleNextDocument(builder)) {
        }
    } catch (const YAML::Exception& error) {
        throw InputError(builder.originOf(error.mark).place(),
                         concat("this is not valid YAML: ", error.msg, ".", invisibleCause(text, error.mark.line),
                                patternAdvice(text, error)));
    }
    return builder.root();
}

} // namespace

Node parseYaml(std::string_view text, const std::string& source)
{
    return parse(text, source, true);
}

Node parseValue(std::string_view text, const std::string& source)
{
    return parse(text, source, false);
}

std::string readJobText(const std::filesystem::path& path)
{
    const InputFile file(path);
    checkSize(file.size(), path.string());
    const std::string bytes = file.head(maxBytes);
    auto [text, bytesLeft] = decodeText(bytes, encodingOf(bytes));
    if (bytesLeft > 0)
        throw InputError({path.string()}, concat("byte ", bytes.size() - bytesLeft,
                                                 " is not text. A job is a YAML file, "
                                                 "best saved as UTF-8, that names its data as `input`."));
    if (const auto zero = text.find('\0'); zero < text.find_last_not_of('\0') + 1)
        throw InputError({path.string()},
                         concat("byte ", zero, " is not text. A job is a YAML file that names its data as `input`."));
    removePadding(text, path);
    if (text.find('\n') == std::string::npos)
        std::ranges::replace(text, '\r', '\n');
    return std::move(text);
}

} // namespace warpfit
