#include "core/analyses/localize/output/cross_section.h"
#include "core/base/text.h"
#include "core/math/statistics.h"
#include "tests/support/movie_truth.h"
#include "tests/support/testing.h"

#include <numbers>
#include <random>

namespace warpfit::test {
namespace {

using namespace localize;

constexpr const char* tableJob = "analysis: localize\ninput: spots.csv\n";
constexpr const char* thunderstormHeader =
    "\"frame\",\"x [nm]\",\"y [nm]\",\"sigma [nm]\",\"intensity [photon]\",\"uncertainty [nm]\"\n";

/// Blinks of four frames on 400 sites, which scatter by `errorNm` and claim `claimedNm`.
void writeBlinks(const Workspace& space, int blinks, double errorNm, double claimedNm, bool hasSites = true)
{
    std::mt19937_64 random(1);
    std::normal_distribution<double> error(0, errorNm);
    std::uniform_real_distribution<double> anywhere(200, 9800);
    std::vector<std::array<double, 2>> sites(hasSites ? 400 : blinks);
    for (auto& site : sites)
        site = {anywhere(random), anywhere(random)};
    std::string text = thunderstormHeader;
    for (int blink = 0; blink < blinks; ++blink) {
        const auto [x, y] = sites[blink % sites.size()];
        for (int frame = blink + 1; frame < blink + 5; ++frame)
            text += concat(frame, ",", x + error(random), ",", y + error(random), ",130,1000,", claimedNm, "\n");
    }
    space.write("spots.csv", text);
}

class BlinksTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aBlinkIsTheWeightedMeanOfItsSpots()
    {
        const Workspace space;
        space.write("spots.csv", concat(thunderstormHeader, "1,1000,500,130,100,3\n", "1,3000,500,130,700,5\n",
                                        "2,1005,500,130,200,6\n", "4,1001,509,130,400,6\n", "7,1000,500,130,800,4\n"));
        const Result result = space.run(tableJob, {"link={max_gap: 1}"});
        const TableRows rows = result.kept();
        QCOMPARE(rows.numbers("frame"), (Numbers{0, 0, 6}));
        QCOMPARE(rows.numbers("frames"), (Numbers{3, 1, 1}));
        QCOMPARE(rows.numbers("photons"), (Numbers{700, 700, 800}));
        VERIFY_NEAR(rows.numbers("x_nm")[0], 1001, 1e-9); // the weights are 4, 1 and 1
        VERIFY_NEAR(rows.numbers("y_nm")[0], 501.5, 1e-9);
        VERIFY_NEAR(rows.numbers("x_se_nm")[0], std::sqrt(6.0), 1e-9);
        QCOMPARE(space.run(tableJob, {"link={max_gap: 0}"}).kept().numbers("frames"), (Numbers{2, 1, 1, 1}));
        QCOMPARE(space.run(tableJob, {"link={}", "filter.frames=[2, null]"}).kept().size(), 1U);

        std::filesystem::copy(space.path("out/result.h5"), space.path("linked.h5"));
        QCOMPARE(space.run(tableJob, {"input=linked.h5"}).kept().numbers("x_nm"),
                 (Numbers{1000, 3000, 1005, 1001, 1000}));
    }

    void thePrecisionIsMeasuredWhateverTheErrorsClaim()
    {
        const Workspace space;
        for (const double errorNm : {2, 8, 25}) {
            writeBlinks(space, 1000, errorNm, 5);
            VERIFY_NEAR(ownOf(space.run(tableJob)).at("nena_nm"), errorNm, 0.1 * errorNm);
        }
        writeBlinks(space, 30, 8, 8);
        QVERIFY(std::isnan(numberOrNan(ownOf(space.run(tableJob)).at("nena_nm"))));
    }

    void beadsDoNotFlatterTheMeasuredPrecision()
    {
        const Workspace space;
        const BlinkingSample sample{.fieldPx = 96,
                                    .spotsPerFrame = 3,
                                    .medianPhotons = 1000,
                                    .beads = {{5.2, 90.7, 0, 30'000}, {90.4, 5.5, 0, 30'000}}};
        const SimulatedImages movie = simulateMovie({1000, 96, 96, SampleType::U16}, {}, blinkingFilaments(sample));
        space.writeImages("movie.npy", movie);
        // The few pairs that cannot be resolved would rule a root mean square, so the truth is that of the others.
        SimulatedImages apart = movie;
        for (std::vector<TrueSpot>& frame : apart.spots) {
            std::erase_if(frame, [all = frame](const TrueSpot& spot) {
                const auto isNear = [&](const TrueSpot& other) {
                    return std::hypot(other.x - spot.x, other.y - spot.y) < 3;
                };
                return spot.photons > 10'000 || std::ranges::count_if(all, isNear) > 1;
            });
        }
        const Result result = space.run(bareMovieJob);
        const double truth = agreementOf(result.kept(), apart).rmseNm / std::sqrt(2);
        VERIFY_NEAR(ownOf(result).at("nena_nm"), truth, 0.1 * truth);
    }

    /// With n blinks a site in each half, the correlation is n·g/(1 + n·g), where g = exp(−(2π·σ·q)²).
    void theRingCorrelationFollowsTheory()
    {
        const Workspace space;
        writeBlinks(space, 8000, 20, 20);
        const double expectedNm = 2 * std::numbers::pi * 10 / std::sqrt(std::log(6 * 10)); // a blink is good to 10 nm
        VERIFY_NEAR(ownOf(space.run(tableJob, {"render={}", "link={}"})).at("frc_nm"), expectedNm, 0.1 * expectedNm);
        QVERIFY(space.read("out/frc.csv").starts_with("frequency_per_nm,frc\n"));

        // Spots of one blink in both halves would show a resolution where there is no structure.
        writeBlinks(space, 8000, 10, 10, false);
        QVERIFY(!(numberOrNan(ownOf(space.run(tableJob, {"render={}"})).at("frc_nm")) < 1000));
    }

