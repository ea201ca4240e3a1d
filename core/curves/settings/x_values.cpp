#include "core/curves/settings/x_values.h"

#include "core/base/text.h"

#include <cmath>

namespace warpfit::curves {

Numbers spaced(double from, double to, int points, bool logarithmic)
{
    Numbers values(points);
    for (int i = 0; i < points; ++i) {
        const auto between = [&](double a, double b) { return (a * (points - 1 - i) + b * i) / (points - 1); };
        values[i] = logarithmic ? std::pow(10.0, between(std::log10(from), std::log10(to))) : between(from, to);
    }
    values.front() = from;
    values.back() = to;
    return values;
}

std::vector<Numbers> xValuesOf(const Node& given, const std::string& key, int variables)
{
    if (given.isMap() && variables == 1) {
        checkKeys(given, key,
                  {{.key = "from"},
                   {.key = "to"},
                   {.key = "points", .type = SettingType::Integer, .range = {2, 1e7}},
                   {.key = "log", .type = SettingType::Boolean}});
        const std::optional<double> from = numberIn(given, "from");
        const std::optional<double> to = numberIn(given, "to");
        const bool logarithmic = given.find("log") && *parseBoolean(given.find("log")->text);
        if (!from || !to || (logarithmic && (*from <= 0 || *to <= 0)))
            refuse(given, key, logarithmic ? "given a from and a to above 0" : "given a from and a to");
        return {spaced(*from, *to, static_cast<int>(numberIn(given, "points").value_or(100)), logarithmic)};
    }
    std::vector<Numbers> columns(variables);
    for (const Node& point : given.items.empty() ? std::vector{given} : given.items) {
        const std::vector<Node> values = variables == 1 ? std::vector{point} : point.items;
        for (int i = 0; i < variables; ++i) {
            const std::optional<double> value =
                std::ssize(values) == variables ? parseNumber(values[i].text) : std::nullopt;
            if (!value)
                refuse(given, key,
                       variables == 1 ? "a list of numbers, or {from, to, points, log}"
                                      : concat("a list of lists of ", variables, " numbers"));
            columns[i].push_back(*value);
        }
    }
    return columns;
}

Shape xValuesShape()
{
    using namespace shapes;
    return oneOf({numbers().named("Values"),
                  record({number().at("from", "From"), number().at("to", "To"), number().at("points", "Points"),
                          flag().at("log", "Log")})
                      .named("Evenly spaced")
                      .startingAs("{from: 1, to: 100, points: 100}"),
                  rows(numbers()).named("Values of several x")});
}

} // namespace warpfit::curves
