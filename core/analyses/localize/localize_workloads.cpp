#include "core/analyses/localize/localize_workloads.h"

#include "core/analyses/localize/settings/kernel_options.h"
#include "core/analyses/localize/simulator.h"
#include "core/analyses/localize/tasks/spot_stage.h"
#include "core/base/text.h"

namespace warpfit::localize {
namespace {

constexpr double spotPhotons = 1000;
constexpr int movieSide = 512;
constexpr std::int64_t distinctFrames = 256; ///< a longer movie repeats them

struct Design {
    ImageShape shape;
    bool isMovie = false;
    SpotSetup setup;
    double boundPx = 0; ///< the Cramér-Rao bound of x and y

    [[nodiscard]] ImageShape shapeOf(std::int64_t count) const
    {
        return {count, shape.height, shape.width, shape.type};
    }
};

Design designOf(int side, const std::string& model, double boundPx)
{
    const SpotSpec spec = spotSpecOf(localizeSettings(concat("psf: {model: ", model, "}")));
    const bool isMovie = side > largestRegion;
    const DetectOptions detect = detectOptionsOf(spec);
    const int region = isMovie ? detect.regionSize : side;
    return {{0, side, side, isMovie ? SampleType::U16 : SampleType::F32},
            isMovie,
            {.fit = fitOptionsOf(spec, region, region), .detect = detect},
            boundPx};
}

SimulatedImages simulate(const Design& design, std::int64_t count, const std::stop_token& stop)
{
    const ImageShape shape = design.shapeOf(design.isMovie ? std::min(count, distinctFrames) : count);
    const Optics optics{.psf = design.setup.fit.psf};
    return design.isMovie ? simulateMovie(shape, optics, scatteredSpots(movieSide, 10, spotPhotons), stop)
                          : simulateRegions(shape, optics, {.photons = spotPhotons}, stop);
}

class SpotProblem final : public Problem {
public:
    SpotProblem(Design design, SimulatedImages images, std::int64_t count, const SpotFactories& kernels)
        : m_design(std::move(design)), m_truth(std::move(images.spots)),
          m_series(imagesInMemory({.shape = m_design.shapeOf(count)}, std::move(images.samples))), m_kernels(kernels)
    {
    }

    void run(std::int64_t items, RunContext& context) override
    {
        m_blocks.clear();
        SpotStage stage({m_series, {0, items}, m_design.isMovie, false}, m_design.setup, m_kernels);
        context.dispatcher().run(stage);
        m_blocks = stage.takeBlocks();
        m_items = items;
    }

    [[nodiscard]] Answer answer() const override
    {
        Answer answer;
        double squares = 0;
        double matched = 0;
        std::int64_t index = 0;
        for (const SpotBlock& block : m_blocks) {
            const auto [checksums, noiseRatio, placements, rows] = block.arrays();
            for (std::size_t i = 0; i < rows.size(); ++i, ++index) {
                const SpotRow& row = rows[i];
                const Placement at = m_design.isMovie ? placements[i] : Placement{.frame = index};
                const double x = at.x + double{row.value[X]};
                const double y = at.y + double{row.value[Y]};
                for (const TrueSpot& spot : m_truth[at.frame % m_truth.size()]) {
                    const double distance2 = square(x - spot.x) + square(y - spot.y);
                    if (row.status == SpotStatus::Ok && distance2 < 1) {
                        squares += distance2;
                        ++matched;
                        answer.values.insert(answer.values.end(), {x / m_design.boundPx, y / m_design.boundPx});
                    }
                }
            }
        }
        // The RMSE may be 1.2 % above the bound, and 4.5 standard errors of its own estimate beyond that.
        const double rmse = std::sqrt(squares / (2 * matched));
        const auto expected = static_cast<double>(m_items * std::ssize(m_truth.front()));
        const double spurious = static_cast<double>(index) - matched;
        answer.correct = matched >= 0.995 * expected && spurious <= 0.005 * expected + 2 &&
                         std::abs(rmse / m_design.boundPx - 1) <= 0.012 + 4.5 / std::sqrt(4 * matched);
        answer.note = concat("position RMSE ", roundedNumber(rmse), " px, bound ", m_design.boundPx);
        return answer;
    }

    [[nodiscard]] std::function<void()> makeResident(std::int64_t items, RunContext& context) override
    {
        Slot& slot = context.dispatcher().engine().slot(0);
        if (m_design.isMovie)
            return {};
        const std::span<std::byte> buffer = slot.lendInput(items * m_series.shape().imageBytes());
        m_series.read({0, items}, buffer);
        const std::shared_ptr<SpotKernels> kernels = m_kernels.make(slot);
        kernels->prepare(m_design.setup);
        const std::span<const SpotRow> rows = kernels->fitRegions(batchOf(m_series.shape(), items, buffer.data()), {});
        m_blocks = {SpotBlock({}, {}, {}, rows)};
        m_items = items;
        return [kernels] { kernels->refit(); };
    }

private:
    Design m_design;
    std::vector<std::vector<TrueSpot>> m_truth;
    ImageSeries m_series;
    const SpotFactories& m_kernels;
    std::vector<SpotBlock> m_blocks;
    std::int64_t m_items = 0;
};

Workload workloadOf(std::string name, std::string variant, const Design& design, const SpotFactories& kernels)
{
    return {.name = std::move(name),
            .variant = std::move(variant),
            .cpuItems = design.isMovie ? 64 : 200'000,
            .gpuItems = design.isMovie ? 512 : 2'000'000,
            .smallestItems = design.isMovie ? 1 : 100,
            .largestItems = design.isMovie ? 10'000 : 2'000'000,
            .tolerance = 0.05,
            .differenceUnit = "standard errors",
            .plan =
                [design](std::int64_t items) {
                    return SpotStage::planFor(design.shapeOf(items), design.isMovie, design.setup);
                },
            .inputBytesPerItem = design.isMovie ? 0 : design.shape.imageBytes() + 100,
            .prepare =
                [design, &kernels](std::int64_t items, const std::stop_token& stop) {
                    return std::make_unique<SpotProblem>(design, simulate(design, items, stop), items, kernels);
                }};
}

} // namespace

std::vector<Workload> localizeWorkloads(const SpotFactories& kernels)
{
    std::vector<Workload> workloads;
    for (const auto& [side, boundPx] : {std::pair{11, 0.0563}, std::pair{7, 0.0573}}) {
        for (const char* model : {"fixed", "sigma"})
            workloads.push_back(workloadOf(concat("localize_", side), model, designOf(side, model, boundPx), kernels));
    }
    workloads.push_back(workloadOf("localize_movie", "", designOf(movieSide, "fixed", 0.0563), kernels));
    return workloads;
}

} // namespace warpfit::localize
