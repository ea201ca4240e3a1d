#include "core/analyses/power/neural/learning_stage.h"

#include "core/solvers/quantiles.h"
#include "core/solvers/random_stream.h"

#include <numeric>

namespace warpfit::power {
namespace {

constexpr int stepsPerStage = 50;

/// One lesson as a stage of one block, which returns the learner. It can so be taken again on another device.
class TrainingStage final : public Stage {
public:
    TrainingStage(TrainingOptions training, std::span<const float> examples, AdamState& adamState,
                  const TrialRunner& runner)
        : m_training(training), m_examples(examples), m_adamState(adamState), m_runner(runner)
    {
    }

    [[nodiscard]] StagePlan plan() const override
    {
        StagePlan plan = learningPlan(m_training.steps, m_training.inputs);
        plan.blocks = 1;
        plan.itemsPerBlock = m_training.steps;
        plan.seriesItems = m_training.allSteps;
        return plan;
    }

    [[nodiscard]] std::int64_t itemsIn(std::int64_t /*block*/) const override { return m_training.steps; }

    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override
    {
        return std::make_unique<Worker>(*this, slot);
    }

    void collect(std::int64_t /*block*/, BlockOutput output) override
    {
        BlockReader reader(output);
        m_adamState = reader.array<AdamState>().front();
        const std::vector<float> losses = reader.array<float>();
        m_loss = std::accumulate(losses.begin(), losses.end(), 0.0) / m_training.steps;
    }

    /// Each step's loss shows what the last did to the weights.
    [[nodiscard]] std::vector<KernelSample> samples() const override
    {
        const auto compute = [this](Slot& slot, std::int64_t /*part*/) {
            TrainingOptions brief = m_training;
            brief.steps = std::min(brief.steps, 2);
            const TrainingStage stage(brief, m_examples, m_adamState, m_runner);
            const BlockOutput output = stage.makeWorker(slot)->compute({0, 1}).front();
            BlockReader reader(output);
            static_cast<void>(reader.array<AdamState>());
            const std::vector<float> losses = reader.array<float>();
            return std::vector{SampleItem{.values = {losses.begin(), losses.end()},
                                          .tolerances = Numbers(losses.size(), 1e-3 * (std::abs(losses.front()) + 1)),
                                          .isTelling = true}};
        };
        return {{.kernel = "a network's training", .compute = compute}};
    }

    [[nodiscard]] Loss loss() const { return {m_training.firstStep + m_training.steps, m_loss}; }

private:
    class Worker final : public BlockWorker {
    public:
        Worker(const TrainingStage& stage, Slot& slot) : m_stage(stage), m_slot(slot) {}

        std::vector<BlockOutput> compute(IndexRange /*blocks*/) override
        {
            const TrainingOptions& training = m_stage.m_training;
            const std::size_t perStep = std::size_t{batchTrials} * (training.inputs + 1);
            const std::size_t count = training.steps * perStep;
            const std::span examples(reinterpret_cast<float*>(m_slot.lendInput(count * sizeof(float)).data()), count);
            for (int step = 0; step < training.steps; ++step)
                std::ranges::copy(m_stage.m_examples.subspan(
                                      (training.firstStep + step) * perStep % m_stage.m_examples.size(), perStep),
                                  &examples[step * perStep]);

            const auto adamState = std::make_unique<AdamState>(m_stage.m_adamState);
            const std::vector<float> losses = m_stage.m_runner.kernels().make(m_slot)->learn(
                training, examples, *adamState, m_stage.m_runner.dispatcher().performance().threads);
            std::vector<BlockOutput> outputs(1);
            appendArray(outputs.front(), std::span<const AdamState>(adamState.get(), 1));
            appendArray(outputs.front(), std::span(losses));
            return outputs;
        }

    private:
        const TrainingStage& m_stage;
        Slot& m_slot;
    };

    TrainingOptions m_training;
    std::span<const float> m_examples;
    AdamState& m_adamState;
    const TrialRunner& m_runner;
    double m_loss = 0;
};

} // namespace

std::unique_ptr<AdamState> newAdamState(int inputs, std::uint64_t seed)
{
    auto adamState = std::make_unique<AdamState>();
    RandomStream random(seed, 0, 0xC0000000U); // apart from every trial's and chain's numbers
    for (int number = 0; number < layerCount; ++number) {
        const Layer layer = layerAt(number);
        const int rows = number == 0 ? inputs : layer.inputs;
        const double sd = (number + 1 == layerCount ? 0.1 : 1) / std::sqrt(rows);
        std::generate_n(adamState->parameters + layer.first, rows * layer.outputs,
                        [&] { return static_cast<float>(sd * normalQuantile(random.uniform())); });
    }
    std::ranges::copy(std::array{-0.3F, 0.0F, 0.5F}, adamState->parameters + layerAt(2).end() - mixtureParts);
    return adamState;
}

StagePlan learningPlan(int steps, int inputs)
{
    const Footprint need{.fixedBytes = TrainingArrays::workLength * sizeof(float) + 2 * sizeof(AdamState),
                         .bytesPerItem = sizeof(float) * batchTrials * (inputs + 1)};
    return {.name = "Training",
            .unit = "steps",
            .work = "training",
            .layout = 1,
            .items = steps,
            .blocks = shardCount,
            .host = need,
            .gpu = need,
            .cpuSecondsPerItem = 1e-3,
            .gpuCost = {.serialSeconds = 1.5e-4 * steps}}; // a step is a few dozen short launches
}

std::vector<Loss> learn(AdamState& adamState, std::span<const float> examples, int inputs, int steps,
                        TrialRunner& runner)
{
    std::vector<Loss> losses;
    for (int first = 0; first < steps; first += stepsPerStage) {
        TrainingStage stage({inputs, first, std::min(stepsPerStage, steps - first), steps}, examples, adamState,
                            runner);
        runner.dispatcher().run(stage);
        const Loss& loss = losses.emplace_back(stage.loss());
        runner.dispatcher().progress().extendTrace(loss.step, loss.value);
    }
    return losses;
}

} // namespace warpfit::power
