#include "core/analyses/power/neural/learning_stage.h"

#include "core/engine/typed_stage.h"
#include "core/solvers/quantiles.h"
#include "core/solvers/random_stream.h"

#include <numeric>

// Initialises a network and runs the training steps of learning.h, in stages of 50.
//
// The initial weights are normal with SD 1/√(the layer's inputs), and a tenth of that in the output layer. The biases
// are 0, except that the mixture's log SDs start at −0.3, 0 and 0.5, so that its components differ and together are
// near the standard normal. The tenth, these log SDs and the length of a stage are tuning choices.

namespace warpfit::power {
namespace {

constexpr int stepsPerStage = 50;

/// A range of training steps, as a stage with one block that holds the optimiser state and each step's loss. The steps
/// can therefore be repeated on another device.
class TrainingStage final : public TypedStage<TypedBlock<AdamState, float>> {
public:
    TrainingStage(TrainingOptions training, std::span<const float> examples, AdamState& adamState,
                  const TrialRunner& runner)
        : m_training(training), m_examples(examples), m_adamState(adamState), m_runner(runner)
    {
        m_plan = learningPlan(m_training.steps, m_training.inputs);
        m_plan.blocks = 1;
        m_plan.itemsPerBlock = m_training.steps;
        m_plan.seriesItems = m_training.allSteps;
    }

    [[nodiscard]] std::int64_t itemsIn(std::int64_t /*block*/) const override { return m_training.steps; }

    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override
    {
        return std::make_unique<Worker>(*this, slot);
    }

    /// Devices are compared on the losses of two steps, since the second loss also checks the first update of the
    /// weights.
    [[nodiscard]] std::vector<KernelSample> samples() const override
    {
        const auto compute = [this](Slot& slot, std::int64_t /*part*/) {
            TrainingOptions brief = m_training;
            brief.steps = std::min(brief.steps, 2);
            const TrainingStage stage(brief, m_examples, m_adamState, m_runner);
            const auto losses =
                std::get<std::vector<float>>(Worker(stage, slot).computeBlocks({0, 1}).front().arrays());
            return std::vector{SampleItem{.values = {losses.begin(), losses.end()},
                                          .tolerances = Numbers(losses.size(), 1e-3 * (std::abs(losses.front()) + 1)),
                                          .isTelling = true}};
        };
        return {{.kernel = "a network's training", .compute = compute}};
    }

    [[nodiscard]] Loss loss() const { return {m_training.firstStep + m_training.steps, m_loss}; }

private:
    void take(std::int64_t /*number*/, Block block) override
    {
        const auto [states, losses] = block.arrays();
        m_adamState = states.front();
        m_loss = std::accumulate(losses.begin(), losses.end(), 0.0) / m_training.steps;
    }

    class Worker final : public TypedWorker<Block> {
    public:
        Worker(const TrainingStage& stage, Slot& slot) : m_stage(stage), m_slot(slot) {}

        std::vector<Block> computeBlocks(IndexRange /*blocks*/) override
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
                training, examples, *adamState, m_stage.m_runner.context().performance().threads);
            return {Block({adamState.get(), 1}, losses)};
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
    RandomStream random(seed, 0, 0xC0000000U); // a stream that no trial or chain uses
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
        runner.context().dispatcher().run(stage);
        const Loss& loss = losses.emplace_back(stage.loss());
        runner.context().progress().extendTrace(loss.step, loss.value);
    }
    return losses;
}

} // namespace warpfit::power
