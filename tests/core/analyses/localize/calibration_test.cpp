#include "core/base/text.h"
#include "core/io/images/image_series.h"
#include "core/math/statistics.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

#include <cmath>
#include <random>

namespace warpfit::test {
namespace {

using namespace localize;

constexpr const char* beadJob =
    "{analysis: localize, task: calibrate_z, input: beads.npy, camera: {pixel_size_nm: 100}, beads: {step_nm: 20}}";
constexpr const char* depthJob = "{analysis: localize, input: spots.npy, camera: {pixel_size_nm: 100}, psf: {model: "
                                 "astigmatic, calibration: z.yaml}}";

/// Six beads on a tilted coverslip, of which two are too close, in 81 slices whose middle is not the focus.
void writeBeads(const Workspace& space, const Psf& psf, double stepNm, std::uint64_t seed)
{
    space.writeImages(
        "beads.npy",
        simulateMovie({81, 80, 96, SampleType::U16}, {.psf = psf, .seed = seed}, [&](std::int64_t slice, auto&&) {
            std::vector<TrueSpot> beads;
            for (const auto& [x, y] :
                 {std::pair(15.3, 14.8), {45.6, 20.1}, {78.2, 17.5}, {20.9, 60.4}, {60.0, 58.7}, {68.5, 62.2}})
                beads.push_back({x, y, stepNm * static_cast<double>(slice - 43) + 0.8 * x, 20'000 + 200 * y});
            return beads;
        }));
}

constexpr int cameraSide = 48;

struct TrueCamera {
    Numbers offset;
    Numbers variance;
    Numbers gain;
};

TrueCamera randomCamera(std::mt19937_64& random)
{
    TrueCamera camera;
    std::normal_distribution<double> normal;
    for (int pixel = 0; pixel < cameraSide * cameraSide; ++pixel) {
        camera.offset.push_back(100 + 3 * normal(random));
        camera.variance.push_back(pixel % 53 == 0 ? 400 : 6 * std::exp(0.3 * normal(random)));
        camera.gain.push_back(2.2 * (1 + 0.08 * normal(random)));
    }
    return camera;
}

/// The lamp flickers by 3%.
void writeFrames(const Workspace& space, const std::string& name, const TrueCamera& camera, double photons,
                 std::mt19937_64& random)
{
    constexpr int frames = 1000;
    std::normal_distribution<double> normal;
    std::vector<float> adu;
    for (int frame = 0; frame < frames; ++frame) {
        std::poisson_distribution<int> light(std::max(photons * (1 + 0.03 * normal(random)), 1e-12));
        for (std::size_t i = 0; i < camera.gain.size(); ++i)
            adu.push_back(static_cast<float>(camera.offset[i] + camera.gain[i] * light(random) +
                                             std::sqrt(camera.variance[i]) * normal(random)));
    }
    space.writeFloats(name, {frames, cameraSide, cameraSide}, adu);
}

/// The mean and the root mean square of the share by which a map misses the truth.
std::array<double, 2> missOf(const Workspace& space, const std::string& name, const Numbers& truth)
{
    const std::vector<float> map = ImageSeries::open({space.path("out/" + name)}, "").image(0);
    std::array<double, 2> sums{};
    for (std::size_t i = 0; i < truth.size(); ++i) {
        sums[0] += (map.at(i) / truth[i] - 1) / static_cast<double>(truth.size());
        sums[1] += square(map.at(i) / truth[i] - 1) / static_cast<double>(truth.size());
    }
    return {sums[0], std::sqrt(sums[1])};
}

class CalibrationTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void beadsGiveZAsWellAsTheTrueCurves()
    {
        const Workspace space;
        const Psf plain{.model = PsfModel::Astigmatic, .alongX = {1.3F, 200, 400}, .alongY = {1.3F, -200, 400}};
        const Psf skewed{.model = PsfModel::Astigmatic,
                         .alongX = {1.2F, -260, 450, 0.1F, 0.04F},
                         .alongY = {1.45F, 260, 450, -0.06F, 0.1F}};
        for (int seed = 1; seed <= repeats(); ++seed) {
            for (const auto& [psf, stepNm] : {std::pair(plain, 20), std::pair(skewed, -20)}) {
                writeBeads(space, psf, stepNm, seed);
                const Result calibration = space.run(beadJob, {concat("beads.step_nm=", stepNm)});
                QCOMPARE(warningsOf(calibration), "");
                VERIFY_NEAR(calibration.summary.at("result").at("beads"), 4, 0);
                space.write("z.yaml", space.read("out/astigmatism.yaml"));
                const SimulatedImages spots =
                    simulateRegions({4000, 13, 13}, {.psf = psf}, {.photons = 5000, .depthNm = 400});
                space.writeImages("spots.npy", spots);
                const Result result = space.run(depthJob);
                const Numbers z = result.kept().numbers("z_nm");
                const Numbers bounds = result.kept().numbers("z_se_nm");
                std::array<std::array<double, 2>, 8> bands{}; // of 100 nm: squared errors, and squared bounds
                for (std::size_t i = 0; i < z.size(); ++i) {
                    auto& band = bands.at(static_cast<std::size_t>((spots.spots[i][0].zNm + 400) / 100));
                    band = {band[0] + square(z[i] - spots.spots[i][0].zNm), band[1] + square(bounds[i])};
                }
                for (const auto& [errors, bound] : bands)
                    VERIFY_NEAR(std::sqrt(errors / bound), 1, 0.2);
                QCOMPARE(result.inputs.size(), 2U);
            }
        }
    }

    void aUselessStackOrCalibrationIsRefused()
    {
        const Workspace space;
        writeBeads(space, {}, 20, 1);
        VERIFY_CONTAINS(errorOf([&] { space.run(beadJob); }), "beads.npy: no bead can be used");
        VERIFY_CONTAINS(errorOf([&] { space.run(beadJob, {"beads.step_nm=0"}); }), "beads.step_nm");
        space.writeImages("spots.npy", simulateRegions({1, 13, 13}, {}, {}));
        for (const auto& [text, cause] : {std::pair("format_version: 3\n", "z.yaml:1:17: its format_version"),
                                          {"format_version: 1\nax: 0\n", "lacks sigma_x_nm"},
                                          {"- 1\n", "no format_version"}}) {
            space.write("z.yaml", text);
            VERIFY_CONTAINS(errorOf([&] { space.run(depthJob); }), cause);
        }
        VERIFY_CONTAINS(errorOf([&] { space.run(depthJob, {"psf.astigmatism.ax=1"}); }), "Give only one");
    }

    void aCamerasMapsAreRecoveredUnderAFlickeringLamp()
    {
        const Workspace space;
        std::mt19937_64 random(3);
        const TrueCamera camera = randomCamera(random);
        for (const int photons : {0, 30, 100, 400})
            writeFrames(space, photons == 0 ? "dark.npy" : concat("lit", photons, ".npy"), camera, photons, random);
        const std::string job = "{analysis: localize, task: calibrate_camera, input: dark.npy, lit: lit*.npy}";
        QCOMPARE(warningsOf(space.run(job)), "");
        // 1,000 frames give a mean to 0.032 SD and a variance to 4.5%; three such variances give a slope to 2.7%.
        VERIFY_NEAR(missOf(space, "offset_adu.npy", camera.offset)[1], 0, 0.0014);
        VERIFY_NEAR(missOf(space, "variance_adu2.npy", camera.variance)[1], 0.045, 0.003);
        VERIFY_NEAR(missOf(space, "adu_per_electron.npy", camera.gain)[0], 0, 0.003);
        VERIFY_NEAR(missOf(space, "adu_per_electron.npy", camera.gain)[1], 0, 0.03);

        std::filesystem::rename(space.path("out"), space.path("maps"));
        const Result flat =
            space.run("{analysis: localize, input: lit100.npy, data: {frames: [0, 160]}, camera: {pixel_size_nm: 100, "
                      "offset_adu: maps/offset_adu.npy, "
                      "variance_adu2: maps/variance_adu2.npy, adu_per_electron: maps/adu_per_electron.npy}}");
        VERIFY_NEAR(flat.summary.at("result").at("noise_ratio"), 1, 0.08);

        VERIFY_CONTAINS(warningsOf(space.run(job, {"camera.saturation_adu=800"})), "lit400.npy is saturated");
        VERIFY_CONTAINS(errorOf([&] { space.run(job, {"lit=dark.npy"}); }), "brighter than the dark frames");
        VERIFY_CONTAINS(errorOf([&] { space.run(job, {"data.frames=[0, 3]"}); }), "dark.npy: it gives 3 frames");
    }
};

WARPFIT_TEST(CalibrationTest);

} // namespace
} // namespace warpfit::test

#include "calibration_test.moc"
