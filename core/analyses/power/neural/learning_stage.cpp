#include "core/analyses/power/neural/learning_stage.h"

#include "core/solvers/quantiles.h"
#include "core/solvers/random_stream.h"

#include <numeric>

namespace warpfit::power {
namespace {

constexpr int stepsPerLesson = 50;

/// One lesson as a stage of one block, which returns the learner. It can so be taken again on another device.
class LessonStage final : public Stage {
public:
    LessonStage(Lesson lesson, std::span<const float> examples, Learner& learner, const TrialRunner& runner)
        : m_lesson(lesson), m_examples(examples), m_learner(learner), m_runner(runner)
    {
    }

    [[nodiscard]] StagePlan plan() const override
    {
        StagePlan plan = learningPlan(m_lesson.steps, m_lesson.inputs);
        plan.blocks = 1;
        plan.itemsPerBlock = m_lesson.steps;
        plan.seriesItems = m_lesson.allSteps;
        return plan;
    }

    [[nodiscard]] std::int64_t itemsIn(std::int64_t /*block*/) const override { return m_lesson.steps; }

    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override
    {
        return std::make_unique<Worker>(*this, slot);
    }

    void collect(std::int64_t /*block*/, BlockOutput output) override
    {
        BlockReader reader(output);
        m_learner = reader.array<Learner>().front();
        const std::vector<float> losses = reader.array<float>();
        m_loss = std::accumulate(losses.begin(), losses.end(), 0.0) / m_lesson.steps;
    }

    /// Each step's loss shows what the last did to the weights.
    [[nodiscard]] std::vector<KernelSample> samples() const override
    {
        const auto compute = [this](Slot& slot, std::int64_t /*part*/) {
            Lesson brief = m_lesson;
            brief.steps = std::min(brief.steps, 2);
            const LessonStage stage(brief, m_examples, m_learner, m_runner);
            const BlockOutput output = stage.makeWorker(slot)->compute({0, 1}).front();
            BlockReader reader(output);
            static_cast<void>(reader.array<Learner>());
            const std::vector<float> losses = reader.array<float>();
            return std::vector{SampleItem{.values = {losses.begin(), losses.end()},
                                          .tolerances = Numbers(losses.size(), 1e-3 * (std::abs(losses.front()) + 1)),
                                          .isTelling = true}};
        };
        return {{.kernel = "a network's training", .compute = compute}};
    }

    [[nodiscard]] Loss loss() const { return {m_lesson.firstStep + m_lesson.steps, m_loss}; }

private:
    class Worker final : public BlockWorker {
    public:
        Worker(const LessonStage& stage, Slot& slot) : m_stage(stage), m_slot(slot) {}

        std::vector<BlockOutput> compute(IndexRange /*blocks*/) override
        {
            const Lesson& lesson = m_stage.m_lesson;
            const std::size_t perStep = std::size_t{batchTrials} * (lesson.inputs + 1);
            const std::size_t count = lesson.steps * perStep;
            const std::span examples(reinterpret_cast<float*>(m_slot.lendInput(count * sizeof(float)).data()), count);
            for (int step = 0; step < lesson.steps; ++step)
                std::ranges::copy(m_stage.m_examples.subspan(
                                      (lesson.firstStep + step) * perStep % m_stage.m_examples.size(), perStep),
                                  &examples[step * perStep]);

            const auto learner = std::make_unique<Learner>(m_stage.m_learner);
            const std::vector<float> losses = m_stage.m_runner.kernels().make(m_slot)->learn(
                lesson, examples, *learner, m_stage.m_runner.dispatcher().performance().threads);
            std::vector<BlockOutput> outputs(1);
            appendArray(outputs.front(), std::span<const Learner>(learner.get(), 1));
            appendArray(outputs.front(), std::span(losses));
            return outputs;
        }

    private:
        const LessonStage& m_stage;
        Slot& m_slot;
    };

    Lesson m_lesson;
    std::span<const float> m_examples;
    Learner& m_learner;
    const TrialRunner& m_runner;
    double m_loss = 0;
};

} // namespace

std::unique_ptr<Learner> newLearner(int inputs, std::uint64_t seed)
{
    auto learner = std::make_unique<Learner>();
    RandomStream random(seed, 0, 0xC0000000U); // apart from every trial's and chain's numbers
    for (int number = 0; number < layerCount; ++number) {
        const Layer layer = layerAt(number);
        const int rows = number == 0 ? inputs : layer.inputs;
        const double sd = (number + 1 == layerCount ? 0.1 : 1) / std::sqrt(rows);
        std::generate_n(learner->parameters + layer.first, rows * layer.outputs,
                        [&] { return static_cast<float>(sd * normalQuantile(random.uniform())); });
    }
    std::ranges::copy(std::array{-0.3F, 0.0F, 0.5F}, learner->parameters + layerAt(2).end() - mixtureParts);
    return learner;
}

StagePlan learningPlan(int steps, int inputs)
{
    const Footprint need{.fixedBytes = LessonArrays::workLength * sizeof(float) + 2 * sizeof(Learner),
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

std::vector<Loss> learn(Learner& learner, std::span<const float> examples, int inputs, int steps, TrialRunner& runner)
{
    std::vector<Loss> losses;
    for (int first = 0; first < steps; first += stepsPerLesson) {
        LessonStage stage({inputs, first, std::min(stepsPerLesson, steps - first), steps}, examples, learner, runner);
        runner.dispatcher().run(stage);
        const Loss& loss = losses.emplace_back(stage.loss());
        runner.dispatcher().progress().extendTrace(loss.step, loss.value);
    }
    return losses;
}

} // namespace warpfit::power
