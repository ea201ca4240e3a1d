#include "core/job/settings/settings.h"

#include "core/base/system.h"
#include "core/base/text.h"

#include <algorithm>
#include <map>

namespace warpfit {
namespace {

namespace fs = std::filesystem;

/// Text that sorts naturally: numbers are padded to one length, and a name ends (at its dot) before any letter.
std::string naturalKey(const std::string& name)
{
    constexpr std::size_t paddedDigits = 24;
    std::string key;
    for (std::size_t at = 0; at < name.size();) {
        const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
        if (digits > 0)
            key += std::string(paddedDigits - std::min(digits, paddedDigits), '0') + name.substr(at, digits);
        else
            key += name[at] == '.' ? '\1' : name[at];
        at += std::max<std::size_t>(digits, 1);
    }
    return key;
}

std::string globEscaped(const std::string& text)
{
    std::string pattern;
    for (const char letter : text)
        pattern += concat(std::string_view("*?[\\").find(letter) == std::string_view::npos ? "" : "\\", letter);
    return pattern;
}

std::vector<fs::path> filesNamed(const fs::path& path)
{
    std::error_code ignored;
    if (fs::exists(path, ignored))
        return {path};
    // Folders that exist are taken literally, even if their names hold brackets.
    fs::path literal;
    fs::path pattern;
    for (const fs::path& part : path) {
        if (pattern.empty() && fs::exists(literal / part, ignored))
            literal /= part;
        else
            pattern /= part;
    }
    std::vector<fs::path> matches = matchingFiles(globEscaped(literal.string()) / pattern);
    std::ranges::sort(matches, inNaturalOrder);
    return matches;
}

bool holds(const Condition& when, const Node& job, const Schema& schema)
{
    if (when.key.empty())
        return true;
    const Node* given = job.find(when.key);
    return std::ranges::count(when.values, given ? given->text : schema.find(when.key)->defaultValue) > 0;
}

/// Whether a default may be written at `key`: not inside a list, nor in an optional section that the job leaves out.
bool takesDefault(const Node& job, const std::string& key, const Schema& schema)
{
    const auto isOff = [&](const std::string& group) {
        return key.starts_with(group + ".") && !job.find(group) && !job.entry(group);
    };
    const Node* parent = job.find(key.substr(0, key.rfind('.') + 1));
    return std::ranges::none_of(schema.optional, isOff) && !(parent && parent->isList());
}

} // namespace

Settings::Settings(Node root, const Schema& schema, fs::path folder)
    : m_root(std::move(root)), m_schema(&schema), m_folder(std::move(folder))
{
    schema.check(m_root);
}

Node Settings::value(std::string_view key) const
{
    if (const Node* given = m_root.find(key))
        return *given;
    const Setting* setting = m_schema->find(key);
    if (!setting)
        throw std::logic_error(concat("no setting ", key, " is declared"));
    return setting->defaultValue.starts_with('[') ? parseValue(setting->defaultValue, "default")
                                                  : Node::plain(setting->defaultValue);
}

std::string Settings::text(std::string_view key) const
{
    return value(key).text;
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): the schema has checked these values
double Settings::number(std::string_view key) const
{
    return optionalNumber(key).value();
}

std::int64_t Settings::integer(std::string_view key) const
{
    return parseInteger(text(key)).value();
}

bool Settings::flag(std::string_view key) const
{
    return parseBoolean(text(key)).value();
}

std::vector<double> Settings::numbers(std::string_view key) const
{
    std::vector<double> values;
    for (const Node& item : value(key).items)
        values.push_back(parseNumber(item.text).value());
    return values;
}
// NOLINTEND(bugprone-unchecked-optional-access)

std::optional<double> Settings::optionalNumber(std::string_view key) const
{
    return parseNumber(text(key));
}

std::array<double, 2> Settings::interval(std::string_view key, std::array<double, 2> whole) const
{
    const Node given = value(key);
    for (std::size_t i = 0; i < given.items.size(); ++i)
        whole.at(i) = parseNumber(given.items[i].text).value_or(whole.at(i));
    return whole;
}

std::vector<fs::path> Settings::files(std::string_view key) const
{
    const Node given = value(key);
    std::vector<fs::path> paths;
    for (const Node& name : given.isList() ? given.items : std::vector{given}) {
        const fs::path path = pathFrom(m_folder, name.text);
        const std::vector<fs::path> some = filesNamed(path);
        if (some.empty()) {
            throw InputError(name.origin.place(), concat(key, " names ", path.string(), ", but there is no such file."),
                             std::string(key));
        }
        paths.insert(paths.end(), some.begin(), some.end());
    }
    return paths;
}

Settings Settings::with(const std::vector<std::pair<std::string, Node>>& changes) const
{
    Settings changed = *this;
    for (const auto& [key, value] : changes) {
        m_schema->check(value, key);
        changed.m_root.set(key, value);
    }
    return changed;
}

std::vector<Settings> Settings::each(const std::string& key) const
{
    const Node* given = m_root.find(key);
    if (!given)
        return {};
    if (!given->isList())
        return {*this};
    std::vector<Settings> all;
    all.reserve(given->items.size());
    for (const Node& item : given->items)
        all.push_back(with({{key, item}}));
    return all;
}

void Settings::checkPresence() const
{
    for (const Section& section : m_schema->sections) {
        for (const Setting& setting : section.settings) {
            const Condition& when = setting.appliesWhen;
            if (applies(setting, m_root, *m_schema)) {
                if (setting.required && !has(setting.key))
                    fail(setting.key, concat("is missing. It must be ", setting.expectation(), "."));
            } else if (has(setting.key) && !holds(when, m_root, *m_schema) &&
                       holds(setting.usedWhen, m_root, *m_schema)) {
                fail(setting.key, concat("applies only where ", when.key, " is ", alternatives(when.values),
                                         ", but that is ", text(when.key), ". Change one or remove the other."));
            }
        }
    }
}

std::vector<std::string> Settings::unusedKeys() const
{
    std::map<std::string, std::vector<std::string>> keysByCause;
    for (const Setting* setting : m_schema->settings()) {
        if (has(setting->key) && !holds(setting->usedWhen, m_root, *m_schema))
            keysByCause[setting->usedWhen.key].push_back(setting->key);
    }
    std::vector<std::string> warnings;
    warnings.reserve(keysByCause.size());
    for (const auto& [cause, keys] : keysByCause)
        warnings.push_back(concat("Ignored, because ", cause, " is ", text(cause), ": ", join(keys, ", "), "."));
    return warnings;
}

void Settings::fail(const std::string& key, std::string_view problem) const
{
    const Node* nearby = nullptr;
    for (std::string_view part = key; !nearby && !part.empty();) {
        nearby = m_root.find(part);
        const auto dot = part.rfind('.');
        part = part.substr(0, dot == std::string_view::npos ? 0 : dot);
    }
    throw InputError((nearby ? nearby : &m_root)->origin.place(), concat(key, " ", problem), key);
}

Node Settings::resolved() const
{
    Node job = m_root;
    for (const Setting* setting : m_schema->settings()) {
        if (!setting->defaultValue.empty() && applies(*setting, m_root, *m_schema) &&
            takesDefault(m_root, setting->key, *m_schema))
            job.set(setting->key, value(setting->key));
    }
    return withPaths(std::move(job), *m_schema,
                     [this](const fs::path& path) { return fs::absolute(pathFrom(m_folder, path)); });
}

bool applies(const Setting& setting, const Node& job, const Schema& schema)
{
    return holds(setting.appliesWhen, job, schema) && holds(setting.usedWhen, job, schema);
}

Node withPaths(Node job, const Schema& schema, const std::function<fs::path(const fs::path&)>& change)
{
    for (const Setting* setting : schema.settings()) {
        const Node* given = job.find(setting->key);
        if (!given || !setting->namesFiles(*given))
            continue;
        Node changed = *given;
        for (Node& name : changed.isList() ? std::span(changed.items) : std::span(&changed, 1))
            name = Node::string(change(name.text).string());
        job.set(setting->key, std::move(changed));
    }
    return job;
}

fs::path pathFrom(const fs::path& folder, const fs::path& path)
{
    const std::optional<std::string> home = environmentVariable("HOME");
    return home && path.native().starts_with("~/") ? fs::path(*home + path.native().substr(1)) : folder / path;
}

bool inNaturalOrder(const fs::path& a, const fs::path& b)
{
    return std::pair(naturalKey(a.string()), a) < std::pair(naturalKey(b.string()), b);
}

} // namespace warpfit
