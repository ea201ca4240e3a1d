#include "core/analyses/power/settings/real_data_spec.h"

#include "core/analyses/power/settings/design/combinations.h"
#include "core/analyses/power/settings/design/design_settings.h"
#include "core/base/text.h"

#include <numeric>

namespace warpfit::power {
namespace {

/// The thresholds of all the job's criteria, as they are written.
std::vector<Node> thresholdsOf(const Settings& settings)
{
    std::vector<Node> all;
    for (const std::string rule : {"decision.efficacy", "decision.futility"}) {
        for (const Settings& criterion : criteriaOf(settings, rule))
            all.push_back(
                criterion.value(concat(rule, criterion.has(rule + ".predictive") ? ".predictive" : ".probability")));
    }
    return all;
}

/// Where the job has no looks, its longest list of thresholds says how many there are.
Settings planOf(const Settings& settings)
{
    const std::vector<Node> thresholds = thresholdsOf(settings);
    const bool hasBoundary = std::ranges::any_of(thresholds, &Node::isMap);
    const bool isSurvival = settings.text("model") == "survival";
    if (isSurvival && hasBoundary && settings.has("design.looks") && !settings.has("design.looks.events"))
        settings.fail("design.looks", "must be at events for the boundary of a survival analysis. Or list the "
                                      "thresholds that the plan's looks.csv has.");
    Changes changes{{"decision.stop_accrual", {}}, {"design.adapt", {}}};
    const auto standIn = [&](const char* key, const std::string& value) {
        if (!settings.has(key))
            changes.emplace_back(key, parseValue(value, key));
    };
    if (!settings.has("design.looks.times"))
        standIn("design.n_total", settings.has("design.looks.patients")
                                      ? settings.value("design.looks.patients").items.back().text
                                      : "1000000");
    if (isSurvival) {
        standIn("design.accrual.rate", "1");
        standIn("design.follow_up", "1");
    }
    const std::size_t looks =
        std::ranges::max(thresholds, {}, [](const Node& one) { return one.items.size(); }).items.size();
    if (looks > 1 && !settings.has("design.looks")) {
        if (hasBoundary)
            settings.fail("design.looks", "is missing. A boundary needs the plan's looks.");
        std::vector<std::string> fractions;
        fractions.reserve(looks);
        for (std::size_t look = 1; look <= looks; ++look)
            fractions.push_back(exactNumber(static_cast<double>(look) / static_cast<double>(looks)));
        standIn("design.looks.fractions", concat("[", join(fractions, ", "), "]"));
    }
    return settings.with(changes);
}

} // namespace

RealDataSpec::RealDataSpec(const Settings& settings)
    : m_settings(settings), m_run(runSpecOf(settings)), m_plan(planOf(settings)),
      m_predicts(settings.has("design.n_total") && settings.numbers("design.allocation").size() <= 2 &&
                 (m_run.outcome != OutcomeKind::Survival || settings.has("design.looks.events")))
{
    settings.checkPresence();
    m_patients = patientSpecOf(settings);
    static_cast<void>(network());
    const TrialCondition any = plan(m_patients.arm ? 2 : 1, !m_patients.covariates.empty(),
                                    {.unit = familyOf(settings) == Family::Linear ? notANumber : 1});
    checkEngine(settings, any.design.model);
    if (settings.has("look") && settings.integer("look") > std::ssize(any.looks))
        settings.fail("look", concat("is ", settings.integer("look"), ", but the plan has ",
                                     counted(std::ssize(any.looks), "look"), "."));
    if (settings.has("look") || any.looks.size() == 1)
        m_look = static_cast<int>(settings.optionalNumber("look").value_or(1)) - 1;
    if (any.design.rules.predictsFutility && !m_predicts)
        settings.fail("decision.futility.predictive",
                      "needs design.n_total, one or two arms, and for survival design.looks.events.");
}

TrialCondition RealDataSpec::plan(int arms, bool hasCovariate, const Scales& scales) const
{
    TrialCondition condition{.unit = scales.unit};
    const int planned = readSchedule(m_plan, condition);
    if (planned != arms && arms == 1)
        std::ranges::copy(std::array<std::int64_t, maxArms>{0, 1}, condition.design.schedule.weights);
    else if (planned != arms && planned == 1)
        m_settings.fail("design.allocation", "has a single arm, but columns.arm is given.");
    condition.design.model = modelOf(m_settings, arms, hasCovariate, scales);
    DecisionReader().read(m_plan, condition);
    return condition;
}

} // namespace warpfit::power
