#include "core/analyses/transform/transform_workloads.h"

#include "core/analyses/transform/settings/transform_schema.h"
#include "core/base/text.h"
#include "core/signal/step_pipeline.h"
#include "core/solvers/random_stream.h"

namespace warpfit::transform {
namespace {

using namespace dsp;

constexpr int radius = 8;

const std::vector<Step>& pipelineSteps()
{
    static const std::vector<Step> steps =
        stepsOf({parseYaml("steps: [gaussian: {sigma: 2}, derivative, normalize]", "workload"), transformSchema(), {}});
    return steps;
}

class PipelineProblem final : public Problem {
public:
    /// The points repeat after a million.
    PipelineProblem(std::int64_t points, std::int64_t curvePoints, const SignalFactories& kernels,
                    const std::stop_token& stop)
        : m_curvePoints(curvePoints), m_kernels(kernels), m_input(std::make_shared<Store>(Storage(), true, points))
    {
        Numbers values(std::min<std::int64_t>(points, 1'000'000));
        RandomStream(1, 0, 0).fillNormal(values.data(), static_cast<int>(values.size()));
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = std::sin(2 * pi * static_cast<double>(i) / 1000) + 0.1 * values[i];
        for (std::int64_t first = 0; first < points; first += std::ssize(values)) {
            throwIfStopped(stop);
            m_input->write(first, std::span(values).first(std::min(std::ssize(values), points - first)));
        }
    }

    void run(std::int64_t items, RunContext& context) override
    {
        m_output = {};
        m_output = StepPipeline({context, m_kernels}, signalsOf(items)).run(pipelineSteps());
    }

    [[nodiscard]] std::function<void()> makeResident(std::int64_t items, RunContext& context) override
    {
        Slot& slot = context.dispatcher().engine().slot(0);
        std::vector<std::function<void()>> passes;
        const PipelineContext resident{.run = context, .kernels = m_kernels, .runPass = [&](PassStage& stage) {
                                           passes.push_back(stage.runResident(slot));
                                       }};
        const auto pipeline = std::make_shared<StepPipeline>(resident, signalsOf(items));
        m_output = pipeline->run(pipelineSteps());
        return [pipeline, passes] { std::ranges::for_each(passes, [](const auto& pass) { pass(); }); };
    }

    /// The last curve's first points must match derivatives that are computed directly, on a scale from 0 to 1.
    [[nodiscard]] Answer answer() const override
    {
        const Signal& curve = m_output.series.curves.back();
        const std::int64_t count = std::min<std::int64_t>(curve.count, 1000);
        const Numbers y = m_input->values({curve.firstY, count});
        const auto smoothed = [&y](int i) {
            double sum = 0;
            for (int k = -radius; k <= radius; ++k)
                sum += std::exp(-k * k / 8.0) * y[i + k];
            return sum;
        };
        Numbers slopes;
        for (int i = radius + 1; i + radius + 1 < count; ++i)
            slopes.push_back(smoothed(i + 1) - smoothed(i - 1));
        Answer answer{.values = m_output.series.yOf(curve, {radius + 1, std::ssize(slopes)})};
        const auto [least, most] = std::ranges::minmax(slopes);
        const auto [low, high] = std::ranges::minmax(answer.values);
        double worst = std::abs(m_output.extents.back().low) + std::abs(m_output.extents.back().high - 1);
        for (std::size_t i = 0; i < slopes.size(); ++i)
            worst = std::max(worst,
                             std::abs(std::lerp(low, high, (slopes[i] - least) / (most - least)) - answer.values[i]));
        answer.correct = high > low && worst < 1e-4;
        answer.note = concat("within ", roundedNumber(worst, 2), " of the range of a plain calculation");
        return answer;
    }

private:
    [[nodiscard]] Signals signalsOf(std::int64_t points) const
    {
        Signals series{.y = m_input};
        const std::int64_t curves = std::max<std::int64_t>(points / m_curvePoints, 1);
        for (std::int64_t curve = 0; curve < curves; ++curve) {
            const std::int64_t first = curve * points / curves;
            const std::int64_t count = (curve + 1) * points / curves - first;
            series.curves.push_back({.count = count,
                                     .firstY = first,
                                     .even = EvenX{},
                                     .x = {0, static_cast<double>(count - 1)},
                                     .steps = {1, 1}});
        }
        return series;
    }

    std::int64_t m_curvePoints;
    const SignalFactories& m_kernels;
    std::shared_ptr<Store> m_input;
    Transformed m_output;
};

} // namespace

std::vector<Workload> transformWorkloads(const SignalFactories& kernels)
{
    struct Size {
        const char* name;
        std::int64_t points;
        std::int64_t curvePoints;
    };
    std::vector<Workload> workloads;
    for (const Size size :
         {Size{"100K", 100'000, INT64_MAX}, {"100 x 10K", 1'000'000, 10'000}, {"100M", 100'000'000, INT64_MAX}}) {
        workloads.push_back({.name = "curve_pipeline",
                             .variant = size.name,
                             .isSlow = size.points > 1'000'000,
                             .cpuItems = size.points,
                             .gpuItems = size.points,
                             .residentItems = size.points,
                             .smallestItems = std::max<std::int64_t>(size.points / 10'000, 1000),
                             .largestItems = std::max<std::int64_t>(size.points, 10'000'000),
                             .tolerance = 1e-4,
                             .differenceUnit = "of the range",
                             .plan = [](std::int64_t items) { return planOfSteps(pipelineSteps(), items, 0); },
                             .inputBytesPerItem = 2 * sizeof(float),
                             .prepare =
                                 [size, &kernels](std::int64_t items, const std::stop_token& stop) {
                                     return std::make_unique<PipelineProblem>(items, size.curvePoints, kernels, stop);
                                 }});
    }
    return workloads;
}

} // namespace warpfit::transform
