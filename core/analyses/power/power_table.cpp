#include "core/analyses/power/power_table.h"

#include "core/base/text.h"

#include <algorithm>

namespace warpfit::power {
namespace {

Column gridColumn(const Entry& axis, std::size_t index, const std::vector<TrialCondition>& conditions)
{
    Numbers values;
    Labels labels;
    bool numeric = true;
    for (const Node& value : axis.value.items) {
        values.push_back(parseNumber(value.text).value_or(emptyCell));
        numeric = numeric && (value.isNull() || !std::isnan(values.back()));
        labels.texts.push_back(value.isScalar() ? value.text : inlineYaml(value));
    }
    Numbers numbers;
    for (const TrialCondition& condition : conditions) {
        numbers.push_back(values[condition.choice[index]]);
        labels.codes.push_back(static_cast<std::uint32_t>(condition.choice[index]));
    }
    return numeric ? Column{axis.key, "", std::move(numbers)} : Column{axis.key, "", std::move(labels)};
}

struct Cell {
    const char* name;
    const char* unit;
    double value;
};

std::vector<Cell> cellsOf(const TrialCondition& condition, const Tally& tally, double trials)
{
    const auto mean = [trials](std::uint64_t sum) { return static_cast<double>(sum) / trials; };
    const auto error = [&](std::uint64_t count) { return std::sqrt(mean(count) * (1 - mean(count)) / trials); };
    const bool analysed = condition.canBeAnalysed();
    const double patients = condition.design.total();
    return {{"p_efficacy", "", mean(tally.efficacy)},
            {"p_futility", "", mean(tally.futility)},
            {"p_none", "", (trials - static_cast<double>(tally.efficacy + tally.futility)) / trials},
            {"se_efficacy", "", error(tally.efficacy)},
            {"se_futility", "", error(tally.futility)},
            {"p_efficacy_nonbinding", "", mean(tally.efficacy)},
            {"p_early", "", 0},
            {"n_mean", "patients", patients},
            {"se_n_mean", "patients", 0},
            {"n_median", "patients", patients},
            {"enrolled_mean", "patients", patients},
            {"events_mean", "events",
             analysed && condition.design.model == OutcomeModel::Binary ? mean(tally.events) : emptyCell},
            {"dropped_mean", "patients", 0},
            {"duration_mean", "", emptyCell},
            {"p_short", "", emptyCell},
            {"p_skipped", "", analysed ? 0.0 : 1.0},
            {"threshold", "", condition.threshold},
            {"prob_mean", "", analysed ? mean(tally.probability) / Tally::probabilityUnits : emptyCell}};
}

} // namespace

Table powerTable(const Settings& settings, const std::vector<TrialCondition>& conditions,
                 const std::vector<Tally>& tallies)
{
    Integers numbers;
    Integers patients;
    std::vector<Column> outcomes;
    auto tally = tallies.begin();
    for (const TrialCondition& condition : conditions) {
        numbers.push_back(std::ssize(numbers) + 1);
        patients.push_back(condition.design.total());
        const std::vector<Cell> cells =
            cellsOf(condition, condition.canBeAnalysed() ? *tally++ : Tally{}, settings.number("n_sims"));
        for (std::size_t i = 0; i < cells.size(); ++i) {
            if (outcomes.size() == i)
                outcomes.push_back({cells[i].name, cells[i].unit, Numbers()});
            std::get<Numbers>(outcomes[i].values).push_back(cells[i].value);
        }
    }

    Table table{{{"condition", "", std::move(numbers)}}};
    if (const Node* grid = settings.root().find("grid")) {
        for (std::size_t i = 0; i < grid->entries.size(); ++i)
            table.columns.push_back(gridColumn(grid->entries[i], i, conditions));
    }
    table.columns.push_back({"n_total", "patients", std::move(patients)});
    table.columns.push_back({"n_sims", "trials", Integers(conditions.size(), settings.integer("n_sims"))});
    std::ranges::move(outcomes, std::back_inserter(table.columns));
    return table;
}

std::vector<const Column*> variedColumns(const Table& table)
{
    std::vector<const Column*> varied;
    for (const Column& column : table.columns) {
        if (column.name.find('.') != std::string::npos)
            varied.push_back(&column);
    }
    return varied;
}

} // namespace warpfit::power
