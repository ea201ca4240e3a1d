#include "core/analyses/localize/localize_workloads.h"

#include "core/analyses/localize/settings/kernel_options.h"
#include "core/analyses/localize/simulation/diffraction_psf.h"
#include "core/analyses/localize/simulation/scenes.h"
#include "core/analyses/localize/simulation/scoring.h"
#include "core/analyses/localize/simulation/simulated_calibration.h"
#include "core/analyses/localize/simulation/simulator.h"
#include "core/analyses/localize/tasks/spot_stage.h"
#include "core/base/text.h"

namespace warpfit::localize {
namespace {

constexpr double spotPhotons = 1000;
constexpr int movieSide = 512;
constexpr std::int64_t distinctFrames = 256; ///< a longer movie repeats them
constexpr int denseSide = 256;
constexpr double denseCount = denseSide * denseSide / 100.0; ///< one molecule in each µm²

enum class Kind : std::uint8_t { Regions, SparseMovie, DenseMovie, SplineRegions };

struct Design {
    Kind kind = Kind::Regions;
    ImageShape shape;
    SpotSpec spec;
    double boundPx = 0; ///< the Cramér-Rao bound of x and y, for lone Gaussian spots

    [[nodiscard]] bool isMovie() const { return kind == Kind::SparseMovie || kind == Kind::DenseMovie; }
    [[nodiscard]] SpotSetup setup() const { return setupOf(spec, shape, isMovie()); }
    [[nodiscard]] ImageShape shapeOf(std::int64_t count) const
    {
        return {count, shape.height, shape.width, shape.type};
    }
};

Design designOf(Kind kind, int side, const std::string& model, double boundPx = 0)
{
    Design design{kind,
                  {0, side, side},
                  spotSpecOf(localizeSettings(concat("psf: {sigma_nm: 130, model: ", model, "}"))),
                  boundPx};
    design.shape.type = design.isMovie() ? SampleType::U16 : SampleType::F32;
    return design;
}

/// For a spline, it also calibrates the design.
SimulatedImages simulate(Design& design, std::int64_t count, const std::stop_token& stop)
{
    const ImageShape shape = design.shapeOf(design.isMovie() ? std::min(count, distinctFrames) : count);
    Optics optics{.psf = psfOf(design.spec)};
    switch (design.kind) {
    case Kind::SparseMovie:
        return simulateMovie(shape, optics, scatteredSpots(movieSide, 10, spotPhotons), stop);
    case Kind::DenseMovie:
        optics.background = 50;
        return simulateMovie(shape, optics, evenField(denseSide, denseCount, 2500), stop);
    case Kind::SplineRegions:
        optics.diffraction = std::make_shared<const DiffractionPsf>(Aberrations{.astigmatism = 0.1});
        design.spec.psf = simulatedCalibration(optics, stop).spline;
        optics.background = 20;
        return simulateRegions(shape, optics, {.photons = 5000, .offCentrePx = 0.5, .depthNm = 450}, stop);
    case Kind::Regions:
        break;
    }
    return simulateRegions(shape, optics, {.photons = spotPhotons}, stop);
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
        SpotStage stage({m_series, {0, items}, m_design.isMovie(), false}, m_setup, m_kernels);
        context.dispatcher().run(stage);
        m_blocks = stage.takeBlocks();
        m_items = items;
    }

    [[nodiscard]] Answer answer() const override
    {
        if (m_design.kind == Kind::DenseMovie)
            return denseAnswer();
        return m_design.kind == Kind::SplineRegions ? depthAnswer() : loneAnswer();
    }

    [[nodiscard]] std::function<void()> makeResident(std::int64_t items, RunContext& context) override
    {
        Slot& slot = context.dispatcher().engine().slot(0);
        if (m_design.isMovie())
            return {};
        const std::span<std::byte> buffer = slot.lendInput(items * m_series.shape().imageBytes());
        m_series.read({0, items}, buffer);
        const std::shared_ptr<SpotKernels> kernels = m_kernels.make(slot);
        kernels->prepare(m_setup);
        const std::span<const SpotRow> rows = kernels->fitRegions(batchOf(m_series.shape(), items, buffer.data()), {});
        m_blocks = {SpotBlock({}, {}, {}, rows)};
        m_items = items;
        return [kernels] { kernels->refit(); };
    }

private:
    /// The good fits of each image.
    [[nodiscard]] std::vector<std::vector<TrueSpot>> found() const
    {
        std::vector<std::vector<TrueSpot>> spots(m_items);
        std::int64_t index = 0;
        for (const SpotBlock& block : m_blocks) {
            const auto [checksums, noiseRatio, placements, rows] = block.arrays();
            for (std::size_t i = 0; i < rows.size(); ++i, ++index) {
                const Placement at = m_design.isMovie() ? placements[i] : Placement{.frame = index};
                if (const SpotRow& row = rows[i]; row.status == SpotStatus::Ok)
                    spots[at.frame].push_back(
                        {at.x + double{row.value[X]}, at.y + double{row.value[Y]}, row.value[Shape]});
            }
        }
        return spots;
    }

