#include "core/analyses/power/power_workloads.h"

#include "core/analyses/power/conditions.h"
#include "core/analyses/power/power_schema.h"
#include "core/analyses/power/trial_stage.h"
#include "core/base/text.h"

namespace warpfit::power {
namespace {

struct Case {
    const char* name;
    const char* job;
    double power;
    std::int64_t largestItems;
};

constexpr std::array cases{
    Case{"power_ancova",
         "{model: continuous, design: {n_total: 200}, truth: {effect: 0.4, covariate: 0.5, sigma: 1}, priors: {effect: "
         "'student_t(3,0,1)'}}",
         0.7943, 100'000'000},
    Case{"power_binary",
         "{model: binary, design: {n_total: 200}, truth: {control_rate: 0.3, effect: 0.8, covariate: 0.5}}", 0.735,
         2'000'000},
};

class TrialProblem final : public Problem {
public:
    TrialProblem(const TrialDesign& design, double knownPower, const TrialFactories& kernels)
        : m_design(design), m_knownPower(knownPower), m_kernels(kernels)
    {
    }

    void run(std::int64_t items, Dispatcher& dispatcher) override
    {
        TrialStage stage({m_design}, items, 1, m_kernels);
        dispatcher.run(stage);
        m_trials = static_cast<double>(items);
        m_power = static_cast<double>(stage.tallies().front().efficacy) / m_trials;
    }

    [[nodiscard]] Answer answer() const override
    {
        // 4.5 Monte Carlo errors, and the known value's own.
        const double slack = 4.5 * std::sqrt(m_knownPower * (1 - m_knownPower) / m_trials) + 0.001;
        return {std::abs(m_power - m_knownPower) <= slack,
                {m_power},
                concat("power ", roundedNumber(m_power, 4), ", known ", m_knownPower)};
    }

private:
    TrialDesign m_design;
    double m_knownPower;
    const TrialFactories& m_kernels;
    double m_trials = 0;
    double m_power = 0;
};

} // namespace

std::vector<Workload> powerWorkloads(const TrialFactories& kernels)
{
    std::vector<Workload> workloads;
    for (const Case& one : cases) {
        const TrialDesign design = conditionsOf({parseYaml(one.job, one.name), powerSchema(), {}}).front().design;
        workloads.push_back(
            {.name = one.name,
             .smallestItems = one.largestItems / 20'000,
             .largestItems = one.largestItems,
             .tolerance = 0.003,
             .differenceUnit = "of power",
             .plan = [design, &kernels](std::int64_t items) { return TrialStage({design}, items, 1, kernels).plan(); },
             .prepare =
                 [design, &one, &kernels](std::int64_t /*items*/, const std::stop_token& /*stop*/) {
                     return std::make_unique<TrialProblem>(design, one.power, kernels);
                 }});
    }
    return workloads;
}

} // namespace warpfit::power
