#include "core/curves/conditions.h"

#include "core/base/c_library.h"
#include "core/base/text.h"
#include "core/curves/named_columns.h"
#include "core/tables/cell.h"
#include "core/tables/units.h"

#include <re2/re2.h>

namespace warpfit::curves {

/// A curve's value of a condition. It has none if the text is empty.
struct ConditionValue {
    std::string text;
    double number = notANumber;
    std::string unit;
    bool isLabel = false; ///< a curve's name, whose spelling counts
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
    if (!cell.isPlainNumber())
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

/// The label 5.0 is 5, and so is "5 mM", but 1.10 is not 1.1, nor 007 7.
bool isSpelledAs(const std::string& label, const std::string& wanted)
{
    static const RE2 zerosAndUnit(R"(([.,]0+)?\D*)");
    return label.starts_with(wanted) && RE2::FullMatch(label.substr(wanted.size()), zerosAndUnit);
}

bool passes(const ConditionFilter& filter, const ConditionValue& value)
{
    // Conversions and means round.
    const double slack = 1e-12 * std::abs(value.number);
    if (const auto& range = filter.range)
        return value.number + slack >= (*range)[0] && value.number - slack <= (*range)[1];
    return std::ranges::any_of(filter.any, [&](const Node& wanted) {
        const double number = wanted.quoted ? notANumber : parseNumber(wanted.text).value_or(notANumber);
        return (std::abs(number - value.number) <= slack && (!value.isLabel || isSpelledAs(value.text, wanted.text))) ||
               matchesGlob(wanted.text, value.text);
    });
}

/// Whether two of the values are one number in different spellings, such as 1.1 and 1.10.
bool spellingsMerge(const std::vector<ConditionValue>& values)
{
    std::map<std::pair<double, std::string_view>, std::string_view> spellings;
    return std::ranges::any_of(values, [&spellings](const ConditionValue& value) {
        return !std::isnan(value.number) &&
               spellings.try_emplace({value.number, value.unit}, value.text).first->second != value.text;
    });
}

} // namespace

struct Conditions::Rule : ConditionRule {
    std::vector<ConditionValue> values;

    [[nodiscard]] ConditionValue find(const RawCurve& curve, const std::string& fileName, std::size_t index) const
    {
        if (source == Source::Values)
            return valueOf(index < argument.items.size() ? argument.items[index].text : "");
        if (source == Source::Mean)
            return meanOf(curve, {key(), argument});
        if (source == Source::Metadata) {
            const Facts none;
            const Facts& facts = curve.table ? curve.table->metadata : none;
            const auto fact = std::ranges::find(facts, argument.text, &Fact::label);
            return valueOf(fact == facts.end() ? "" : fact->value);
        }
        const std::string& text = source == Source::File ? fileName : (curve.table ? curve.table->name : curve.name);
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
        const auto isNumber = [](const ConditionValue& value) {
            return value.text.empty() || !std::isnan(value.number);
        };
        const bool isFromNames = source == Source::Table || source == Source::File;
        if (std::ranges::all_of(values, isNumber) && !(isFromNames && spellingsMerge(values)))
            return {name, unit, std::move(numbers)};
        return {name, "", Labels::of(texts)};
    }
};

Conditions::Conditions(const ConditionSpec& spec) : m_filters(spec.filters)
{
    for (const ConditionRule& rule : spec.rules)
        m_rules.push_back({rule});
}

Conditions::~Conditions() = default;

bool Conditions::admit(const RawCurve& curve, const std::string& fileName)
{
    if (m_rules.empty() && m_filters.empty())
        return true;
    std::vector<ConditionValue> found;
    for (Rule& rule : m_rules)
        rule.convert(found.emplace_back(rule.find(curve, fileName, m_seen)), curve.name);
    ++m_seen;
    found.emplace_back(valueOf(curve.name)).isLabel = true;
    found.push_back({fileName});
    if (!std::ranges::all_of(m_filters,
                             [&](const ConditionFilter& filter) { return passes(filter, found[filter.subject]); }))
        return false;
    for (std::size_t i = 0; i < m_rules.size(); ++i)
        m_rules[i].values.push_back(std::move(found[i]));
    return true;
}

std::vector<Column> Conditions::finish(const Column& curveNames, std::vector<std::string>& warnings) const
{
    std::vector<Column> columns;
    for (const Rule& rule : m_rules) {
        if (rule.source == Rule::Source::Values && rule.argument.items.size() != m_seen)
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