    [[nodiscard]] Answer loneAnswer() const
    {
        Answer answer;
        double squares = 0;
        double matched = 0;
        double all = 0;
        for (std::size_t image = 0; const std::vector<TrueSpot>& spots : found()) {
            for (const TrueSpot& truth : m_truth[image++ % m_truth.size()]) {
                for (const TrueSpot& spot : spots) {
                    if (const double distance2 = square(spot.x - truth.x) + square(spot.y - truth.y); distance2 < 1) {
                        squares += distance2;
                        ++matched;
                        answer.values.insert(answer.values.end(),
                                             {spot.x / m_design.boundPx, spot.y / m_design.boundPx});
                    }
                }
            }
            all += static_cast<double>(spots.size());
        }
        // The RMSE may be 1.2 % above the bound, and 4.5 standard errors of its own estimate beyond that.
        const double rmse = std::sqrt(squares / (2 * matched));
        const auto expected = static_cast<double>(m_items * std::ssize(m_truth.front()));
        answer.correct = matched >= 0.995 * expected && all - matched <= 0.005 * expected + 2 &&
                         std::abs(rmse / m_design.boundPx - 1) <= 0.012 + 4.5 / std::sqrt(4 * matched);
        answer.note = concat("position RMSE ", roundedNumber(rmse), " px, bound ", m_design.boundPx);
        return answer;
    }

    /// Rounding decides a few close calls, so devices are compared by their scores.
    [[nodiscard]] Answer denseAnswer() const
    {
        MatchScore score;
        double molecules = 0;
        for (std::size_t frame = 0; const std::vector<TrueSpot>& spots : found()) {
            const std::vector<TrueSpot>& truth = m_truth[frame++ % m_truth.size()];
            score.add(truth, spots, m_design.shape);
            molecules += static_cast<double>(truth.size());
        }
        return {.correct = score.jaccard() >= 94 && score.rmse() <= 0.17,
                .values = {score.jaccard(), 100 * score.rmse()},
                .note = concat("Jaccard index ", roundedNumber(score.jaccard()), "%, RMSE ",
                               roundedNumber(100 * score.rmse()), " nm"),
                .yieldPerItem = molecules / static_cast<double>(m_items)};
    }

    [[nodiscard]] Answer depthAnswer() const
    {
        constexpr double allowedNm = 12; // the peer's limit, about 1.2 times the Cramér-Rao bound
        Answer answer;
        double squares = 0;
        for (std::size_t region = 0; const std::vector<TrueSpot>& spots : found()) {
            const double zNm = spots.empty() ? 1e3 : spots.front().zNm;
            squares += square(zNm - m_truth[region++].front().zNm);
            answer.values.push_back(zNm / 10);
        }
        const double rmse = std::sqrt(squares / static_cast<double>(m_items));
        answer.correct = rmse < allowedNm * (1 + 3 / std::sqrt(2 * m_items));
        answer.note = concat("z RMSE ", roundedNumber(rmse), " nm");
        return answer;
    }

    Design m_design;
    SpotSetup m_setup = m_design.setup();
    std::vector<std::vector<TrueSpot>> m_truth;
    ImageSeries m_series;
    const SpotFactories& m_kernels;
    std::vector<SpotBlock> m_blocks;
    std::int64_t m_items = 0;
};

Workload workloadOf(std::string name, std::string variant, const Design& design, const SpotFactories& kernels)
{
    const bool isMovie = design.isMovie();
    const bool isDense = design.kind == Kind::DenseMovie;
    const std::int64_t regions = design.kind == Kind::SplineRegions ? 40'000 : 200'000;
    return {.name = std::move(name),
            .variant = std::move(variant),
            .yieldUnit = isDense ? "molecules" : "",
            .cpuItems = isMovie ? (isDense ? 32 : 64) : regions,
            .gpuItems = isMovie ? 512 : 10 * regions,
            .residentItems = 5 * regions / 2,
            .smallestItems = isMovie ? 1 : 100,
            .largestItems = isMovie ? (isDense ? 1000 : 10'000) : 10 * regions,
            .tolerance = isDense ? 0.5 : 0.05,
            .differenceUnit = isDense ? "points of the Jaccard index, or nm of RMSE" : "standard errors",
            .plan =
                [design](std::int64_t items) {
                    SpotSetup setup = design.setup();
                    if (design.kind == Kind::SplineRegions)
                        setup.fit.psf.model = PsfModel::Spline;
                    return SpotStage::planFor(design.shapeOf(items), design.isMovie(), setup);
                },
            .inputBytesPerItem = isMovie ? 0 : design.shape.imageBytes() + 100,
            .prepare =
                [design, &kernels](std::int64_t items, const std::stop_token& stop) {
                    Design own = design;
                    SimulatedImages images = simulate(own, items, stop);
                    return std::make_unique<SpotProblem>(std::move(own), std::move(images), items, kernels);
                }};
}

} // namespace

std::vector<Workload> localizeWorkloads(const SpotFactories& kernels)
{
    std::vector<Workload> workloads;
    for (const auto& [side, boundPx] : {std::pair{11, 0.0563}, std::pair{7, 0.0573}}) {
        for (const char* model : {"fixed", "sigma"})
            workloads.push_back(
                workloadOf(concat("localize_", side), model, designOf(Kind::Regions, side, model, boundPx), kernels));
    }
    workloads.push_back(
        workloadOf("localize_movie", "", designOf(Kind::SparseMovie, movieSide, "fixed", 0.0563), kernels));
    workloads.push_back(workloadOf("localize_dense", "", designOf(Kind::DenseMovie, denseSide, "fixed"), kernels));
    workloads.push_back(workloadOf("localize_spline", "", designOf(Kind::SplineRegions, 13, "fixed"), kernels));
    return workloads;
}

} // namespace warpfit::localize
