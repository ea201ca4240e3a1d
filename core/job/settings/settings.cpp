#include "core/job/settings/settings.h"

#include "core/base/system.h"
#include "core/base/text.h"

#include <algorithm>
#include <map>

namespace warpfit {
namespace {

namespace fs = std::filesystem;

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

Settings::Settings(Node root, const Schema& schema, fs::path folder, NamedArrays arrays)
    : m_root(std::move(root)), m_schema(&schema), m_folder(std::move(folder)), m_arrays(std::move(arrays))
{
    schema.check(m_root);
    for (const auto& [name, array] : m_arrays)
        requireWholeArray(name, array);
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

std::size_t Settings::choiceIndex(std::string_view key) const
{
    const std::vector<std::string>& choices = m_schema->find(key)->choices;
    return std::ranges::find(choices, text(key)) - choices.begin();
}

InputList Settings::inputs(const std::string& key) const
{
    const Node given = value(key);
    InputList list{placeOf(key), {}, given.isList() || given.text.find_first_of("*?") != std::string::npos};
    for (const Node& name : given.isList() ? given.items : std::vector{given}) {
        const auto array = m_arrays.find(name.text);
        list.names.push_back(
            {array == m_arrays.end() ? Input{pathFrom(m_folder, name.text)} : Input{name.text, array->second},
             name.origin.place()});
    }
    return list;
}

std::vector<fs::path> Settings::files(const std::string& key) const
{
    std::vector<fs::path> paths;
    for (const Input& input : inputs(key).resolve()) {
        if (!input.array)
            paths.push_back(input.path);
    }
    return paths;
}

Settings Settings::with(const std::vector<std::pair<std::string, Node>>& changes) const
{
    Settings changed = *this;
    for (const auto& [key, value] : changes) {
        m_schema->check(value, key);
        if (value.isNull() && std::ranges::count(m_schema->optional, key) > 0)
            changed.m_root.remove(key); // an empty section, once written, would turn it on
        else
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

std::vector<Warning> Settings::unusedKeys() const
{
    std::map<std::string, std::vector<std::string>> keysByCause;
    for (const Setting* setting : m_schema->settings()) {
        if (has(setting->key) && !holds(setting->usedWhen, m_root, *m_schema))
            keysByCause[setting->usedWhen.key].push_back(setting->key);
    }
    std::vector<Warning> warnings;
    warnings.reserve(keysByCause.size());
    for (const auto& [cause, keys] : keysByCause)
        warnings.push_back(
            {concat("Ignored, because ", cause, " is ", text(cause), ": ", join(keys, ", "), "."), keys});
    return warnings;
}

SettingPlace Settings::placeOf(const std::string& key) const
{
    const Node* nearby = nullptr;
    for (std::string_view part = key; !nearby && !part.empty();) {
        nearby = m_root.find(part);
        const auto dot = part.rfind('.');
        part = part.substr(0, dot == std::string_view::npos ? 0 : dot);
    }
    return {key, (nearby ? nearby : &m_root)->origin.place()};
}

Node Settings::resolved() const
{
    Node job = m_root;
    for (const Setting* setting : m_schema->settings()) {
        if (!setting->defaultValue.empty() && applies(*setting, m_root, *m_schema) &&
            takesDefault(m_root, setting->key, *m_schema))
            job.set(setting->key, value(setting->key));
    }
    return withPaths(std::move(job), *m_schema, [this](const fs::path& path) {
        return m_arrays.contains(path) ? path : fs::absolute(pathFrom(m_folder, path));
    });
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

} // namespace warpfit
