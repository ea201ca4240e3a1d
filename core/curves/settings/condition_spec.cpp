#include "core/curves/settings/condition_spec.h"

#include "core/base/text.h"
#include "core/formula/parser.h"

#include <re2/re2.h>

namespace warpfit::curves {
namespace {

std::shared_ptr<const RE2> patternOf(const Node& text, const std::string& key)
{
    auto pattern = std::make_shared<const RE2>(text.text, RE2::Quiet);
    if (!pattern->ok())
        refuse(text, key, concat("a regular expression (", pattern->error(), ")"));
    return pattern;
}

void addRules(const Entry& entry, std::vector<ConditionRule>& rules)
{
    using enum SettingType;
    const std::string key = "conditions." + entry.key;
    if (!formula::isName(entry.key)) {
        throw InputError(entry.origin.place(),
                         concat("the condition ", inQuotes(entry.key), " needs a name of letters, digits and _."),
                         "conditions");
    }
    const Node& given = entry.value;
    if (given.isList()) {
        rules.push_back({entry.key, ConditionRule::Source::Values, given});
        return;
    }
    if (given.entries.size() != (given.entry("unit") ? 2 : 1))
        refuse(given, key,
               "a list, or one of {table: regex}, {file: regex}, {metadata: key}, {mean: column} and {values: [...]}");
    checkKeys(given, key,
              {{.key = "table", .type = Text},
               {.key = "file", .type = Text},
               {.key = "metadata", .type = Text},
               {.key = "mean", .type = Text},
               {.key = "values", .type = SettingType::Value},
               {.key = "unit", .type = Text}});
    const Entry& source = given.entries[given.entries.front().key == "unit" ? 1 : 0];
    constexpr std::array<std::string_view, 5> sourceNames{"table", "file", "metadata", "mean", "values"};
    const auto kind =
        static_cast<ConditionRule::Source>(std::ranges::find(sourceNames, source.key) - sourceNames.begin());
    ConditionRule rule{entry.key, kind, source.value, given.find("unit") ? given.find("unit")->text : ""};
    if (kind != ConditionRule::Source::Table && kind != ConditionRule::Source::File) {
        rules.push_back(std::move(rule));
        return;
    }

    // The groups with other names are conditions too.
    rule.pattern = patternOf(source.value, concat(key, ".", source.key));
    const std::map<int, std::string>& groups = rule.pattern->CapturingGroupNames();
    rule.group = std::min(rule.pattern->NumberOfCapturingGroups(), 1);
    if (groups.empty())
        rules.push_back(rule);
    for (const auto& [group, name] : groups) {
        const bool isOwn = name == entry.key || groups.size() == 1;
        rules.push_back(
            {isOwn ? entry.key : name, rule.source, rule.argument, isOwn ? rule.unit : "", rule.pattern, group});
    }
}

ConditionFilter filterOf(std::size_t subject, const Node& test, const std::string& key)
{
    const auto isWord = [](const Node& node) { return node.isScalar() && (node.quoted || !parseNumber(node.text)); };
    ConditionFilter filter{subject};
    std::vector<Node> any{test};
    if (test.isMap() && test.entries.size() == 1 && test.find("in"))
        any = test.find("in")->items;
    else if (test.isList() && std::ranges::any_of(test.items, isWord))
        any = test.items;
    else if (test.items.size() == 2)
        filter.range = {parseNumber(test.items[0].text).value_or(-HUGE_VAL),
                        parseNumber(test.items[1].text).value_or(HUGE_VAL)};
    if (filter.range ? (*filter.range)[0] > (*filter.range)[1]
                     : any.empty() || !std::ranges::all_of(any, &Node::isScalar))
        refuse(test, key, "a value, a name with * and ?, [low, high] or {in: [a, b, c]}");
    filter.any = std::move(any);
    return filter;
}

} // namespace

std::vector<std::string> ConditionSpec::names() const
{
    std::vector<std::string> all(rules.size());
    std::ranges::transform(rules, all.begin(), &ConditionRule::name);
    return all;
}

ConditionSpec conditionSpecOf(const Settings& settings)
{
    ConditionSpec spec;
    for (const Entry& entry : entriesOf(settings.root().find("conditions")))
        addRules(entry, spec.rules);
    std::vector<std::string> subjects = spec.names();
    subjects.insert(subjects.end(), {"name", "source"});
    for (const Entry& entry : entriesOf(settings.root().find("where"))) {
        const auto subject = std::ranges::find(subjects, entry.key);
        if (subject == subjects.end()) {
            throw InputError(entry.origin.place(),
                             concat("where names ", inQuotes(entry.key), ", which is not a condition. It may name ",
                                    alternatives(subjects), "."),
                             "where");
        }
        spec.filters.push_back(filterOf(subject - subjects.begin(), entry.value, "where." + entry.key));
    }
    return spec;
}

} // namespace warpfit::curves
