#include "core/analyses/power/settings/real_data_spec.h"

namespace warpfit::power {

RealDataSpec::RealDataSpec(const Settings& settings) : m_settings(settings), m_run(runSpecOf(settings))
{
    settings.checkPresence();
    m_patients = patientSpecOf(settings);
    static_cast<void>(network());
    static_cast<void>(condition(2, true, {.unit = familyOf(settings) == Family::Linear ? notANumber : 1}));
}

TrialCondition RealDataSpec::condition(int arms, bool hasCovariate, const Scales& scales) const
{
    TrialCondition condition{.looks = {{.target = 1}}, .unit = scales.unit};
    condition.design.model = modelOf(m_settings, arms, hasCovariate, scales);
    const Settings first = criteriaOf(m_settings, "decision.efficacy").front();
    const Node probability = first.value("decision.efficacy.probability");
    const bool isByLook = !probability.isScalar();
    DecisionReader().read(
        first.with({{"decision.efficacy.probability", isByLook ? Node() : probability}, {"decision.futility", {}}}),
        condition);
    return condition;
}

} // namespace warpfit::power
