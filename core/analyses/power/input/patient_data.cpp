#include "core/analyses/power/input/patient_data.h"

#include "core/analyses/power/kernel/design.h"
#include "core/base/text.h"
#include "core/curves/named_columns.h"
#include "core/io/files/text_encoding.h"
#include "core/tables/labels.h"
#include "core/tables/table_file.h"

#include <algorithm>
#include <map>

namespace warpfit::power {
namespace {

using tables::DataColumn;
using tables::DataTable;

/// Lists labels for a message, as in "'a', 'b' or 'c'".
std::string listed(std::vector<std::string> labels)
{
    constexpr std::size_t maxListed = 8;
    const bool isCut = labels.size() > maxListed;
    labels.resize(std::min(labels.size(), maxListed));
    std::ranges::transform(labels, labels.begin(), inQuotes);
    return concat(join(labels, ", "), isCut ? " and more" : "");
}

class PatientTable {
public:
    PatientTable(const PatientSpec& spec, const DataTable& table)
        : m_spec(spec), m_table(table), m_arm(column(spec.arm)), m_outcome(*column(spec.outcome)),
          m_event(column(spec.event)), m_by(column(spec.by)),
          m_arms(m_arm ? labelsOf(*m_arm) : Labels{{"all"}, std::vector<std::uint32_t>(table.rowCount())}),
          m_groups(m_by ? labelsOf(*m_by) : Labels())
    {
        for (const curves::ColumnChoice& choice : spec.covariates)
            m_covariates.push_back(covariateOf(*column(choice)));
        for (const DataColumn* used : m_used) {
            if (used != m_arm && used != m_by && used->problem)
                throw InputError(*used->problem);
        }
        if (m_spec.kind == OutcomeKind::Binary)
            m_outcomes = outcomeLabels();
        for (std::size_t row = 0; row < table.rowCount(); ++row) {
            const bool isComplete =
                std::ranges::all_of(m_used, [&](const DataColumn* used) { return hasValue(*used, row); });
            (isComplete ? m_rows : m_dropped).push_back(row);
        }
        if (m_rows.empty())
            throw InputError({table.source}, "no row has a value in all the columns that the job names.");
        if (m_spec.kind == OutcomeKind::Binary)
            findSuccess();
    }

    /// `name` is that of the table, and may be empty if `columns.by` is enough.
    void addTo(PatientData& data, const std::string& name) const
    {
        const std::string control = m_arm ? controlLabel() : "";
        std::map<std::string, std::size_t> places;
        std::map<std::size_t, std::vector<std::size_t>> rows;
        for (const std::size_t row : m_rows) {
            const std::string group = m_by ? labelAt(m_groups, row) : "";
            const auto [place, isNew] = places.try_emplace(group, data.sets.size());
            if (isNew)
                data.sets.push_back({.name = concat(name, name.empty() || group.empty() ? "" : ": ", group),
                                     .arms = {control},
                                     .hasControl = m_arm != nullptr});
            DataSet& set = data.sets[place->second];
            set.patients.push_back(patientAt(row, armIn(set, row)));
            rows[place->second].push_back(row);
        }
        for (const auto& [place, own] : rows)
            addCovariates(own, data.sets[place]);
        for (const std::size_t row : m_dropped) {
            const auto place = places.find(m_by ? labelAt(m_groups, row) : "");
            if (place != places.end() && !labelAt(m_arms, row).empty()) {
                DataSet& set = data.sets[place->second];
                ++(hasValue(m_outcome, row) ? set.unusable : set.awaited[labelAt(m_arms, row)]);
            }
        }
        if (!m_dropped.empty()) {
            data.warnings.push_back(concat(m_table.source, ": dropped ", counted(std::ssize(m_dropped), "row"),
                                           " with an empty or NA value in a used column, the first on line ",
                                           m_table.lines[m_dropped.front()], "."));
        }
    }

private:
    struct Covariate {
        const DataColumn* source;
        std::optional<Labels> levels; ///< if it is text
    };

