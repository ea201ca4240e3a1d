#include "core/analyses/transform/output/transform_result.h"

#include "core/base/text.h"
#include "core/io/data/csv_writer.h"

namespace warpfit::transform {
namespace {

using namespace dsp;

/// The start and step of x, if all the curves have the same.
std::optional<std::array<double, 2>> commonGrid(const Signals& series)
{
    std::optional<std::array<double, 2>> grid;
    for (const Signal& curve : series.curves) {
        if (curve.count == 0)
            continue;
        if (!curve.even || (grid && *grid != std::array{curve.even->at(0), curve.even->step}))
            return std::nullopt;
        grid = {curve.even->at(0), curve.even->step};
    }
    return grid;
}

std::shared_ptr<const Store> xEndToEnd(const Signals& series, const Storage& storage)
{
    if (series.x->size() == series.points() &&
        std::ranges::none_of(series.curves, [](const Signal& curve) { return curve.even && curve.count > 0; }))
        return series.x;
    const auto store = std::make_shared<Store>(storage, false, series.points());
    for (const Signal& curve : series.curves)
        forEachPart(curve, [&](IndexRange part) { store->write(curve.firstY + part.first, series.xOf(curve, part)); });
    return store;
}

Table pointsTable(const Signals& series, const std::optional<Spreads>& spreads)
{
    Integers numbers(series.points());
    Numbers x(series.points());
    for (const Signal& curve : series.curves) {
        std::fill_n(numbers.begin() + curve.firstY, curve.count, curve.curve);
        series.readX(curve, {0, curve.count}, x.data() + curve.firstY);
    }
    Table table;
    table.columns.push_back({"curve", "", std::move(numbers)});
    table.columns.push_back({"x", "", std::move(x)});
    table.columns.push_back({"y", "", series.y->all()});
    if (spreads)
        table.columns.push_back({"y_sd", "", spreads->y->all()});
    return table;
}

/// Each integral's unit.
std::vector<std::string> integralUnits(const std::vector<Step>& steps, const std::array<std::string, 2>& units)
{
    std::vector<std::string> found;
    std::vector<Step> earlier;
    for (const Step& step : steps) {
        if (std::holds_alternative<Integral>(step.action))
            found.push_back(unitsAfter({{.action = CumulativeIntegral{}}}, unitsAfter(earlier, units))[1]);
        earlier.push_back(step);
    }
    return found;
}

Table curveTable(const curves::CurveLabels& input, const std::vector<Step>& steps, const Transformed& output,
                 const std::optional<Spreads>& spreads, const std::vector<std::string>& areaUnits)
{
    Labels statuses{{signalStatusNames.begin(), signalStatusNames.end()}};
    Integers counts;
    std::vector<Numbers> values(4);
    for (const Signal& curve : output.series.curves) {
        statuses.codes.push_back(static_cast<std::uint32_t>(curve.status));
        counts.push_back(curve.count);
        const Extent y = output.extents[curve.curve];
        for (int i = 0; const double value : {curve.x.low, curve.x.high, y.low, y.high})
            values[i++].push_back(curve.count > 0 ? value + 0.0 : notANumber);
    }
    Table table = input.table(std::move(statuses), std::move(counts));
    for (const Signal& curve : output.series.curves)
        std::get<Integers>(table.columns.back().values)[curve.curve] += curve.dropped;

    std::vector units{input.xUnit, input.xUnit, input.yUnit, input.yUnit};
    for (std::size_t i = 0; const std::string& unit : areaUnits) {
        values.push_back(output.integrals[i]);
        if (spreads)
            values.push_back(spreads->integrals[i]);
        units.resize(values.size(), unit);
        ++i;
    }
    for (std::size_t i = 0; const std::string& name : ownColumnNames(steps, spreads.has_value())) {
        table.columns.push_back({name, units[i], std::move(values[i])});
        ++i;
    }
    input.addExtras(table);
    return table;
}

} // namespace

std::vector<std::string> ownColumnNames(const std::vector<Step>& steps, bool withSpreads)
{
    std::vector<std::string> names{"x_min", "x_max", "y_min", "y_max"};
    int count = 0;
    for (const Step& step : steps) {
        if (!std::holds_alternative<Integral>(step.action))
            continue;
        names.push_back(++count == 1 ? "integral" : concat("integral_", count));
        if (withSpreads)
            names.push_back(names.back() + "_sd");
    }
    return names;
}

Result transformResult(curves::CurveLabels input, const std::vector<Step>& steps, const Transformed& output,
                       const std::optional<Spreads>& spreads, const Storage& storage)
{
    const Signals& series = output.series;
    const std::vector<std::string> areaUnits = integralUnits(steps, {input.xUnit, input.yUnit});
    input.changeUnits([&](std::size_t curve) { return unitsAfter(steps, input.unitsOf(curve)); });
    const std::string& xUnit = input.xUnit;
    const std::string& yUnit = input.yUnit;
    Result result{.table = curveTable(input, steps, output, spreads, areaUnits), .inputs = input.files};
    result.summary = {{"points", series.points()},
                      {"steps", Json::array()},
                      {"cpu_steps", Json::array()},
                      {"x", xNameAfter(steps, input.xLabel)},
                      {"y", input.yLabel},
                      {"x_unit", xUnit},
                      {"y_unit", yUnit},
                      {"status_counts", curves::statusCounts(result.table)}};
    result.summary["conditions"] = Json::array();
    for (const Column& condition : input.conditions)
        result.summary["conditions"].push_back(condition.name);
    for (const Step& step : steps) {
        result.summary["steps"].push_back(step.name);
        if (step.staysOnCpu())
            result.summary["cpu_steps"].push_back(step.name);
    }

    Array& offsets =
        result.arrays["curves/offsets"] = {.shape = {series.curves.size() + 1}, .values = {0}, .isWhole = true};
    for (const Signal& curve : series.curves)
        offsets.values.push_back(offsets.values.back() + static_cast<double>(curve.count));
    LongArray& y = result.longArrays["curves/y"] = {series.y, yUnit};
    if (const auto grid = commonGrid(series)) {
        y.attributes = {{"x_start", (*grid)[0]}, {"x_step", (*grid)[1]}, {"x_unit", xUnit}};
        result.summary.update({{"x_start", (*grid)[0]}, {"x_step", (*grid)[1]}});
    } else {
        result.longArrays["curves/x"] = {xEndToEnd(series, storage), xUnit};
    }
    if (spreads)
        result.longArrays["curves/y_sd"] = {spreads->y, yUnit};
    if (series.points() <= maxCsvPoints) {
        result.files[pointsFileName] = [series, spreads](const FileWriting& to) {
            writeCsv(to.file, TableRows(pointsTable(series, spreads)), to.threads, to.stop);
        };
    }
    return result;
}

Facts transformHeadline(const Result& result)
{
    const Json& own = result.summary.at("result");
    const std::vector<std::string> steps = own.at("steps");
    Facts facts{{"Steps", steps.empty() ? "none" : join(steps, ", ")},
                {"Curves", curves::statusText(own.at("status_counts"))},
                {"Points", concat(groupedNumber(own.at("points")),
                                  own.at("points") > maxCsvPoints ? ", in result.h5 only" : "")}};
    for (const Column& column : result.table.columns) {
        if (result.table.rowCount() == 1 && column.name.starts_with("integral") && !column.isText())
            facts.push_back({column.name, concat(roundedNumber(column.number(0), 6), " ", column.unit)});
    }
    if (const std::vector<std::string> onCpu = own.at("cpu_steps");
        !onCpu.empty() && result.summary.at("device").at("kind") == "gpu")
        facts.push_back({"On the CPU", join(onCpu, ", ")});
    return facts;
}

Trace storedTrace(const Result& result, std::size_t curve)
{
    const Numbers& offsets = result.arrays.at("curves/offsets").values;
    const auto first = static_cast<std::int64_t>(offsets.at(curve));
    const auto count = static_cast<std::int64_t>(offsets.at(curve + 1)) - first;
    const auto reader = [&](const char* path) -> Trace::Reader {
        const auto found = result.longArrays.find(path);
        if (found == result.longArrays.end() || first < 0 || count < 0 ||
            first + count > found->second.values->info().length)
            return {};
        return [array = found->second.values, first](IndexRange part) {
            Numbers values(part.count);
            array->read({0, 1}, {first + part.first, part.count}, values.data());
            return values;
        };
    };
    Trace trace{count, reader("curves/x"), reader("curves/y"), reader("curves/y_sd")};
    if (!trace.y)
        throw std::out_of_range("the result's /curves/offsets do not match its /curves/y");
    if (!trace.x) {
        const Json& own = result.summary.at("result");
        trace.x = [even = EvenX{own.at("x_start"), own.at("x_step")}](IndexRange part) {
            return Signals().xOf({.even = even}, part);
        };
    }
    return trace;
}

} // namespace warpfit::transform
