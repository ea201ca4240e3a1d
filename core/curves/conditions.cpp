#include "core/curves/conditions.h"

#include "core/base/text.h"
#include "core/curves/table_curves.h"
#include "core/formula/parser.h"
#include "core/tables/cell.h"
#include "core/tables/units.h"

#include <re2/re2.h>

namespace warpfit::curves {

/// A curve's value of a condition. It has none if the text is empty.
struct ConditionValue {
    std::string text;
    double number = emptyCell;
    std::string unit;
};

namespace {

/// "25", "0,5" and "25 °C" are numbers.
ConditionValue valueOf(std::string_view text)
{
    static const RE2 quantity(R"((.*\d)\s*(\D*))");
    ConditionValue value{std::string(trimmed(text))};
    std::string digits;
    if (!RE2::FullMatch(value.text, quantity, &digits, &value.unit) ||
        !(value.unit.empty() || tables::isKnownUnit(value.unit)))
        return {value.text};
    const tables::Cell cell = tables::Cell::parse(digits);
    if (!cell.isNumber())
        return {value.text};
    const bool commaIsDecimal = !std::isnan(cell.withComma) && digits.find('.') == std::string::npos;
    value.number = commaIsDecimal || std::isnan(cell.withPoint) ? cell.withComma : cell.withPoint;
    return value;
}

ConditionValue meanOf(const RawCurve& curve, const ColumnChoice& choice)
{
    if (!curve.table)
        choice.fail("the input holds arrays, which have no columns.");
    const tables::DataColumn& column = requireColumn(*curve.table, choice);
    const Numbers& values = curve.table->numbers(column);
    double mean = 0;
    double count = 0;
    for (std::size_t point = 0; point < curve.size(); ++point) {
        if (const double value = values[curve.row(point)]; !std::isnan(value))
            mean += (value - mean) / ++count;
    }
    return count > 0 ? ConditionValue{exactNumber(mean), mean, column.unit} : ConditionValue{};
}

std::shared_ptr<const RE2> patternOf(const Node& text, const std::string& key)
{
    auto pattern = std::make_shared<const RE2>(text.text, RE2::Quiet);
    if (!pattern->ok())
        refuse(text, key, concat("a regular expression (", pattern->error(), ")"));
    return pattern;
}

} // namespace

struct Conditions::Rule {
    std::string name;
    std::string source; ///< table, file, metadata, mean or values
    Node argument;
    std::string unit;
    std::shared_ptr<const RE2> pattern;
    int group = 0;
    std::vector<ConditionValue> values;

    [[nodiscard]] std::string key() const { return "conditions." + name; }

    [[nodiscard]] ConditionValue find(const RawCurve& curve, const std::string& fileName, std::size_t index) const
    {
        if (source == "values")
            return valueOf(index < argument.items.size() ? argument.items[index].text : "");
        if (source == "mean")
            return meanOf(curve, {key(), argument});
        if (source == "metadata") {
            const Facts none;
            const Facts& facts = curve.table ? curve.table->metadata : none;
            const auto fact = std::ranges::find(facts, argument.text, &Fact::label);
            return valueOf(fact == facts.end() ? "" : fact->value);
        }
        const std::string& text = source == "file" ? fileName : (curve.table ? curve.table->name : curve.name);
        std::vector<re2::StringPiece> parts(group + 1);
        if (!pattern->Match(text, 0, text.size(), RE2::UNANCHORED, parts.data(), group + 1))
            return {};
        return valueOf({parts.back().data(), parts.back().size()});
    }

    /// The first unit that is met becomes the condition's, unless the job gives one.
    void convert(ConditionValue& value, const std::string& curveName)
    {
        if (unit.empty())
            unit = value.unit;
        if (value.unit.empty() || value.unit == unit)
            return;
        const auto conversion = tables::conversion(value.unit, unit);
        if (!conversion) {
            throw InputError(argument.origin.place(),
                             concat(key(), " is in ", inQuotes(value.unit), " for ", inQuotes(curveName),
                                    ", which cannot be converted to ", inQuotes(unit), "."),
                             key());
        }
        value.number = (*conversion)(value.number);
    }

    [[nodiscard]] Column column() const
    {
        Numbers numbers;
        std::vector<std::string_view> texts;
        for (const ConditionValue& value : values) {
            numbers.push_back(value.number);
            texts.push_back(value.text);
        }
        if (std::ranges::all_of(
                values, [](const ConditionValue& value) { return value.text.empty() || !std::isnan(value.number); }))
            return {name, unit, std::move(numbers)};
        return {name, "", Labels::of(texts)};
    }
};

struct Conditions::Filter {
    std::size_t subject = 0; ///< a rule; after those, the curve's name and its file's
    std::vector<Node> any;
    std::optional<std::array<double, 2>> range;

