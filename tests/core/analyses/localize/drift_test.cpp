#include "core/analyses/localize/postprocess/drift.h"
#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "core/io/results/result_file.h"
#include "core/math/statistics.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace warpfit::test {
namespace {

using namespace localize;

constexpr double fullTurn = 2 * std::numbers::pi;

/// About 500 nm of smooth drift, and a random walk of this much in each frame.
std::vector<Shift> trueDrift(int frames, std::mt19937_64& random, double walkNm = 0.15)
{
    std::vector<Shift> drift(frames);
    Shift walk{};
    for (int frame = 1; frame < frames; ++frame) {
        for (double& part : walk)
            part += std::normal_distribution<double>(0, walkNm)(random);
        const double t = 1.0 * frame / frames;
        drift[frame] = {400 * (1 - std::exp(-2 * t)) + 30 * std::sin(fullTurn * t) + walk[0],
                        -300 * t * t + 40 * std::sin(1.5 * fullTurn * t) + walk[1], 200 * t + walk[2]};
    }
    return drift;
}

/// A place on a sample 5 µm wide, from three uniform numbers: on one of `sites` molecules, or else on filaments.
Shift placeOn(int sites, double which, double along)
{
    if (sites > 0) {
        std::mt19937_64 site(static_cast<std::uint64_t>(which * sites));
        const auto uniform = [&site] { return std::generate_canonical<double, 53>(site); };
        return {5000 * uniform(), 5000 * uniform(), 600 * uniform() - 300};
    }
    const double filament = std::floor(which * 12);
    const double across = 500 + 700 * std::fmod(filament, 6) + 450 * std::sin(along * (3 + 0.5 * filament) + filament);
    const double z = 200 * std::sin(2 * along + filament);
    return filament < 6 ? Shift{5000 * along, across, z} : Shift{across, 5000 * along, z};
}

struct Scene {
    int sites = 300;
    int axes = 2;
    int blinkFrames = 1;
    std::array<int, 2> darkFrames{};
};

/// The root mean square error, along each axis, of the drift from 5 spots a frame with a precision of 4.3 nm.
Shift errorIn(const Scene& scene, std::uint64_t seed)
{
    constexpr int frames = 3000;
    std::mt19937_64 random(seed);
    const std::vector<Shift> drift = trueDrift(frames, random);
    const auto uniform = [&random] { return std::generate_canonical<double, 53>(random); };
    const auto isDark = [&](int frame) { return frame >= scene.darkFrames[0] && frame < scene.darkFrames[1]; };
    std::vector<SpotPlace> spots;
    std::array<Shift, 5> lit{};
    for (int frame = 0; frame < frames; ++frame) {
        for (Shift& place : lit) {
            if (frame == 0 || uniform() * scene.blinkFrames < 1)
                place = placeOn(scene.sites, uniform(), uniform());
            SpotPlace spot{frame};
            for (int axis = 0; axis < scene.axes; ++axis) {
                const double error = axis < 2 ? 4.3 : 15;
                spot.place[axis] =
                    place[axis] + drift[frame][axis] + std::normal_distribution<double>(0, error)(random);
                spot.variance[axis] = error * error;
            }
            if (!isDark(frame))
                spots.push_back(spot);
        }
    }
    const auto found = estimateDrift(spots, scene.axes, 2, {});
    const auto* curve = std::get_if<DriftCurve>(&found);
    if (!curve)
        return {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    Shift errors{};
    for (int axis = 0; axis < scene.axes; ++axis) {
        Numbers misses;
        for (int frame = 0; frame < frames; ++frame) {
            if (!isDark(frame))
                misses.push_back(curve->at(frame)[axis] - drift[frame][axis]);
        }
        for (const double offset = median(misses); const double miss : misses)
            errors[axis] += square(miss - offset) / static_cast<double>(misses.size());
        errors[axis] = std::sqrt(errors[axis]);
    }
    return errors;
}

enum class Nuisance : std::uint8_t { None, HotPixel, SlidingBead };

/// 40,000 spots in 4,000 frames of a field of 20 µm, on 30 filaments or on 300 sites.
std::vector<SpotPlace> wideSample(bool hasFilaments, int blinkFrames, Nuisance nuisance,
                                  const std::vector<Shift>& drift, std::mt19937_64& random)
{
    const auto uniform = [&random] { return std::generate_canonical<double, 53>(random); };
    std::normal_distribution<double> normal;
    std::vector<std::array<double, 4>> shapes(hasFilaments ? 30 : 300); // x, y, angle and bend
    for (auto& shape : shapes)
        shape = {4000 + 12'000 * uniform(), 4000 + 12'000 * uniform(), fullTurn * uniform(), 800 * normal(random)};
    const auto freshPlace = [&] {
        const auto [x, y, angle, bend] = shapes[random() % shapes.size()];
        const double along = hasFilaments ? 2 * uniform() - 1 : 0;
        const double aside = hasFilaments ? along * along * bend + 10 * normal(random) : 0;
        return Shift{x + 4000 * along * std::cos(angle) - aside * std::sin(angle),
                     y + 4000 * along * std::sin(angle) + aside * std::cos(angle)};
    };
    std::vector<SpotPlace> spots;
    const auto add = [&](std::int64_t frame, double x, double y, double error) {
        spots.push_back(
            {frame, {x + error * normal(random), y + error * normal(random)}, {error * error, error * error}});
    };
    std::array<Shift, 10> lit{};
    for (std::int64_t frame = 0; frame < std::ssize(drift); ++frame) {
        for (Shift& place : lit) {
            place = frame == 0 || uniform() * blinkFrames < 1 ? freshPlace() : place;
            add(frame, place[0] + drift[frame][0], place[1] + drift[frame][1], 5);
        }
        if (nuisance != Nuisance::None)
            add(frame, 1500 + (nuisance == Nuisance::SlidingBead ? 0.05 * static_cast<double>(frame) : 0), 1500, 1);
    }
    return spots;
}

/// The larger of the two axes' root mean square errors about their means. No correction is one of zero.
double missOf(const std::vector<SpotPlace>& spots, const std::vector<Shift>& drift)
{
    const auto found = estimateDrift(spots, 2, 2, {});
    const auto* curve = std::get_if<DriftCurve>(&found);
    double worst = 0;
    for (const int axis : {0, 1}) {
        double mean = 0;
        double squares = 0;
        for (std::size_t frame = 0; frame < drift.size(); ++frame) {
            const double miss = (curve ? curve->at(static_cast<double>(frame))[axis] : 0) - drift[frame][axis];
            mean += miss / static_cast<double>(drift.size());
            squares += miss * miss / static_cast<double>(drift.size());
        }
        worst = std::max(worst, std::sqrt(squares - mean * mean));
    }
    return worst;
}

constexpr const char* driftJob =
    "{analysis: localize, input: movie.npy, camera: {pixel_size_nm: 100}, drift: {method: auto}}";

std::vector<Shift> writeDriftingMovie(const Workspace& space, int frames)
{
    std::mt19937_64 random(7);
    const std::vector<Shift> drift = trueDrift(frames, random);
    space.writeImages(
        "movie.npy",
        simulateMovie({frames, 68, 68, SampleType::U16}, {}, [&](std::int64_t frame, const UniformSource& uniform) {
            std::vector<TrueSpot> spots;
            while (spots.size() < 5) {
                const Shift place = placeOn(300, uniform(), 0);
                const TrueSpot spot{(place[0] + drift[frame][0]) / 100 + 7, (place[1] + drift[frame][1]) / 100 + 10, 0,
                                    1500};
                if (std::ranges::none_of(spots, [&](const TrueSpot& other) {
                        return std::hypot(other.x - spot.x, other.y - spot.y) < 9;
                    }))
                    spots.push_back(spot);
            }
            return spots;
        }));
    return drift;
}

class DriftTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void followsTheSampleWhateverItsStructure()
    {
        for (int seed = 1; seed <= repeats(); ++seed) {
            for (const Scene& scene : {Scene{},
                                       {.sites = 30},
                                       {.sites = 3000},
                                       {.sites = 0},
                                       {.blinkFrames = 4},
                                       {.darkFrames = {1200, 1900}},
                                       {.axes = 3},
                                       {.sites = 0, .axes = 3}}) {
                const Shift error = errorIn(scene, seed);
                VERIFY_NEAR(error[0], 0, 1.2);
                VERIFY_NEAR(error[1], 0, 1.2);
                VERIFY_NEAR(error[2], 0, 1.2 * 15 / 4.3);
            }
        }
    }

    void longBlinksHotPixelsAndLooseBeadsDoNotMislead()
    {
        for (int seed = 1; seed <= repeats(); ++seed) {
            std::mt19937_64 random(seed);
            for (const bool hasFilaments : {true, false}) {
                for (const auto& [frames, nuisance] :
                     {std::pair(1, Nuisance::HotPixel), {3, Nuisance::SlidingBead}, {10, Nuisance::None}}) {
                    const std::vector<Shift> drift = trueDrift(4000, random, 0.1);
                    const double miss = missOf(wideSample(hasFilaments, frames, nuisance, drift, random), drift);
                    QVERIFY2(miss < 3, concat(miss, " nm with seed ", seed, ", blinks of ", frames,
                                              hasFilaments ? " on filaments" : "")
                                           .c_str());
                }
            }
        }
    }

    void aStageThatSettlesFastIsFollowed()
    {
        for (int seed = 1; seed <= repeats(); ++seed) {
            std::mt19937_64 random(seed);
            std::vector<Shift> drift(1500);
            for (std::size_t frame = 0; frame < drift.size(); ++frame)
                drift[frame][0] = 1500 * (1 - std::exp(-static_cast<double>(frame) / 100));
            VERIFY_NEAR(missOf(wideSample(true, 3, Nuisance::None, drift, random), drift), 0, 10); // none leaves 250
        }
    }

    void noDriftIsInvented()
    {
        for (int seed = 1; seed <= repeats(); ++seed) {
            std::mt19937_64 random(seed);
            for (const int frames : {300, 1500}) {
                const std::vector<Shift> still(frames);
                for (const int blinkFrames : {3, 10})
                    VERIFY_NEAR(missOf(wideSample(true, blinkFrames, Nuisance::SlidingBead, still, random), still), 0,
                                3);
            }
        }
    }

    void aHotPixelIsNoSpotAndALooseBeadNoDrift()
    {
        const Workspace space;
        Optics optics{.background = 20, .staticLight = Numbers(std::size_t{48} * 48)};
        optics.staticLight[3 * 48 + 30] = 100;
        const SimulatedImages movie = simulateMovie(
            {2000, 48, 48, SampleType::U16}, optics, [](std::int64_t frame, const UniformSource& uniform) {
                const double time = static_cast<double>(frame) / 1999;
                std::vector<TrueSpot> spots{{20 - 2 * time, 42, 0, 20'000}};
                for (int i = 0; i < 2; ++i) {
                    const Shift site = placeOn(60, uniform(), 0);
                    spots.push_back({6 + site[0] / 180 + 3 * time, 6 + site[1] / 180, 0, 2500});
                }
                return spots;
            });
        space.writeImages("movie.npy", movie);
        const Result result = space.run(driftJob);
        double squares = 0;
        for (const Numbers& row : readNumberRows(space.path("out/drift.csv")))
            squares += square(row[1] - 300 * row[0] / 1999) + square(row[2]);
        VERIFY_NEAR(std::sqrt(squares / 2000), 0, 3);
        const Numbers y = result.kept().numbers("y_nm");
        QVERIFY(std::ranges::min(y) > 500);
        QCOMPARE(std::ranges::count_if(y, [](double nm) { return nm > 4000; }), 2000);
    }

    void aMoviesTableIsItsFitsLessTheDrift()
    {
        const Workspace space;
        const std::vector<Shift> truth = writeDriftingMovie(space, 3000);
        const Result result = space.run(driftJob);
        QVERIFY(space.read("out/drift.csv").starts_with("frame,dx_nm,dy_nm\n0,0,0\n1,"));
        const std::vector<Numbers> drift = readNumberRows(space.path("out/drift.csv"));
        QCOMPARE(drift.size(), truth.size());
        for (const int axis : {0, 1}) {
            double squares = 0;
            for (std::size_t frame = 0; frame < truth.size(); ++frame)
                squares += square(drift[frame][1 + axis] - truth[frame][axis]);
            VERIFY_NEAR(std::sqrt(squares / 3000), 0, 1.2);
        }
        VERIFY_NEAR(result.summary.at("result").at("max_drift_nm"), std::hypot(truth.back()[0], truth.back()[1]), 10);

        const std::vector<Numbers> table = readNumberRows(space.path("out/table.csv"));
        const auto raw =
            h5::readArray<double>(h5::open(h5::openFile(space.path("out/result.h5")), "table/x_nm"), H5T_NATIVE_DOUBLE);
        for (const Numbers& row : table)
            QCOMPARE(row[2], raw.at(static_cast<std::size_t>(row[0])) - drift.at(static_cast<std::size_t>(row[1]))[1]);
        QCOMPARE(readResultFile(space.path("out/result.h5")).kept().numbers("x_nm"), result.kept().numbers("x_nm"));
        QVERIFY(space.repeatsTable(driftJob, {"performance.threads=1"}));

        // From the result alone it can be done again, or undone.
        const std::string uncorrected = space.tableOf(driftJob, {"drift.method=none"});
        QCOMPARE(space.list("out"), "result.h5 summary.json table.csv");
        space.run(driftJob);
        std::filesystem::copy(space.path("out/result.h5"), space.path("earlier.h5"));
        std::filesystem::remove(space.path("movie.npy"));
        QVERIFY(space.repeatsTable(driftJob, {"input=earlier.h5"}));
        QVERIFY(space.tableOf("{analysis: localize, input: earlier.h5}") == uncorrected);
    }

    void tooFewOrUnrelatedSpotsAreLeftAlone()
    {
        const Workspace space;
        writeDriftingMovie(space, 40);
        const Result few = space.run(driftJob);
        VERIFY_CONTAINS(warningsOf(few), "too few spots");
        QVERIFY(std::isnan(numberOrNan(few.summary.at("result").at("max_drift_nm"))));
        QVERIFY(space.repeatsTable(driftJob, {"drift.method=none"}));

        space.writeImages("movie.npy", simulateMovie({600, 96, 96, SampleType::U16}, {}, scatteredSpots(96, 2, 1500)));
        VERIFY_CONTAINS(warningsOf(space.run(driftJob)), "same structure");
    }
};

WARPFIT_TEST(DriftTest);

} // namespace
} // namespace warpfit::test

#include "drift_test.moc"