    [[nodiscard]] std::string controlLabel() const
    {
        std::string control = findLabel(m_arms, *m_arm, m_spec.control.value).value_or("");
        if (const auto arms = labelsIn(m_arms); std::ranges::count(arms, control) == 0 || arms.size() == 1) {
            m_spec.control.fail(concat("is ", inQuotes(m_spec.control.value), ", but column ", inQuotes(m_arm->name),
                                       " of ", m_table.source, " must hold that and at least one other label. It has ",
                                       listed(arms), "."));
        }
        return control;
    }

    [[nodiscard]] Covariate covariateOf(const DataColumn& source) const
    {
        if (source.texts.empty())
            return {&source};
        if (source.numberCount > 0) {
            const auto number = std::ranges::find_if(source.values, [](double value) { return !std::isnan(value); });
            refuseCell(source, source.isNumeric() ? source.texts.front().row : number - source.values.begin(),
                       "must hold numbers throughout, or text throughout");
        }
        return {&source, labelsOf(source)};
    }

    /// Text gives an indicator for each of its levels in these rows but the commonest, which is the first of any that
    /// tie.
    void addCovariates(const std::vector<std::size_t>& rows, DataSet& set) const
    {
        constexpr std::size_t maxColumns = 60;
        for (const auto& [source, levels] : m_covariates) {
            Numbers values(rows.size());
            std::ranges::transform(rows, values.begin(), [&, &own = *source, &text = levels](std::size_t row) {
                return text ? text->codes[row] : numberAt(own, row);
            });
            if (!levels) {
                set.covariates.push_back(std::move(values));
                continue;
            }
            std::map<double, int> counts;
            for (const double code : values)
                ++counts[code];
            counts.erase(std::ranges::max_element(counts, {}, &decltype(counts)::value_type::second));
            if (set.covariates.size() + counts.size() > maxColumns)
                throw InputError({m_table.source},
                                 concat("column ", inQuotes(source->name), " has ", counts.size() + 1,
                                        " levels, but the covariates may give at most ", maxColumns, " coefficients."));
            for (const auto& level : counts)
                std::ranges::transform(values, set.covariates.emplace_back(rows.size()).begin(),
                                       [&level](double code) { return code == level.first ? 1 : 0; });
        }
        set.hasCovariate = !set.covariates.empty();
        for (std::size_t i = 0; i < rows.size() && set.hasCovariate; ++i)
            set.patients[i].covariate = set.covariates.front()[i];
    }

    const DataColumn* column(const std::optional<curves::ColumnChoice>& choice)
    {
        if (!choice)
            return nullptr;
        const DataColumn* found = &curves::requireColumn(m_table, *choice);
        if (std::ranges::count(m_used, found) > 0)
            SettingPlace{choice->key, choice->node.origin.place()}.fail(
                concat("names ", inQuotes(found->name), ", which the job already uses for something else."));
        return m_used.emplace_back(found);
    }

    [[noreturn]] void refuseCell(const DataColumn& source, std::size_t row, std::string_view wanted) const
    {
        throw InputError({m_table.source, m_table.lines[row]},
                         concat("column ", inQuotes(source.name), " has ", inQuotes(m_table.written(row, source)),
                                ", but ", wanted, "."));
    }

    [[nodiscard]] Labels labelsOf(const DataColumn& source) const
    {
        return tables::labelsOf(m_table, source, m_spec.reading.labelCase);
    }

    [[nodiscard]] std::optional<std::string> findLabel(const Labels& labels, const DataColumn& source,
                                                       const std::string& wanted) const
    {
        return tables::findLabel(labels, source, wanted, m_spec.reading.labelCase);
    }

    [[nodiscard]] static const std::string& labelAt(const Labels& labels, std::size_t row)
    {
        return labels.texts[labels.codes[row]];
    }

    /// A cell's text, where 1.0 is 1.
    [[nodiscard]] std::string valueAt(const DataColumn& source, std::size_t row) const
    {
        return std::isnan(source.values[row]) ? m_table.written(row, source) : tables::shownNumber(source.values[row]);
    }

