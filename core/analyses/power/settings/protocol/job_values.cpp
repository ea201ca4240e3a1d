#include "core/analyses/power/settings/protocol/job_values.h"

#include "core/base/text.h"

#include <map>

namespace warpfit::power {
namespace {

std::string boundaryInWords(const Node& boundary)
{
    const std::map<std::string, std::string> names{{"obf", "O'Brien-Fleming"},
                                                   {"pocock", "Pocock"},
                                                   {"hsd", "Hwang-Shih-DeCani"},
                                                   {"wang_tsiatis", "Wang-Tsiatis"}};
    std::string type;
    std::vector<std::string> numbers;
    for (const Entry& entry : boundary.entries) {
        if (entry.key == "type")
            type = entry.value.text;
        else
            numbers.push_back(concat(entry.key == "alpha" ? "one-sided alpha" : entry.key, " ", entry.value.text));
    }
    const bool spends = boundary.find("alpha") && type != "wang_tsiatis";
    return concat("the ", names.contains(type) ? names.at(type) : type, spends ? " spending" : "", " boundary (",
                  join(numbers, ", "), ")");
}

std::string said(const Node& value, const std::string& separator)
{
    if (value.find("weight") && value.find("prior"))
        return concat(value.find("prior")->text, " with the weight ", value.find("weight")->text);
    if (value.isMap())
        return value.find("type") ? boundaryInWords(value) : inlineYaml(value);
    if (!value.isList())
        return value.isNull() ? "none" : (value.text == "pilot" ? "the pilot data's estimate" : value.text);
    std::vector<std::string> items(value.items.size());
    std::ranges::transform(value.items, items.begin(), [](const Node& item) { return said(item, ", "); });
    return join(items, separator);
}

Variations variationsOf(const Settings& settings)
{
    const std::string task = settings.text("task");
    return Variations(task == "analyse" || task == "rescore" || task == "train"
                          ? settings.with({{"grid", {}}, {"scenarios", {}}})
                          : settings);
}

} // namespace

JobValues::JobValues(const Settings& job) : settings(job), m_variations(variationsOf(job)) {}

JobValues JobValues::of(const Settings& criterion) const
{
    JobValues values = *this;
    values.settings = criterion;
    return values;
}

std::vector<Node> JobValues::all(const std::string& key) const
{
    return varies(key) ? m_variations.valuesOf(key) : std::vector{settings.value(key)};
}

std::string JobValues::operator()(const std::string& key, const std::string& separator) const
{
    constexpr std::size_t maxListed = 8;
    if (!varies(key))
        return said(settings.value(key), separator);
    std::vector<std::string> values;
    for (const Node& value : m_variations.valuesOf(key))
        values.push_back(value.isList() && separator == ", " ? concat("(", said(value, separator), ")")
                                                             : said(value, separator));
    return values.size() > maxListed ? concat(values.front(), " … ", values.back(), " (", values.size(), " values)")
                                     : alternatives(values);
}

std::string JobValues::ifGiven(const std::string& before, const std::string& key, const std::string& after) const
{
    return has(key) ? concat(before, (*this)(key), after) : "";
}

} // namespace warpfit::power
