#include "core/analyses/xpcs/xpcs_workloads.h"

#include "core/analyses/xpcs/settings/xpcs_schema.h"
#include "core/analyses/xpcs/simulator.h"
#include "core/analyses/xpcs/tasks/uncertainty.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include <cmath>
#include <numeric>

namespace warpfit::xpcs {
namespace {

constexpr int maps = 23;

/// An item is a frame of each map; the rate counts the points that they make.
class MapProblem final : public Problem {
public:
    MapProblem(bool isWholeFit, const MapFactories& kernels, std::stop_token stop)
        : m_isWholeFit(isWholeFit), m_kernels(kernels), m_stop(std::move(stop)),
          m_spec(fitSpecOf({parseYaml("{model: laminar_flow}", "xpcs_flow"), xpcsSchema(), {}}))
    {
    }

    /// A size that is new is simulated in its warm-up.
    void run(std::int64_t frames, RunContext& context) override
    {
        if (!m_store || m_store->experiment().frames != frames)
            simulate(static_cast<int>(frames));
        // A fit copies the maps to a card once, so a whole fit includes that, and a pass leaves it to the warm-up.
        if (m_isWholeFit || !m_passes || &m_passes->context() != &context)
            m_passes.emplace(*m_store, m_spec, m_kernels, context);
        if (m_isWholeFit) {
            m_fit = fitLeastSquares(*m_passes, m_spec);
            return;
        }
        m_fit.best = {m_simulated.truth, std::vector(maps, m_simulated.scalings.front())};
        m_fit.at = m_passes->withCurvature(m_fit.best, Loss::Linear);
        m_fit.variance = m_fit.at.rss / m_fit.at.degrees();
    }

    [[nodiscard]] Answer answer() const override
    {
        const auto points = static_cast<double>(m_store->points());
        const double score = (std::sqrt(m_fit.variance) / m_simulated.noise - 1) * std::sqrt(2 * points);
        Answer answer{std::abs(score) < 4.5,
                      {score},
                      concat("sigma ", roundedNumber(std::sqrt(m_fit.variance), 5), ", known 0.02"),
                      points / m_store->experiment().frames};
        const Uncertainty uncertainty(m_fit, m_spec, m_store->experiment());
        for (const Rate rate : {Diffusion, Shear}) {
            const RateAt mean = m_store->experiment().meanRate(m_fit.best.parameters, rate);
            const double miss = mean.value - m_store->experiment().meanRate(m_simulated.truth, rate).value;
            answer.correct = answer.correct &&
                             std::abs(answer.values.emplace_back(miss / uncertainty.ofRate(rate, mean).plain)) < 4.5;
        }
        return answer;
    }

private:
    void simulate(int frames)
    {
        m_passes.reset();
        m_store.reset();
        m_simulated = SimulatedMaps::ring(maps, frames);
        Selection all{m_simulated.experiment, std::vector<int>(maps), 0, std::vector<bool>(frames)};
        std::iota(all.maps.begin(), all.maps.end(), 0);
        m_store = std::make_unique<MapStore>(m_simulated.file(), std::move(all),
                                             MapStore::Options{true, 16, availableThreads()}, m_stop);
    }

    bool m_isWholeFit;
    const MapFactories& m_kernels;
    std::stop_token m_stop;
    FitSpec m_spec;
    SimulatedMaps m_simulated;
    std::unique_ptr<MapStore> m_store;
    std::optional<Passes> m_passes;
    LeastSquares m_fit;
};

} // namespace

std::vector<Workload> xpcsWorkloads(const MapFactories& kernels)
{
    std::vector<Workload> workloads;
    for (const bool isWholeFit : {false, true}) {
        workloads.push_back({.name = "xpcs_flow",
                             .variant = isWholeFit ? "fit" : "pass",
                             .sizeUnit = "frames",
                             .yieldUnit = "points",
                             .isSlow = isWholeFit,
                             .cpuItems = 1001,
                             .gpuItems = 1001,
                             .smallestItems = 100,
                             .largestItems = 3000,
                             .tolerance = 0.05,
                             .differenceUnit = "standard errors",
                             .needsDouble = true,
                             .plan =
                                 [](std::int64_t frames) {
                                     return Passes::planFor(
                                         SimulatedMaps::ring(maps, static_cast<int>(frames)).experiment, sizeof(float),
                                         true, 1);
                                 },
                             .inputBytesPerItem = std::size_t{maps} * 3000 * sizeof(float) / 2,
                             .prepare =
                                 [isWholeFit, &kernels](std::int64_t /*frames*/, const std::stop_token& stop) {
                                     return std::make_unique<MapProblem>(isWholeFit, kernels, stop);
                                 }});
    }
    return workloads;
}

} // namespace warpfit::xpcs
