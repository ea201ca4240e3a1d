#include "core/analyses/power/real_data/posterior_table.h"

#include "core/base/text.h"

namespace warpfit::power {
namespace {

class EffectRow {
public:
    EffectRow(const AnalysedSet& analysed, int effect)
        : m_own(analysed), m_rules(analysed.plan.design.rules), m_effect(effect)
    {
    }

    [[nodiscard]] std::vector<NamedCell> cells(std::optional<int> look, bool hasPredictions) const
    {
        const DataSet& set = *m_own.set;
        std::vector<NamedCell> cells{{"dataset", set.name},
                                     {"arm", set.arms[m_effect + 1]},
                                     {"n", std::int64_t{std::ssize(set.patients)}, "patients"}};
        for (int field = m_own.layout.summary(m_effect); const char* name : {"mean", "sd", "q025", "q500", "q975"}) {
            const double value = at(field++) * m_own.plan.unit;
            cells.push_back({name, std::isfinite(value) ? value : notANumber});
        }
        const DrawSummary diagnostics = m_own.diagnostics.empty() ? DrawSummary() : m_own.diagnostics[m_effect];
        cells.insert(cells.end(),
                     {{"prob_efficacy", 1 - against(0)}, {"rhat", diagnostics.rhat}, {"ess", diagnostics.essBulk}});
        for (int criterion = 1; criterion < m_rules.criteria(); ++criterion) {
            const bool isEfficacy = criterion < m_rules.efficacyCount;
            const int number = 1 + criterion - (isEfficacy ? 0 : m_rules.efficacyCount);
            cells.push_back(
                {concat(isEfficacy ? "prob_efficacy" : "prob_futility", number > 1 ? concat("_", number) : ""),
                 1 - against(criterion)});
        }
        if (hasPredictions)
            cells.push_back({"prob_predictive", prediction()});
        cells.push_back({"verdict", look && !m_own.record.empty() ? verdictAt(m_own.plan.looks[*look]) : ""});
        addCounts("control", 0, cells);
        addCounts("treated", m_effect + 1, cells);
        cells.push_back({"threshold", look ? m_own.plan.thresholds.front()[*look] : notANumber});
        return cells;
    }

private:
    [[nodiscard]] double at(int field) const { return m_own.record.empty() ? notANumber : m_own.record[field]; }
    [[nodiscard]] double against(int criterion) const
    {
        return at(m_own.layout.probability(m_rules.marginOf[criterion], m_effect, m_rules.failsAbove(criterion)));
    }
    [[nodiscard]] double prediction() const
    {
        return m_own.layout.hasPredictions ? at(m_own.layout.prediction(Prediction::AllPatients)) : notANumber;
    }

    [[nodiscard]] std::string verdictAt(const Look& look) const
    {
        const auto allHold = [&](int first, int end) {
            while (first < end && against(first) <= look.tailThresholds[first])
                ++first;
            return first == end;
        };
        if (allHold(0, m_rules.efficacyCount))
            return "efficacy";
        const bool mayBeFutile = m_rules.predictsFutility ? prediction() < look.futileBelow : m_rules.hasFutility();
        return mayBeFutile && allHold(m_rules.efficacyCount, m_rules.criteria()) ? "futility" : "continue";
    }

    void addCounts(const char* name, int index, std::vector<NamedCell>& cells) const
    {
        const Model& model = m_own.plan.design.model;
        const DataSums::Arm& arm = m_own.sums.arms[index];
        const bool exists = index > 0 || model.hasControl;
        const double events = exists && model.family != Family::Linear ? arm.events : notANumber;
        cells.insert(cells.end(),
                     {{concat("n_", name), exists ? arm.patients : notANumber, "patients"},
                      {concat("events_", name), events, "events"},
                      {concat("rate_", name), events / arm.patients / (model.isSurvival() ? arm.meanOutcome : 1)}});
    }

    const AnalysedSet& m_own;
    const Rules& m_rules;
    int m_effect;
};

} // namespace

Table posteriorTable(const std::vector<AnalysedSet>& sets, std::optional<int> look, bool hasPredictions)
{
    RowTable rows;
    for (const AnalysedSet& analysed : sets) {
        for (int effect = 0; effect + 1 < std::ssize(analysed.set->arms); ++effect)
            rows.add(EffectRow(analysed, effect).cells(look, hasPredictions));
    }
    return std::move(rows).table();
}

} // namespace warpfit::power
