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

/// About 500 nm of smooth drift, and a random walk of 0.15 nm a frame.
std::vector<Shift> trueDrift(int frames, std::mt19937_64& random)
{
    std::vector<Shift> drift(frames);
    Shift walk{};
    for (int frame = 1; frame < frames; ++frame) {
        for (double& part : walk)
            part += std::normal_distribution<double>(0, 0.15)(random);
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
    std::vector<DriftSpot> spots;
    std::array<Shift, 5> lit{};
    for (int frame = 0; frame < frames; ++frame) {
        for (Shift& place : lit) {
            if (frame == 0 || uniform() * scene.blinkFrames < 1)
                place = placeOn(scene.sites, uniform(), uniform());
            DriftSpot spot{frame};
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
    const std::optional<DriftCurve> curve = estimateDrift(spots, scene.axes, 2, {});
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