    Filter(std::size_t index, const Node& test, const std::string& key) : subject(index), any{test}
    {
        const auto isWord = [](const Node& node) {
            return node.isScalar() && (node.quoted || !parseNumber(node.text));
        };
        if (test.isMap() && test.entries.size() == 1 && test.find("in"))
            any = test.find("in")->items;
        else if (test.isList() && std::ranges::any_of(test.items, isWord))
            any = test.items;
        else if (test.items.size() == 2)
            range = {parseNumber(test.items[0].text).value_or(-HUGE_VAL),
                     parseNumber(test.items[1].text).value_or(HUGE_VAL)};
        if (range ? (*range)[0] > (*range)[1] : any.empty() || !std::ranges::all_of(any, &Node::isScalar))
            refuse(test, key, "a value, a name with * and ?, [low, high] or {in: [a, b, c]}");
    }

    [[nodiscard]] bool passes(const ConditionValue& value) const
    {
        // Conversions and means round.
        const double slack = 1e-12 * std::abs(value.number);
        if (range)
            return value.number + slack >= (*range)[0] && value.number - slack <= (*range)[1];
        return std::ranges::any_of(any, [&](const Node& wanted) {
            return std::abs(parseNumber(wanted.text).value_or(emptyCell) - value.number) <= slack ||
                   matchesGlob(wanted.text, value.text);
        });
    }
};

Conditions::Conditions(const Settings& settings)
{
    for (const Entry& entry : entriesOf(settings.root().find("conditions")))
        addRules(entry);
    std::vector<std::string> subjects = names();
    subjects.insert(subjects.end(), {"name", "source"});
    for (const Entry& entry : entriesOf(settings.root().find("where"))) {
        const auto subject = std::ranges::find(subjects, entry.key);
        if (subject == subjects.end()) {
            throw InputError(entry.origin.place(),
                             concat("where names ", inQuotes(entry.key), ", which is not a condition. It may name ",
                                    alternatives(subjects), "."),
                             "where");
        }
        m_filters.emplace_back(subject - subjects.begin(), entry.value, "where." + entry.key);
    }
}

Conditions::~Conditions() = default;

void Conditions::addRules(const Entry& entry)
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
        m_rules.push_back({entry.key, "values", given});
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
    Rule rule{entry.key, source.key, source.value, given.find("unit") ? given.find("unit")->text : ""};
    if (source.key != "table" && source.key != "file") {
        m_rules.push_back(std::move(rule));
        return;
    }

    // The groups with other names are conditions too.
    rule.pattern = patternOf(source.value, concat(key, ".", source.key));
    const std::map<int, std::string>& groups = rule.pattern->CapturingGroupNames();
    rule.group = std::min(rule.pattern->NumberOfCapturingGroups(), 1);
    if (groups.empty())
        m_rules.push_back(rule);
    for (const auto& [group, name] : groups) {
        const bool isOwn = name == entry.key || groups.size() == 1;
        m_rules.push_back(
            {isOwn ? entry.key : name, rule.source, rule.argument, isOwn ? rule.unit : "", rule.pattern, group});
    }
}

std::vector<std::string> Conditions::names() const
{
    std::vector<std::string> all(m_rules.size());
    std::ranges::transform(m_rules, all.begin(), &Rule::name);
    return all;
}

std::vector<ColumnChoice> Conditions::columnsUsed() const
{
    std::vector<ColumnChoice> columns;
    for (const Rule& rule : m_rules) {
        if (rule.source == "mean")
            columns.push_back({rule.key(), rule.argument});
    }
    return columns;
}

bool Conditions::admit(const RawCurve& curve, const std::string& fileName)
{
    if (m_rules.empty() && m_filters.empty())
        return true;
    std::vector<ConditionValue> found;
    for (Rule& rule : m_rules)
        rule.convert(found.emplace_back(rule.find(curve, fileName, m_seen)), curve.name);
    ++m_seen;
    found.push_back(valueOf(curve.name));
    found.push_back({fileName});
    if (!std::ranges::all_of(m_filters, [&](const Filter& filter) { return filter.passes(found[filter.subject]); }))
        return false;
    for (std::size_t i = 0; i < m_rules.size(); ++i)
        m_rules[i].values.push_back(std::move(found[i]));
    return true;
}

std::vector<Column> Conditions::finish(const Column& curveNames, std::vector<std::string>& warnings) const
{
    std::vector<Column> columns;
    for (const Rule& rule : m_rules) {
        if (rule.source == "values" && rule.argument.items.size() != m_seen)
            refuse(rule.argument, rule.key(),
                   concat("a list of ", counted(static_cast<std::int64_t>(m_seen), "value"), ", one for each curve"));
        const auto lacks = [](const ConditionValue& value) { return value.text.empty(); };
        if (const auto first = std::ranges::find_if(rule.values, lacks); first != rule.values.end()) {
            const auto curve = first - rule.values.begin();
            const auto others = std::ranges::count_if(rule.values, lacks) - 1;
            warnings.push_back(concat("The condition ", rule.name, " has no value for curve ", curve, " (",
                                      inQuotes(curveNames.text(curve)), ")",
                                      others > 0 ? concat(" and ", others, " more") : "", "."));
        }
        columns.push_back(rule.column());
    }
    return columns;
}

} // namespace warpfit::curves