    void picassosOwnTableIsRead()
    {
        NEED_DATA();
        const Workspace space;
        const std::string input = "input=" + inlineYaml(Node::string(dataFolder() / "localize/paint_locs.hdf5"));
        const Result result = space.run(tableJob, {input});
        QCOMPARE(result.kept().size(), 564U);
        QCOMPARE(result.kept().numbers("frame")[0], 11.0);
        VERIFY_NEAR(result.kept().numbers("x_nm")[0], 795.3, 0.05);
        VERIFY_NEAR(result.kept().numbers("y_nm")[0], 754.8, 0.05);
        VERIFY_NEAR(ownOf(result).at("nena_nm"), 1.7, 0.1);
        QCOMPARE(space.run(tableJob, {input, "link={}"}).kept().size(), 196U);

        std::filesystem::copy(dataFolder() / "localize/paint_locs.hdf5", space.path("alone.hdf5"));
        VERIFY_CONTAINS(errorOf([&] { space.run(tableJob, {"input=alone.hdf5"}); }), "camera.pixel_size_nm");
    }

    void aTableMayHaveATitleAndCapitals()
    {
        const Workspace space;
        space.write("spots.csv", "Cell 3\n\nFrame;X [nm];Y [nm];Intensity [photon];Uncertainty [nm]\n1;10,5;20;900;5\n"
                                 "2;30,5;40;800;6\n");
        QCOMPARE(space.run(tableJob).kept().numbers("x_nm"), (Numbers{10.5, 30.5}));
    }

    void thunderstormsOwnTableIsRead()
    {
        NEED_DATA();
        const std::filesystem::path file = dataFolder() / "localize/thunderstorm_table.csv";
        const Result result = Workspace().run(tableJob, {"input=" + inlineYaml(Node::string(file))});
        const std::vector<Numbers> rows = readNumberRows(file);
        QCOMPARE(result.kept().size(), rows.size());
        QCOMPARE(result.kept().numbers("frame").back(), rows.back()[1] - 1);
        QCOMPARE(result.kept().numbers("x_nm").back(), rows.back()[2]);
    }

    void exportsComeBackAsTheyWent()
    {
        const Workspace space;
        space.writeImages("movie.npy", simulateMovie({20, 48, 48, SampleType::U16}, {}, scatteredSpots(48, 2, 2000)));
        const Result fitted = space.run(bareMovieJob, {"export=[picasso, thunderstorm]", "psf.model=sigma_xy"});
        VERIFY_CONTAINS(space.read("out/thunderstorm.csv"), "sigma [nm]");
        std::filesystem::rename(space.path("out"), space.path("first"));
        for (const char* file : {"locs.hdf5", "thunderstorm.csv"}) {
            const Result again = space.run(tableJob, {concat("input=first/", file)});
            QCOMPARE(again.kept().numbers("frame"), fitted.kept().numbers("frame"));
            for (const char* column : {"x_nm", "y_nm", "photons", "sigma_y_nm"})
                VERIFY_NEAR(again.kept().numbers(column).back(), fitted.kept().numbers(column).back(), 0.01);
        }
    }

    void separateMoviesAreFittedAsIfAlone()
    {
        const Workspace space;
        space.writeImages("cell1.npy", simulateMovie({20, 48, 48, SampleType::U16}, {}, scatteredSpots(48, 2, 2000)));
        space.writeImages("cell2.npy", simulateMovie({30, 40, 40, SampleType::U16}, {.psf = {.sigma = 1.7F}},
                                                     scatteredSpots(40, 1, 4000)));
        const Result second = space.run(bareMovieJob, {"input=cell2.npy"});
        const Result both =
            space.run(bareMovieJob, {"input=cell*.npy", "data.separate=true", "render={}", "export=picasso"});
        QCOMPARE(both.kept().size(), 110U);
        for (std::size_t row = 0; row < 30; ++row) {
            QCOMPARE(both.table.column("source").text(80 + row), "cell2");
            QCOMPARE(both.table.column("frame").number(80 + row), static_cast<double>(row));
            QCOMPARE(both.table.column("x_nm").number(80 + row), second.table.column("x_nm").number(row));
        }
        QCOMPARE(space.list("out"),
                 "cell1_frc.csv cell1_locs.hdf5 cell1_locs.yaml cell1_render.tif cell2_frc.csv cell2_locs.hdf5 "
                 "cell2_locs.yaml cell2_render.tif result.h5 summary.json table.csv");
        std::filesystem::copy(space.path("out/result.h5"), space.path("both.h5"));
        QVERIFY(space.repeatsTable(tableJob, {"input=both.h5"}));
    }

    void aProfilesWidthIsThatOfItsFilament()
    {
        std::mt19937_64 random(1);
        std::normal_distribution<double> across(430, 12);
        std::uniform_real_distribution<double> anywhere(0, 1000);
        Numbers strays(500);
        std::ranges::generate(strays, [&] { return anywhere(random); });
        QVERIFY(!highestPeakOf(strays, 1000));
        QVERIFY(!highestPeakOf({}, 1000));
        Numbers places = strays;
        std::generate_n(std::back_inserter(places), 1000, [&] { return across(random); });
        const ProfilePeak peak = highestPeakOf(places, 1000).value_or(ProfilePeak());
        VERIFY_NEAR(peak.centreNm, 430, 1.5);
        VERIFY_NEAR(peak.widthNm(), 12 * std::sqrt(8 * std::log(2)), 2);
    }
};

WARPFIT_TEST(BlinksTest);

} // namespace
} // namespace warpfit::test

#include "blinks_test.moc"