    /// Unlike an arm, an outcome of 1.0 is the same as 1. A dash is a missing outcome, except beside a plus sign.
    [[nodiscard]] Labels outcomeLabels() const
    {
        Labels labels = labelsOf(m_outcome);
        const bool hasSigns = std::ranges::count(labels.texts, "+") > 0;
        for (std::size_t row = 0; row < m_table.rowCount(); ++row) {
            std::string& label = labels.texts[labels.codes[row]];
            if (!std::isnan(m_outcome.values[row]) && m_outcome.valueLabels.empty())
                label = valueAt(m_outcome, row);
            else if (std::isnan(m_outcome.values[row]) && !m_outcome.textAt(row) && !(hasSigns && label == "-"))
                label.clear();
        }
        const std::vector<std::string> spellings = labels.texts;
        std::vector<std::string_view> cells;
        cells.reserve(labels.codes.size());
        for (const std::uint32_t code : labels.codes)
            cells.emplace_back(spellings[code]);
        return Labels::of(cells);
    }

    [[nodiscard]] bool hasValue(const DataColumn& source, std::size_t row) const
    {
        if (&source == m_arm || &source == m_by)
            return !labelAt(&source == m_by ? m_groups : m_arms, row).empty();
        if (&source == &m_outcome && m_spec.kind == OutcomeKind::Binary)
            return !labelAt(m_outcomes, row).empty();
        return !std::isnan(source.values[row]) || source.textAt(row);
    }

    /// The first few labels of the complete rows, in the order in which they appear.
    [[nodiscard]] std::vector<std::string> labelsIn(const Labels& source) const
    {
        std::vector<std::string> labels;
        for (const std::size_t row : m_rows) {
            if (const std::string& label = labelAt(source, row);
                labels.size() < 1000 && std::ranges::count(labels, label) == 0)
                labels.push_back(label);
        }
        return labels;
    }

    void findSuccess()
    {
        const std::vector<std::string> labels = labelsIn(m_outcomes);
        if (labels.size() > 2) {
            const auto third =
                std::ranges::find_if(m_rows, [&](std::size_t row) { return labelAt(m_outcomes, row) == labels[2]; });
            refuseCell(
                m_outcome, *third,
                concat("a binary outcome has two values, and earlier rows have ", listed({labels[0], labels[1]})));
        }
        const std::string& wanted = m_spec.success.value;
        m_success = findLabel(m_outcomes, m_outcome, wanted).value_or("");
        const bool hasOnlyFailures =
            labels.size() == 1 && m_outcome.values[m_rows.front()] == 0 && parseNumber(wanted) == 1;
        if (std::ranges::count(labels, m_success) == 0 && !hasOnlyFailures) {
            m_spec.success.fail(concat("is ", inQuotes(wanted), ", but column ", inQuotes(m_outcome.name), " of ",
                                       m_table.source, " has only ", listed(labels), "."));
        }
    }

    int armIn(DataSet& set, std::size_t row) const
    {
        const std::string& label = labelAt(m_arms, row);
        const auto arm = static_cast<int>(std::ranges::find(set.arms, label) - set.arms.begin());
        if (arm == maxArms)
            refuseCell(*m_arm, row,
                       concat("a trial has at most ", maxArms, " arms, and this one already has ", listed(set.arms)));
        if (arm == std::ssize(set.arms))
            set.arms.push_back(label);
        return arm;
    }

    [[nodiscard]] double numberAt(const DataColumn& source, std::size_t row) const
    {
        if (!std::isfinite(source.values[row]) || std::abs(source.values[row]) > 1e100)
            refuseCell(source, row, "must hold numbers");
        return source.values[row];
    }

    [[nodiscard]] bool eventAt(std::size_t row) const
    {
        const std::string text = valueAt(*m_event, row);
        const std::optional<bool> word = parseBoolean(text);
        if (text != "0" && text != "1" && !word)
            refuseCell(*m_event, row, "must hold 1 for an event and 0 for a censored time");
        return word.value_or(text == "1");
    }

