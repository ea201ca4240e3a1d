#include "core/analyses/xpcs/xpcs_workloads.h"

#include "core/analyses/xpcs/correlate/correlator.h"
#include "core/analyses/xpcs/correlate/multi_tau.h"
#include "core/analyses/xpcs/errors/uncertainty.h"
#include "core/analyses/xpcs/settings/xpcs_schema.h"
#include "core/analyses/xpcs/simulation/simulator.h"
#include "core/analyses/xpcs/simulation/speckle.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"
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
            Uncertainty(m_fit, m_spec, m_store->experiment()).allowForCorrelation(*m_store, context);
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

/// Frames of 256 × 256 pixels with 0.1 photons each and no speckle, in 16 rings of 8 static bins. An item is a frame.
class FramesProblem final : public Problem {
public:
    FramesProblem(bool isTwoTime, std::int64_t frames, const MapFactories& kernels, const std::stop_token& stop)
        : m_kernels(kernels), m_movie(movieOf(frames, true, stop)), m_correlator(m_movie, isTwoTime, !isTwoTime)
    {
    }

    [[nodiscard]] static StagePlan planFor(bool isTwoTime, std::int64_t frames)
    {
        const Movie movie = movieOf(frames, false, {});
        return isTwoTime ? twoTimePlan(movie, rings, side * side / rings)
                         : MultiTauCorrelator::planFor(side * side, frames, 2);
    }

    void run(std::int64_t frames, RunContext& context) override
    {
        m_movie.frames = {0, frames};
        m_found = {};
        m_found = m_correlator.run(m_kernels, context, false);
    }

    /// Frames that are independent have a g2 of 1. The values are each ring's at a lag of one frame.
    [[nodiscard]] Answer answer() const override
    {
        const std::int64_t pairs = m_movie.frames.count - 1;
        const double error = 1 / (photons * std::sqrt(static_cast<double>(pairs * side * side) / rings));
        Answer answer{.correct = true};
        for (int ring = 0; ring < rings; ++ring) {
            double g2 = m_found.maps ? 0 : m_found.multiTau.g2.at(ring).at(0);
            for (std::int64_t row = 0; m_found.maps && row < pairs; ++row) {
                double value = 0;
                m_found.maps->read(ring, {row, 1}, {row + 1, 1}, &value);
                g2 += value / static_cast<double>(pairs);
            }
            answer.correct = answer.correct && std::abs(g2 - 1) < 4.5 * error;
            answer.values.push_back(g2);
        }
        answer.note = concat("g2 ", roundedNumber(answer.values.front(), 4), ", known 1");
        return answer;
    }

    static constexpr std::int64_t side = 256;

private:
    static constexpr int rings = 16;
    static constexpr double photons = 0.1;

    /// One that is only planned for needs no samples and no q-map.
    [[nodiscard]] static Movie movieOf(std::int64_t frames, bool isFilled, const std::stop_token& stop)
    {
        const ImageShape shape{frames, side, side, SampleType::U16};
        std::vector<std::byte> samples(isFilled ? frames * shape.imageBytes() : 0);
        parallelFor(isFilled ? frames : 0, availableThreads(), [&](std::int64_t frame) {
            throwIfStopped(stop);
            RandomStream random(1, frame, 0);
            std::generate_n(reinterpret_cast<std::uint16_t*>(&samples[frame * shape.imageBytes()]), shape.pixels(),
                            [&random] { return photonCount(photons, random); });
        });
        Numbers qs(rings);
        std::iota(qs.begin(), qs.end(), 1);
        return {.images = ImageSeries(imagesInMemory({.shape = shape}, std::move(samples))),
                .frames = {0, frames},
                .qmap = isFilled ? concentricRings(side, qs, 8) : QMap(),
                .litShare = photons};
    }

    const MapFactories& m_kernels;
    Movie m_movie;
    Correlator m_correlator;
    Correlations m_found;
};

Workload correlationWorkload(bool isTwoTime, const MapFactories& kernels)
{
    return {.name = "xpcs_correlate",
            .variant = isTwoTime ? "two-time" : "multi-tau",
            .sizeUnit = "frames",
            .isSlow = true,
            .cpuItems = 1024,
            .gpuItems = 1024,
            .smallestItems = 16,
            .largestItems = 4096,
            .tolerance = 1e-5,
            .differenceUnit = "in g2",
            .plan = std::bind_front(FramesProblem::planFor, isTwoTime),
            .inputBytesPerItem = 4 * square<std::size_t>(FramesProblem::side),
            .prepare = [isTwoTime, &kernels](std::int64_t frames, const std::stop_token& stop) {
                return std::make_unique<FramesProblem>(isTwoTime, frames, kernels, stop);
            }};
}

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
    for (const bool isTwoTime : {true, false})
        workloads.push_back(correlationWorkload(isTwoTime, kernels));
    return workloads;
}

} // namespace warpfit::xpcs
