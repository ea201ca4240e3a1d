#include "core/analyses/power/power_workloads.h"

#include "core/analyses/power/neural/training.h"
#include "core/analyses/power/output/share_error.h"
#include "core/analyses/power/settings/power_schema.h"
#include "core/analyses/power/settings/study.h"
#include "core/analyses/power/tasks/trial_stage.h"
#include "core/base/text.h"
#include "core/engine/run_context.h"

namespace warpfit::power {
namespace {

struct Case {
    const char* name;
    const char* variant;
    const char* job;
    double power;
    std::int64_t largestItems;
    PosteriorEngine engine = PosteriorEngine::Auto;
    double slack = 0; ///< beside Monte Carlo error
};

constexpr const char* ancova = "model: continuous, design: {n_total: 200}, truth: {effect: 0.4, covariate: 0.5, sigma: "
                               "1}, priors: {effect: 'student_t(3,0,1)'}";
constexpr const char* logistic = "model: binary, design: {n_total: 200}, truth: {control_rate: 0.3, effect: 0.8, "
                                 "covariate: 0.5}, priors: {effect: 'student_t(3,0,1)'}";
constexpr const char* cox =
    "model: survival, design: {n_total: 420, accrual: {rate: 20}, follow_up: 60, dropout: {proportion: 0.05, by: 12}, "
    "looks: {events: [100, 200, 300]}}, "
    "truth: {control_median: 12, hazard_ratio: 0.75}, decision: {efficacy: {probability: {type: obf, alpha: 0.025}}}";
constexpr std::int64_t sampledTrials = 16'384;

constexpr std::array cases{Case{"power_ancova", "", ancova, 0.7943, 100'000'000},
                           Case{"power_binary", "", logistic, 0.735, 2'000'000},
                           Case{"power_survival", "", cox, 0.692, 1'000'000},
                           Case{"power_mcmc", "continuous", ancova, 0.7943, sampledTrials, PosteriorEngine::Mcmc, 0.03},
                           Case{"power_mcmc", "binary", logistic, 0.735, sampledTrials, PosteriorEngine::Mcmc, 0.03},
                           Case{"power_neural", "", ancova, 0.7943, 20'000'000, PosteriorEngine::Neural, 0.025}};

/// Trains the network on the CPU, so that every device is given the same one.
std::shared_ptr<const Network<float>> networkFor(const Settings& settings, const std::stop_token& stop)
{
    CpuRun cpu(Performance::automatic(), stop);
    const TrialFactories kernels{cpuTrialKernels};
    TrialRunner runner(cpu.context(), kernels);
    return std::make_shared<const Network<float>>(train(trainingSpecOf(settings), runner).trained.network);
}

struct Benchmark {
    TrialCondition condition;
    RunOptions options;
    double knownPower;
    double slack; ///< beside Monte Carlo error
    const TrialFactories* kernels;

    [[nodiscard]] TrialStage stage(std::int64_t trials) const
    {
        RunOptions sized = options;
        sized.trials = trials;
        return {{condition}, sized, *kernels};
    }
};

class TrialProblem final : public Problem {
public:
    explicit TrialProblem(Benchmark benchmark) : m_benchmark(std::move(benchmark)) {}

    void run(std::int64_t items, RunContext& context) override
    {
        TrialStage stage = m_benchmark.stage(items);
        context.dispatcher().run(stage);
        m_trials = static_cast<double>(items);
        const Tally tally = stage.takeTallies().front();
        m_power = tally.power();
        // Rounding makes two devices' chains diverge, which changes the decisions of trials near the threshold.
        m_compared = m_benchmark.options.engine == PosteriorEngine::Mcmc
                         ? tally[Sum::Probability] / probabilityUnits / m_trials
                         : m_power;
    }

    [[nodiscard]] Answer answer() const override
    {
        const double known = m_benchmark.knownPower;
        const double slack = std::max(4.5 * shareError(known, m_trials) + 0.001, m_benchmark.slack);
        return {std::abs(m_power - known) <= slack,
                {m_compared},
                concat("power ", roundedNumber(m_power, 4), ", known ", known)};
    }

private:
    Benchmark m_benchmark;
    double m_trials = 0;
    double m_power = 0;
    double m_compared = 0;
};

} // namespace

std::vector<Workload> powerWorkloads(const TrialFactories& kernels)
{
    std::vector<Workload> workloads;
    for (const Case& one : cases) {
        const bool isSampled = one.engine == PosteriorEngine::Mcmc;
        const std::string job =
            concat("{mcmc: {chains: 1, warmup: 150, draws: 500}, neural: {steps: 1000}, ", one.job, "}");
        const Settings settings(parseYaml(job, one.name), powerSchema(), {});
        Benchmark benchmark{Study(settings).condition(0), runSpecOf(settings).options, one.power, one.slack, &kernels};
        benchmark.options.engine = one.engine;
        workloads.push_back({.name = one.name,
                             .variant = one.variant,
                             .sizeUnit = "trials",
                             .isSlow = isSampled && one.job == logistic,
                             .gpuItems = isSampled ? sampledTrials : 0,
                             .smallestItems = isSampled ? 16 : one.largestItems / 20'000,
                             .largestItems = one.largestItems,
                             .tolerance = isSampled ? 0.02 : 0.003,
                             .differenceUnit = isSampled ? "of mean probability" : "of power",
                             .plan = [benchmark](std::int64_t items) { return benchmark.stage(items).plan(); },
                             .prepare =
                                 [benchmark, settings](std::int64_t /*items*/, const std::stop_token& stop) {
                                     Benchmark own = benchmark;
                                     if (own.options.engine == PosteriorEngine::Neural)
                                         own.options.network = networkFor(settings, stop);
                                     return std::make_unique<TrialProblem>(std::move(own));
                                 }});
    }
    return workloads;
}

} // namespace warpfit::power