    [[nodiscard]] Patient patientAt(std::size_t row, int arm) const
    {
        Patient patient{.arm = arm};
        if (m_spec.kind == OutcomeKind::Binary) {
            patient.hasEvent = labelAt(m_outcomes, row) == m_success;
            patient.outcome = patient.hasEvent ? 1 : 0;
            return patient;
        }
        patient.outcome = numberAt(m_outcome, row);
        if (m_spec.kind == OutcomeKind::Proportion) {
            if (patient.outcome <= 0 || patient.outcome >= 1)
                refuseCell(m_outcome, row, "a proportion must be above 0 and below 1");
            patient.outcome = std::log(patient.outcome / (1 - patient.outcome));
        } else if (m_spec.kind == OutcomeKind::Survival) {
            if (patient.outcome < 0 || patient.outcome > 1e12)
                refuseCell(m_outcome, row, "a survival time must be from 0 to 1e12");
            patient.hasEvent = eventAt(row);
        }
        return patient;
    }

    const PatientSpec& m_spec;
    const DataTable& m_table;
    std::vector<const DataColumn*> m_used;
    const DataColumn* m_arm;
    const DataColumn& m_outcome;
    const DataColumn* m_event;
    const DataColumn* m_by;
    Labels m_arms;
    Labels m_groups;
    std::vector<Covariate> m_covariates;
    Labels m_outcomes; ///< if they are binary
    std::string m_success;
    std::vector<std::size_t> m_rows;
    std::vector<std::size_t> m_dropped;
};

/// Warns of very small arms, because a typing error in one cell of the arm column creates a new arm.
void warnOfTinyArms(const DataSet& set, std::vector<std::string>& warnings)
{
    for (int arm = 0; arm < std::ssize(set.arms); ++arm) {
        const auto count = std::ranges::count(set.patients, arm, &Patient::arm);
        if (set.arms.size() > 2 && count > 0 && count <= 3 && 8 * count < std::ssize(set.patients)) {
            warnings.push_back(concat(set.name, ": the arm ", inQuotes(set.arms[arm]), " has only ",
                                      counted(count, "patient"),
                                      ". Check that it is not another arm's label, misspelt."));
        }
    }
}

} // namespace

PatientData readPatients(const PatientSpec& spec, const std::stop_token& stop)
{
    const std::vector<Input> inputs = spec.input.resolve();
    PatientData data;
    for (const Input& input : inputs) {
        const tables::TableFile file = input.array ? tables::tableOfArray(input.path, *input.array)
                                                   : tables::readTables(input.path, spec.reading, stop);
        data.files.push_back({input.fullName(), file.checksum});
        data.warnings.insert(data.warnings.end(), file.warnings.begin(), file.warnings.end());
        const curves::ColumnChoice arm = spec.arm.value_or(spec.outcome);
        const bool anyHasArm = std::ranges::any_of(
            file.tables, [&arm](const DataTable& table) { return curves::findColumn(table, arm) != nullptr; });
        for (const DataTable& table : file.tables) {
            if (table.problem)
                throw InputError(*table.problem);
            if (anyHasArm && !curves::findColumn(table, arm)) {
                data.warnings.push_back(concat(table.source, ": ", inQuotes(table.name),
                                               " was left out, because it has no column ", inQuotes(arm.node.text),
                                               "."));
                continue;
            }
            const bool needsName = inputs.size() > 1 || file.tables.size() > 1 || !spec.by;
            const std::string name = concat(validUtf8(input.path.filename().string()),
                                            file.tables.size() > 1 ? concat(" [", table.name, "]") : "");
            tables::withAdvice(file.advice, [&] { PatientTable(spec, table).addTo(data, needsName ? name : ""); });
        }
    }
    for (const DataSet& set : data.sets)
        warnOfTinyArms(set, data.warnings);
    return data;
}

} // namespace warpfit::power
