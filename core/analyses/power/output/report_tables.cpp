#include "core/analyses/power/output/report_tables.h"

#include "core/analyses/power/output/power_curves.h"
#include "core/analyses/power/output/power_table.h"
#include "core/analyses/power/settings/design/model_settings.h"
#include "core/analyses/power/settings/patient_spec.h"
#include "core/analyses/power/settings/protocol/protocol_text.h"
#include "core/analyses/power/settings/stored_job.h"
#include "core/base/text.h"

#include <utility>

namespace warpfit::power {
namespace {

using Row = std::vector<std::string>;

/// Without the columns that have nothing below their header.
Sheet withoutEmptyColumns(const Sheet& sheet)
{
    Sheet columns = transposed(sheet);
    std::erase_if(columns.rows, [](const Row& column) {
        return std::all_of(column.begin() + 1, column.end(), std::mem_fn(&std::string::empty));
    });
    return transposed(columns);
}

bool isEverAboveZero(const Table& table, const char* column)
{
    return std::ranges::any_of(TableRows(table).numbers(column), [](double value) { return value > 0; });
}

/// A real trial's probabilities, and its verdict with the threshold behind that.
void addDecision(const Table& table, std::size_t row, Facts& cells)
{
    for (const Column& column : table.columns) {
        std::string words = column.name.substr(std::min<std::size_t>(column.name.size(), 5));
        std::ranges::replace(words, '_', ' ');
        if (column.name.starts_with("prob_"))
            cells.push_back({words == "predictive" ? "Predictive probability" : "Probability of " + words,
                             rounded(column.number(row))});
        else if (column.name == "verdict")
            cells.insert(cells.end(),
                         {{"Threshold of efficacy",
                           column.text(row).empty() ? "" : thresholdText(table.column("threshold").number(row))},
                          {"Verdict", column.text(row)}});
    }
}

/// A calibration runs under a null, where the rate of efficacy is no power.
const char* efficacyLabel(const Result& result)
{
    return taskOf(result) == TaskKind::Calibrate ? "Shown effective" : "Power";
}

} // namespace

std::string rounded(double value, int digits)
{
    return std::isnan(value) ? "" : roundedNumber(value + 0.0, digits);
}

std::string wholeText(double count)
{
    return std::isnan(count) ? "" : exactNumber(std::round(10 * count) / 10);
}

std::string typeOneError(const Result& result, std::size_t row, const char* column)
{
    const auto null = result.tables.find("null");
    return null == result.tables.end() ? "" : percent(null->second.column(column).number(row), 2);
}

Sheet sheetOf(const std::vector<Facts>& rows)
{
    Sheet sheet{{{}}};
    for (const Facts& cells : rows) {
        sheet.rows.front().resize(cells.size());
        std::ranges::transform(cells, sheet.rows.front().begin(), &Fact::label);
        std::ranges::transform(cells, std::back_inserter(sheet.rows.emplace_back()), &Fact::value);
    }
    return withoutEmptyColumns(sheet);
}

Sheet transposed(const Sheet& sheet)
{
    Sheet turned{std::vector<Row>(sheet.rows.front().size())};
    for (const Row& row : sheet.rows) {
        for (std::size_t i = 0; i < row.size(); ++i)
            turned.rows[i].push_back(row[i]);
    }
    return turned;
}

Sheet characteristicsSheet(const Result& result, const Study& study, std::size_t first, std::size_t count)
{
    const Table& table = result.table;
    const bool stopsEarly = isEverAboveZero(table, "p_early");
    const bool hasFutility = isEverAboveZero(table, "p_futility");
    const bool losesPatients = isEverAboveZero(table, "dropped_mean");
    const bool hasEvents = std::ranges::count(table.columns, "events", &Column::name) > 0;
    const bool stopsAccrual = std::ranges::count(table.columns, "p_stop_accrual", &Column::name) > 0 &&
                              isEverAboveZero(table, "p_stop_accrual");
    std::vector<Facts> rows;
    for (std::size_t row = first; row < std::min(first + count, table.rowCount()); ++row) {
        const auto number = [&](const char* column) { return table.column(column).number(row); };
        Facts& cells = rows.emplace_back(Facts{{"Condition", concat(row + 1)}});
        for (const Column* column : variedColumns(table)) {
            if (column->name != sizeKey)
                cells.push_back({keyLabel(column->name), column->text(row)});
        }
        cells.insert(
            cells.end(),
            {{"True effect", effectInWords(conditionIn(result, study, row))},
             {"Patients", table.column("n_total").text(row)},
             {"Events", hasEvents ? table.column("events").text(row) : ""},
             {"Final threshold", thresholdText(number("threshold"))},
             {efficacyLabel(result), percent(number("p_efficacy"))},
             {"Its standard error", percent(number("se_efficacy"), 2)},
             {"Type I error", typeOneError(result, row)},
             {"With binding futility", hasFutility && stopsEarly ? typeOneError(result, row, "p_efficacy") : ""},
             {"Futility", hasFutility ? percent(number("p_futility")) : ""},
             {"Early stop", stopsEarly ? percent(number("p_early")) : ""},
             {"Accrual ended early", stopsAccrual ? percent(number("p_stop_accrual")) : ""},
             {"Mean analysed", stopsEarly || number("n_mean") < number("n_total") ? wholeText(number("n_mean")) : ""},
             {"Mean enrolled", stopsEarly || stopsAccrual ? wholeText(number("enrolled_mean")) : ""},
             {"Mean lost to dropout", losesPatients ? wholeText(number("dropped_mean")) : ""},
             {"Mean events", wholeText(number("events_mean"))},
             {"Mean duration", rounded(number("duration_mean"), 3)}});
    }
    return sheetOf(rows);
}

std::string variationInWords(const Table& stress, std::size_t row)
{
    const std::string varied = stress.column("varied").text(row);
    const double value = stress.column("value").number(row);
    if (varied == "control_rate")
        return "the control rate is " + percent(value);
    if (varied == "hazard")
        return concat("all hazards are ", rounded(value), " times as high");
    return concat(varied == "sigma" ? "the residual SD"
                                    : (varied == "shape" ? "the Weibull shape" : "the control mean"),
                  " is ", rounded(value));
}

Sheet stressSheet(const Result& result)
{
    const Table& stress = result.tables.at("stress");
    std::vector<Facts> rows;
    const auto add = [&](std::size_t condition, std::string assumption, std::string error, double power) {
        rows.push_back({{"Condition", conditionName(result.table, condition)},
                        {"If", std::move(assumption)},
                        {"Type I error", std::move(error)},
                        {efficacyLabel(result), percent(power)}});
    };
    for (std::size_t row = 0, last = 0; row < stress.rowCount(); ++row) {
        const auto number = static_cast<std::size_t>(stress.column("condition").number(row));
        if (number == 0 || number > result.table.rowCount())
            break;
        if (std::exchange(last, number) != number)
            add(number - 1, "all is as assumed", typeOneError(result, number - 1),
                result.table.column("p_efficacy").number(number - 1));
        add(number - 1, variationInWords(stress, row), percent(stress.column("type_one_error").number(row), 2),
            stress.column("power").number(row));
    }
    return sheetOf(rows);
}

Sheet heatMap(const Table& table, const std::string& key)
{
    constexpr std::size_t maxRows = 100;
    constexpr std::size_t maxColumns = 40;
    std::vector<Curve> curves = curvesAlong(table, key);
    curves.resize(std::min(curves.size(), maxRows));
    const Column& axis = axisColumn(table, key);
    Row header{keyLabel(key)};
    for (const Curve& curve : curves) {
        for (const std::size_t row : curve.rows) {
            if (header.size() <= maxColumns && std::ranges::count(header, axis.text(row)) == 0)
                header.push_back(axis.text(row));
        }
    }
    Sheet sheet{{header}};
    for (const Curve& curve : curves) {
        Row& cells = sheet.rows.emplace_back(header.size());
        Numbers& shades = sheet.shades.emplace_back(header.size(), notANumber);
        cells.front() = curve.name;
        for (const std::size_t row : curve.rows) {
            if (const auto place = static_cast<std::size_t>(std::ranges::find(header, axis.text(row)) - header.begin());
                place < header.size())
                cells[place] = percent(shades[place] = table.column("p_efficacy").number(row));
        }
    }
    return sheet;
}

Sheet posteriorSheet(const Result& result, std::size_t maxRows)
{
    const Table& table = result.table;
    const Settings settings = settingsOf(result);
    const Family family = familyOf(settings);
    const bool hasControl = namesArms(settings);
    std::vector<Facts> rows;
    for (std::size_t row = 0; row < std::min(table.rowCount(), maxRows); ++row) {
        const auto number = [&](const char* column) { return table.column(column).number(row); };
        const auto natural = [&](const char* column) {
            return hasControl ? rounded(std::exp(number(column)), 3) : percent(1 / (1 + std::exp(-number(column))));
        };
        const bool isKnown = !std::isnan(number("mean"));
        Facts& cells = rows.emplace_back(
            Facts{{"Data set", table.column("dataset").text(row)},
                  {"Arm", table.column("arm").text(row)},
                  {"Patients", table.column("n").text(row)},
                  {"Effect", isKnown && hasControl ? withUncertainty(number("mean"), number("sd")) : ""},
                  {"95% interval",
                   isKnown && hasControl ? concat(rounded(number("q025"), 3), " to ", rounded(number("q975"), 3)) : ""},
                  {family != Family::Logistic ? "Hazard ratio" : (hasControl ? "Odds ratio" : "Rate"),
                   isKnown && family != Family::Linear
                       ? concat(natural("q500"), " (", natural("q025"), " to ", natural("q975"), ")")
                       : ""}});
        addDecision(table, row, cells);
        cells.insert(cells.end(), {{"R-hat", rounded(number("rhat"))}, {"ESS", rounded(number("ess"), 2)}});
    }
    return sheetOf(rows);
}

} // namespace warpfit::power
