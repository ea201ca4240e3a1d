#include "core/analyses/power/settings/scenario_grid.h"

#include "core/base/text.h"

#include <algorithm>
#include <set>

namespace warpfit::power {
namespace {

constexpr double maxStudyConditions = 100'000;
constexpr std::array variableSections{"design", "truth", "priors", "decision"};

/// Whether a key is inside a boundary, as decision.efficacy.probability.alpha is. Only the boundary's reader can check
/// such a key.
bool isInsideBoundary(const std::string& key, const Schema& schema)
{
    const std::string parent = key.substr(0, key.rfind('.'));
    return parent.ends_with(".probability") && schema.find(parent) != nullptr;
}

void checkKey(const Entry& entry, const std::string& owner, const Schema& schema)
{
    const auto refuseKey = [&](const std::string& problem) { throw InputError(entry.origin.place(), problem, owner); };
    if (!schema.knows(entry.key) && !isInsideBoundary(entry.key, schema))
        refuseKey(concat("unknown ", owner == "grid" ? "grid" : "scenario", " key ", inQuotes(entry.key), ".",
                         schema.suggestionFor(entry.key)));
    if (!canVary(entry.key))
        refuseKey(concat("the ", owner, " cannot vary ", entry.key,
                         ", only the keys inside design, truth, priors and decision."));
}

/// A scenario's entries, with each section that is written as a mapping split into dotted keys.
std::vector<Entry> dottedEntries(const Node& scenario)
{
    std::vector<Entry> entries;
    for (const Entry& entry : scenario.entries) {
        if (!entry.value.isMap() || std::ranges::count(variableSections, entry.key) == 0) {
            entries.push_back(entry);
            continue;
        }
        for (const Entry& inner : entry.value.entries)
            entries.push_back({concat(entry.key, ".", inner.key), inner.origin, inner.value});
    }
    return entries;
}

/// Whether setting `key` has given a varied key a value, or null.
bool isOverridden(const Node& job, const std::string& key, const Entry& varied)
{
    return varied.key == key || (varied.key.starts_with(key + ".") && job.find(varied.key));
}

void overrideGrid(Node& job, const std::string& key)
{
    const Node* given = job.find("grid");
    if (!given || !given->isMap())
        return;
    Node grid = *given;
    std::erase_if(grid.entries, [&](const Entry& axis) { return axis.key == key && !job.find(key); });
    for (Entry& axis : grid.entries) {
        if (!isOverridden(job, key, axis))
            continue;
        const Node value = *job.find(axis.key);
        // If the axis's values are themselves lists, as allocations are, a flat list counts as one value.
        const bool isOneValue = !value.isList() || (std::ranges::any_of(axis.value.items, &Node::isList) &&
                                                    std::ranges::none_of(value.items, &Node::isList));
        axis.value = isOneValue ? Node::list({value}) : value;
        axis.value.origin = value.origin;
        job.set(axis.key, axis.value.items.empty() ? Node() : axis.value.items.front());
    }
    job.set("grid", std::move(grid));
}

void overrideScenarios(Node& job, const std::string& key)
{
    const Node* given = job.find("scenarios");
    if (!given || !given->isList())
        return;
    Node scenarios = *given;
    for (Node& scenario : scenarios.items) {
        const std::vector<Entry> entries = dottedEntries(scenario);
        if (std::ranges::none_of(entries, [&](const Entry& varied) { return isOverridden(job, key, varied); }))
            continue;
        scenario.entries.clear();
        for (const Entry& varied : entries) {
            if (const Node* value = isOverridden(job, key, varied) ? job.find(varied.key) : &varied.value)
                scenario.entries.push_back({varied.key, varied.origin, *value});
        }
    }
    job.set("scenarios", std::move(scenarios));
}

} // namespace

bool canVary(const std::string& key)
{
    return std::ranges::any_of(variableSections,
                               [&key](const char* section) { return key.starts_with(concat(section, ".")); });
}

Variations::Variations(const Settings& settings)
    : m_base(settings.with({{"grid", {}}, {"scenarios", {}}, {"performance", {}}}))
{
    if (const Node* scenarios = settings.root().find("scenarios"))
        readScenarios(*scenarios);
    double count = std::max(static_cast<double>(m_scenarios.size()), 1.0);
    for (const Entry& axis : entriesOf(settings.root().find("grid"))) {
        checkKey(axis, "grid", settings.schema());
        if (axis.value.items.empty())
            throw InputError(
                axis.origin.place(),
                concat("the grid key ", axis.key, " must have a list of one or more values, such as [1, 2]."), "grid");
        if (std::ranges::count(m_keys, axis.key) > 0)
            throw InputError(axis.origin.place(),
                             concat("the grid and the scenarios both vary ", axis.key, ". Leave it to one of them."),
                             "grid");
        m_axes.push_back(axis);
        m_keys.push_back(axis.key);
        count *= static_cast<double>(axis.value.items.size());
    }
    if (count > maxStudyConditions)
        settings.fail(m_axes.empty() ? "scenarios" : "grid",
                      concat("has ", count, " conditions, but the limit is 100,000."));
    m_count = static_cast<std::size_t>(count);
}

void Variations::readScenarios(const Node& scenarios)
{
    for (const Node& scenario : scenarios.items) {
        if (!scenario.isMap())
            refuse(scenario, "scenarios", "a list of mappings, such as {truth.effect: 0.3, design.n_total: 200}");
        Changes& changes = m_scenarios.emplace_back();
        for (const Entry& entry : dottedEntries(scenario)) {
            checkKey(entry, "scenarios", m_base.schema());
            changes.emplace_back(entry.key, entry.value);
            if (std::ranges::count(m_keys, entry.key) == 0)
                m_keys.push_back(entry.key);
        }
    }
}

Changes Variations::changesOf(std::size_t condition) const
{
    Changes fromGrid(m_axes.size());
    for (std::size_t i = m_axes.size(); i-- > 0; condition /= m_axes[i].value.items.size())
        fromGrid[i] = {m_axes[i].key, m_axes[i].value.items[condition % m_axes[i].value.items.size()]};
    Changes changes = m_scenarios.empty() ? Changes() : m_scenarios[condition];
    std::ranges::move(fromGrid, std::back_inserter(changes));
    return changes;
}

Settings Variations::settingsOf(std::size_t condition, const Changes& more) const
{
    Changes changes = changesOf(condition);
    changes.insert(changes.end(), more.begin(), more.end());
    // Shorter keys are applied first, so that a nested key changes the section that a shorter one has set.
    std::ranges::stable_sort(changes, {}, [](const auto& change) { return std::ranges::count(change.first, '.'); });
    const auto inside = std::ranges::stable_partition(
        changes, [this](const auto& change) { return !isInsideBoundary(change.first, m_base.schema()); });
    Settings settings = m_base.with({changes.begin(), inside.begin()});
    for (const auto& [key, value] : inside) {
        const std::size_t dot = key.rfind('.');
        Node boundary = settings.has(key.substr(0, dot)) ? settings.value(key.substr(0, dot)) : Node();
        boundary.set(key.substr(dot + 1), value);
        settings = settings.with({{key.substr(0, dot), boundary}});
    }
    return settings;
}

Node Variations::baseValue(const std::string& key) const
{
    if (const Node* given = m_base.root().find(key))
        return *given;
    const Setting* setting = m_base.schema().find(key);
    return setting && !setting->defaultValue.empty() ? m_base.value(key) : Node();
}

Node Variations::valueOf(const std::string& key, std::size_t condition) const
{
    const Changes changes = changesOf(condition);
    const auto change = std::ranges::find(changes, key, &Changes::value_type::first);
    return change == changes.end() ? baseValue(key) : change->second;
}

std::vector<Node> Variations::valuesOf(const std::string& key) const
{
    if (const auto axis = std::ranges::find(m_axes, key, &Entry::key); axis != m_axes.end())
        return axis->value.items;
    std::vector<Node> values;
    std::set<std::string> seen;
    for (std::size_t i = 0; i < m_scenarios.size() && std::ranges::count(m_keys, key) > 0; ++i) {
        if (Node value = valueOf(key, i * (m_count / m_scenarios.size())); seen.insert(inlineYaml(value)).second)
            values.push_back(std::move(value));
    }
    return values;
}

InputError Variations::blamed(const InputError& error, std::size_t condition) const
{
    if (m_keys.empty())
        return error;
    std::string key = error.key();
    if (std::ranges::count(m_keys, key) > 0)
        key = std::ranges::count(m_axes, key, &Entry::key) > 0 ? "grid" : "scenarios";
    return {error.place(), concat("in condition ", condition + 1, ", ", error.cause()), key};
}

void overrideVariations(Node& job, const std::string& key)
{
    overrideGrid(job, key);
    overrideScenarios(job, key);
}

} // namespace warpfit::power
