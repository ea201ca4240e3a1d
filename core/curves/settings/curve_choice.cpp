#include "core/curves/settings/curve_choice.h"

#include "core/base/text.h"
#include "core/curves/settings/x_values.h"
#include "core/tables/units.h"

namespace warpfit::curves {
namespace {

using enum SettingType;

std::vector<ColumnChoice> choicesAt(const Settings& settings, const std::string& key, std::size_t most)
{
    const Node* given = settings.root().find(key);
    if (!given)
        return {};
    std::vector<ColumnChoice> choices;
    for (const Node& node : given->isList() ? given->items : std::vector{*given}) {
        const ColumnChoice& choice = choices.emplace_back(ColumnChoice{key, node});
        const bool isBadNumber = !node.quoted && parseInteger(node.text) && choice.number() < 1;
        if (!node.isScalar() || isBadNumber)
            refuse(node, key, "a name, or a number from 1");
    }
    if (choices.empty() || choices.size() > most)
        refuse(*given, key, settings.schema().find(key)->expectation());
    return choices;
}

std::optional<std::string> unknownUnit(const std::string& unit)
{
    if (tables::isKnownUnit(unit))
        return std::nullopt;
    return "a unit that Warpfit knows, such as Pa·s, mPa.s, cP, 1/s, Hz, min, %, K or °C";
}

/// One range may stand for a list of it.
Node asExclusions(const Node& list)
{
    const bool isOneRange = !list.items.empty() && !list.items.front().isList() && !list.items.front().isMap();
    return isOneRange ? Node::list({list}) : list;
}

Exclusions exclusionsOf(const Settings& settings)
{
    const Node* list = settings.root().find("exclude");
    if (!list)
        return {};
    Exclusions excluded{.place = settings.placeOf("exclude")};
    for (const Node ranges = asExclusions(*list); const Node& item : ranges.items) {
        const auto end = [&item](int i, double open) {
            return item.items[i].isNull() ? open : parseNumber(item.items[i].text).value_or(notANumber);
        };
        if (item.isMap() && item.find("point")) {
            checkKeys(item, "exclude",
                      {{.key = "curve", .type = Integer, .range = {0, 1e15}},
                       {.key = "point", .type = Integer, .range = {0, 1e15}}});
            excluded.points.push_back(
                {std::llround(numberIn(item, "curve").value_or(0)), std::llround(*numberIn(item, "point"))});
        } else if (item.items.size() == 2 && end(0, -HUGE_VAL) <= end(1, HUGE_VAL)) {
            excluded.ranges.push_back({end(0, -HUGE_VAL), end(1, HUGE_VAL)});
        } else {
            refuse(item, "exclude", "a list of [low, high], with the lower first, and of {curve, point}");
        }
    }
    std::ranges::sort(excluded.points);
    return excluded;
}

Shape columnsShape()
{
    return shapes::rows(shapes::column()).collapsing();
}

Shape xShape()
{
    using namespace shapes;
    return oneOf({columnsShape().named("From columns"),
                  record({number().at("start", "Start").orElse("0"), number().at("step", "Step").orElse("1")})
                      .named("Evenly spaced")
                      .startingAs("{start: 0, step: 1}"),
                  record({numbers().at("values", "Values")}).named("Typed values")});
}

Shape exclusionsShape()
{
    using namespace shapes;
    return rows(oneOf({interval().named("A range of x"),
                       record({number().at("curve", "Curve").orElse("0"), number().at("point", "Point")})
                           .named("One point")}))
        .expanding(asExclusions);
}

Shape conditionsShape()
{
    using namespace shapes;
    const auto source = [](const Shape& from, const char* way) {
        return record({from, text().at("unit", "Unit")}).named(way);
    };
    return namedRows({oneOf({source(column().at("mean", "Column"), "The mean of a column"),
                             source(text().at("table", "Pattern"), "From the table's name"),
                             source(text().at("file", "Pattern"), "From the file's name"),
                             source(text().at("metadata", "Key"), "From the file's metadata"),
                             source(words().at("values", "One for each curve"), "Typed values")})});
}

Shape matchesShape()
{
    using namespace shapes;
    return namedRows({oneOf(
        {text().named("is"), interval().named("is between"), record({words().at("in", "Values")}).named("is among")})});
}

} // namespace

std::int64_t ColumnChoice::number() const
{
    return node.quoted ? 0 : parseInteger(node.text).value_or(0);
}

void ColumnChoice::fail(std::string_view problem) const
{
    throw InputError(
        node.origin.place(),
        concat(key, " names ", number() > 0 ? "number " + node.text : inQuotes(node.text), ", but ", problem), key);
}

Section dataSection()
{
    return {"Data",
            {
                {.key = "input",
                 .label = "Input",
                 .type = Files,
                 .required = true,
                 .help = "Text tables, instrument exports, workbooks, JCAMP-DX, SAS, SPSS, Stata, NumPy, HDF5, or the "
                         "result.h5 of an earlier run."},
                {.key = "x",
                 .label = "x",
                 .type = Value,
                 .takes = "a column's name or number, a list of up to 4, {start, step} or {values}",
                 .whenUnset = "the first column of numbers",
                 .shape = xShape(),
                 .help = "In HDF5, a dataset's path. An array's x is 0, 1, 2 and so on, unless this says otherwise."},
                {.key = "y",
                 .label = "y",
                 .type = Value,
                 .takes = "a column's name or number, or a list of them",
                 .whenUnset = "all other number columns",
                 .shape = columnsShape(),
                 .help = "Each is a curve. In HDF5, datasets' paths."},
                {.key = "paired",
                 .label = "x and y in pairs",
                 .type = Boolean,
                 .defaultValue = "false",
                 .advanced = true,
                 .help = "x and y are lists of the same length, and each y has the x at its place."},
                {.key = "sigma",
                 .label = "Known sd of y",
                 .type = Value,
                 .takes = "a column's name, or a number above 0",
                 .whenUnset = "not known",
                 .shape = shapes::column(),
                 .help = "The standard deviation of each point."},
                {.key = "range",
                 .label = "Range of x",
                 .type = Interval,
                 .whenUnset = "all",
                 .help = "Only these points are used, both ends included. It is in units.x, if that is given."},
                {.key = "exclude",
                 .label = "Leave out",
                 .type = List,
                 .whenUnset = "nothing",
                 .advanced = true,
                 .shape = exclusionsShape(),
                 .help = "Ranges of x, as [low, high], and single points, as {curve, point}, both counted from 0."},
                {.key = "tables",
                 .label = "Tables",
                 .type = Value,
                 .takes = "a list of numbers from 1, or of names with * and ?",
                 .whenUnset = "all with those columns",
                 .shape = shapes::rows(shapes::text().offering("tables")).collapsing(),
                 .help = "Which of each file's tables to use."},
                {.key = "group_by",
                 .label = "Group by",
                 .type = Value,
                 .takes = "a column's name or number, or a list of them",
                 .whenUnset = "none",
                 .advanced = true,
                 .shape = columnsShape(),
                 .help = "The rows with the same labels in these columns make a curve."},
                {.key = "curves_in",
                 .label = "Curves in",
                 .type = Choice,
                 .defaultValue = "rows",
                 .choices = {"rows", "columns"},
                 .advanced = true,
                 .help = "Whether each row or each column of a 2-D array is a curve."},
                {.key = "units.x",
                 .label = "Unit of x",
                 .type = Text,
                 .whenUnset = "the file's",
                 .advanced = true,
                 .validator = unknownUnit,
                 .help = "x is converted to this. A column that has no unit is taken to be in it."},
                {.key = "units.y",
                 .label = "Unit of y",
                 .type = Text,
                 .whenUnset = "the file's",
                 .advanced = true,
                 .validator = unknownUnit,
                 .help = "Likewise for y and its sigma column."},
            }};
}

Section conditionsSection()
{
    return {"Conditions",
            {
                {.key = "conditions",
                 .label = "Conditions",
                 .type = Mapping,
                 .whenUnset = "none",
                 .shape = conditionsShape(),
                 .help = "More columns for the table. Each has a name and one of {table: regex}, {file: regex}, "
                         "{metadata: key}, {mean: column} or {values: [...]}, with a unit if you like."},
                {.key = "where",
                 .label = "Only where",
                 .type = Mapping,
                 .whenUnset = "all curves",
                 .advanced = true,
                 .shape = matchesShape(),
                 .help = "Keeps the curves whose conditions, name or source match: a value, a name with * and ?, "
                         "[low, high], or {in: [...]}."},
            }};
}

CurveChoice curveChoiceOf(const Settings& settings)
{
    CurveChoice choice{.y = choicesAt(settings, "y", SIZE_MAX), .tables = choicesAt(settings, "tables", SIZE_MAX)};
    choice.paired = settings.flag("paired");
    if (const Node* x = settings.root().find("x"); x && x->isMap()) {
        checkKeys(*x, "x", {{.key = "start"}, {.key = "step"}, {.key = "values", .type = NumberList}});
        choice.grid = {numberIn(*x, "start").value_or(0), numberIn(*x, "step").value_or(1)};
        if (choice.grid->step == 0)
            refuse(*x->find("step"), "x.step", "a number other than 0");
        if (const Node* values = x->find("values")) {
            if (x->entries.size() > 1)
                refuse(*x, "x", "either {start, step} or {values}");
            choice.grid->values = xValuesOf(*values, "x.values", 1).front();
        }
    } else {
        choice.x = choicesAt(settings, "x", choice.paired ? SIZE_MAX : maxVariables);
    }
    if (choice.paired && (choice.x.empty() || choice.x.size() != choice.y.size())) {
        settings.fail("paired", concat("needs as many columns in x as in y, but x has ", choice.x.size(), " and y has ",
                                       choice.y.size(), "."));
    }
    if (const Node* sigma = settings.root().find("sigma")) {
        choice.sigmaValue = sigma->quoted ? std::nullopt : parseNumber(sigma->text);
        if (!sigma->isScalar() || choice.sigmaValue.value_or(1) <= 0)
            refuse(*sigma, "sigma", settings.schema().find("sigma")->expectation());
        if (!choice.sigmaValue)
            choice.sigma = {"sigma", *sigma};
    }
    choice.groupBy = choicesAt(settings, "group_by", SIZE_MAX);
    choice.curvesInColumns = settings.text("curves_in") == "columns";
    if (settings.has("units.x") && choice.variables() > 1)
        settings.fail("units.x", "applies to one x, not to a list.");
    if (settings.has("range"))
        choice.range = settings.interval("range", {-HUGE_VAL, HUGE_VAL});
    choice.excluded = exclusionsOf(settings);
    choice.xUnit = settings.located("units.x", settings.text("units.x"));
    choice.yUnit = settings.located("units.y", settings.text("units.y"));
    choice.xPlace = settings.placeOf("x");
    choice.sigmaPlace = settings.placeOf("sigma");
    return choice;
}

} // namespace warpfit::curves
