#include "core/analyses/xpcs/input/hdf5_fields.h"
#include "core/analyses/xpcs/simulation/speckle.h"
#include "core/base/text.h"
#include "core/io/images/npy.h"
#include "tests/support/map_jobs.h"
#include "tests/support/testing.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace warpfit::test {
namespace {

using xpcs::Hdf5Fields;

double largestDifference(const Numbers& a, const Numbers& b)
{
    double largest = a.size() == b.size() && !a.empty() ? 0 : unbounded;
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i)
        largest = std::max(largest, std::fmin(std::abs(a[i] - b[i]) / std::max(std::abs(b[i]), 1.0), unbounded));
    return largest;
}

/// Random frames with their q-map, and both correlations straight from their definitions in double precision.
class PlainMovie {
public:
    static constexpr int side = 30;
    static constexpr std::size_t area = std::size_t{side} * side;

    PlainMovie(int frames, double photons)
        : qmap(xpcs::concentricRings(side, {0.002, 0.004, 0.006}, 3)), samples(area * frames), m_frames(frames)
    {
        std::mt19937_64 engine(frames);
        for (std::size_t i = 0; i < samples.size(); ++i)
            samples[i] =
                std::poisson_distribution<std::uint16_t>(photons * static_cast<double>(1 + i % area % 3))(engine);
        for (std::size_t pixel = 0; pixel < area; pixel += 11)
            qmap.dynamicBins[pixel] = qmap.staticBins[pixel] = 0;
    }

    /// Returns the job.
    [[nodiscard]] std::string write(const Workspace& space) const
    {
        writeNpy(space.path("frames.npy"), {m_frames, side, side, SampleType::U16}, std::as_bytes(std::span(samples)));
        xpcs::writeQMapFile(space.path("qmap.hdf"), qmap);
        return "{analysis: xpcs, task: correlate, input: frames.npy, qmap: qmap.hdf, dt: 0.5}";
    }

    [[nodiscard]] Numbers twoTime(std::uint32_t bin) const
    {
        std::vector<Numbers> frames(m_frames);
        for (const std::vector<Numbers>& part : historiesOf(bin)) {
            for (int t = 0; t < m_frames; ++t) {
                double mean = 0;
                for (const Numbers& history : part)
                    mean += history[t] / static_cast<double>(part.size());
                for (const Numbers& history : part)
                    frames[t].push_back(history[t] / (mean == 0 ? 1 : mean));
            }
        }
        Numbers means(m_frames);
        Numbers map(square<std::size_t>(m_frames));
        for (int j = 0; j < m_frames; ++j) {
            means[j] = meanOf(frames[j]) == 0 ? 1 : meanOf(frames[j]);
            for (int i = 0; i <= j; ++i)
                map[i * m_frames + j] = meanProduct(frames[i], frames[j]) / (means[i] * means[j]);
        }
        return map;
    }

    /// The lags, and g2 and its error by lag and bin.
    [[nodiscard]] std::array<Numbers, 3> multiTau() const
    {
        std::array<Numbers, 3> found;
        std::array bins{historiesOf(1), historiesOf(2), historiesOf(3)};
        for (std::size_t width = 1, count = m_frames; count > 1; width *= 2, count /= 2) {
            for (std::size_t lag = width == 1 ? 1 : 5; lag <= 8 && lag < count; ++lag) {
                found[0].push_back(static_cast<double>(lag * width));
                for (const auto& parts : bins)
                    addLag(parts, lag, found[1], found[2]);
            }
            for (auto& parts : bins) {
                for (std::vector<Numbers>& part : parts)
                    std::ranges::for_each(part, sumInPairs);
            }
        }
        return found;
    }

    xpcs::QMap qmap;
    std::vector<std::uint16_t> samples;

private:
    static double meanOf(std::span<const double> values)
    {
        return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    }
    static double meanProduct(std::span<const double> a, std::span<const double> b)
    {
        return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0) / static_cast<double>(a.size());
    }
    static void sumInPairs(Numbers& history)
    {
        for (std::size_t t = 0; t < history.size() / 2; ++t)
            history[t] = history[2 * t] + history[2 * t + 1];
        history.resize(history.size() / 2);
    }

    static void addLag(const std::vector<std::vector<Numbers>>& parts, std::size_t lag, Numbers& g2s, Numbers& errors)
    {
        const auto ratio = [](double product, double past, double future) {
            return product == 0 ? 0 : product / (past * future);
        };
        Numbers ofParts;
        Numbers ofPixels;
        for (const std::vector<Numbers>& part : parts) {
            std::array<Numbers, 3> means;
            for (const std::span<const double> history : part) {
                const std::span past = history.first(history.size() - lag);
                means[0].push_back(meanProduct(past, history.subspan(lag)));
                means[1].push_back(meanOf(past));
                means[2].push_back(meanOf(history.subspan(lag)));
                ofPixels.push_back(ratio(means[0].back(), means[1].back(), means[2].back()));
            }
            ofParts.push_back(ratio(meanOf(means[0]), meanOf(means[1]), meanOf(means[2])));
        }
        g2s.push_back(meanOf(ofParts));
        errors.push_back(std::sqrt((meanProduct(ofPixels, ofPixels) - square(meanOf(ofPixels))) /
                                   static_cast<double>(ofPixels.size() - 1)));
    }

    /// By static bin, pixel and frame.
    [[nodiscard]] std::vector<std::vector<Numbers>> historiesOf(std::uint32_t bin) const
    {
        std::vector<std::vector<Numbers>> parts(3);
        for (std::size_t pixel = 0; pixel < area; ++pixel) {
            if (qmap.dynamicBins[pixel] != bin)
                continue;
            Numbers& history = parts[qmap.staticBins[pixel] % 3].emplace_back(m_frames);
            for (int t = 0; t < m_frames; ++t)
                history[t] = samples[t * area + pixel];
        }
        return parts;
    }

    int m_frames;
};

double multiTauDifference(const Workspace& space, const std::array<Numbers, 3>& expected)
{
    const Hdf5Fields ours(space.path("out/maps.h5"));
    double largest = 0;
    for (std::size_t i = 0; const char* name : {"delay_list", "normalized_g2", "normalized_g2_err"})
        largest = std::max(largest, largestDifference(ours.numbers(concat("/xpcs/multitau/", name)), expected.at(i++)));
    return largest;
}

Numbers writtenMap(const Workspace& space, int number)
{
    return storedNumbers(space.path("out/maps.h5"),
                         concat("/xpcs/twotime/correlation_map/c2_", concat(100'000 + number).substr(1)));
}

class XpcsCorrelateTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theReferenceFramesGiveBoostCorrsAnswers()
    {
        NEED_DATA();
        const Workspace space;
        const std::filesystem::path folder = dataFolder() / "xpcs";
        const std::string fit = "model: laminar_flow, gap: 2e6, q: 0.0042";
        const Result result = space.run(concat("{analysis: xpcs, task: correlate, dt: 1, input: '",
                                               (folder / "speckle_frames.h5").string(), "', qmap: '",
                                               (folder / "speckle_qmap.hdf").string(), "', ", fit, "}"));
        const Hdf5Fields maps(folder / "speckle_two_time.hdf");
        for (int map = 1; map <= 8; ++map)
            QVERIFY(largestDifference(writtenMap(space, map + 5),
                                      maps.numbers(concat("/xpcs/twotime/correlation_map/c2_0000", map))) < 1e-5);
        const Hdf5Fields theirs(folder / "speckle_multi_tau.hdf");
        QVERIFY(multiTauDifference(space, {theirs.numbers("/xpcs/multitau/delay_list"),
                                           theirs.numbers("/xpcs/multitau/normalized_g2"),
                                           theirs.numbers("/xpcs/multitau/normalized_g2_err")}) < 1e-5);
        QCOMPARE(result.tables.at("g2").rowCount(), std::size_t{21} * 98);
        std::filesystem::copy(space.path("out/maps.h5"), space.path("maps.h5"));
        QVERIFY(space.repeatsTable(concat("{analysis: xpcs, input: maps.h5, ", fit, "}"), {}));
    }

    void bothFollowTheirDefinitions_data()
    {
        QTest::addColumn<int>("frames");
        QTest::addColumn<double>("photons");
        QTest::newRow("few frames") << 5 << 2.0;
        QTest::newRow("dark static bins") << 203 << 0.005;
        QTest::newRow("bright") << 391 << 9000.0;
        QTest::newRow("several patches") << 1161 << 0.3;
    }

    void bothFollowTheirDefinitions()
    {
        QFETCH(int, frames);
        QFETCH(double, photons);
        const Workspace space;
        const PlainMovie movie(frames, photons);
        const std::string job = movie.write(space);
        const std::string table = space.tableOf(job);
        QVERIFY(table == space.read("out/g2.csv"));
        for (const int bin : {1, 3})
            QVERIFY(largestDifference(writtenMap(space, bin), movie.twoTime(bin)) < 1e-5);
        QVERIFY(multiTauDifference(space, movie.multiTau()) < 1e-5);

        space.writeFloats("frames.npy", {frames, PlainMovie::side, PlainMovie::side},
                          {movie.samples.begin(), movie.samples.end()});
        QVERIFY(space.tableOf(job, {"performance.threads=3"}) == table);
    }

    void multiTauStreamsThroughLittleMemory()
    {
        const Workspace space;
        const PlainMovie movie(9001, 0.5);
        const std::string job = movie.write(space);
        const std::string table = space.tableOf(job, {"correlate.two_time=false"});
        QVERIFY(multiTauDifference(space, movie.multiTau()) < 1e-5);
        QVERIFY(!Hdf5Fields(space.path("out/maps.h5")).has("/xpcs/twotime"));
        QVERIFY(space.tableOf(job, {"correlate.two_time=false", "performance={host_memory_mb: 14, threads: 1}"}) ==
                table);
        VERIFY_CONTAINS(errorOf([&] { space.run(job, {"performance.host_memory_mb=8"}); }),
                        "all the frames of the largest bin");
    }

    void binsThatDoNotFitTogetherAreTakenInTurn()
    {
        const Workspace space;
        const xpcs::QMap qmap = xpcs::concentricRings(160, {0.002, 0.003, 0.004, 0.005}, 2);
        xpcs::writeBrownianFrames(space.path("frames.h5"), qmap, 120, 20'000);
        xpcs::writeQMapFile(space.path("qmap.hdf"), qmap);
        const std::string job =
            "{analysis: xpcs, task: correlate, input: frames.h5, qmap: qmap.hdf, dt: 1, model: steady, q: all}";
        const Result result = space.run(job);
        for (int ring = 0; ring < 4; ++ring)
            VERIFY_NEAR(named(result, "D", "value", ring), 20'000, 4 * named(result, "D", "std_error", ring));
        const Numbers g2 = Hdf5Fields(space.path("out/maps.h5")).numbers("/xpcs/multitau/normalized_g2");
        QVERIFY(space.repeatsTable(job, {"performance={host_memory_mb: 7, batch_size: 1}"}));
        QCOMPARE(Hdf5Fields(space.path("out/maps.h5")).numbers("/xpcs/multitau/normalized_g2"), g2);
    }

    void framesAreChosenAndNumberedAsInTheMovie()
    {
        const Workspace space;
        PlainMovie movie(60, 1);
        std::fill_n(&movie.samples[29 * PlainMovie::area], PlainMovie::area, 0);
        const std::string job = movie.write(space);
        const std::vector<std::string> choice{"frames=[11, 50]", "bad_frames=[15]", "model=g2"};
        VERIFY_CONTAINS(errorOf([&] { space.run(job, choice); }), "bad_frames leaves gaps");
        std::vector<std::string> twoTime = choice;
        twoTime.emplace_back("correlate.multi_tau=false");
        VERIFY_CONTAINS(warningsOf(space.run(job, twoTime)), "all zero: 30.");
        QCOMPARE(writtenMap(space, 1).size(), 1600U);
        const std::string g2 = space.read("out/g2.csv");
        for (const char* frames : {"frames=[1, -1]", "frames=[6, 55]"}) {
            VERIFY_CONTAINS(warningsOf(space.run(job, {frames})), "no light in 1 frame between frames 30 and 30");
            std::filesystem::rename(space.path("out/maps.h5"), space.path("maps.h5"));
            space.run("{analysis: xpcs, input: maps.h5}", choice);
            QVERIFY(space.read("out/g2.csv") == g2);
        }
        VERIFY_CONTAINS(errorOf([&] {
                            space.run(job, {"correlate.two_time=false", "model=g2"});
                        }),
                        "no light in 1 frame");
    }

    void anImageOfBinsServesAsAQMap()
    {
        const Workspace space;
        PlainMovie movie(40, 1);
        movie.qmap.staticBins = movie.qmap.dynamicBins;
        const std::string job = movie.write(space);
        const std::string table = space.tableOf(job);
        std::vector<float> labels(movie.qmap.dynamicBins.begin(), movie.qmap.dynamicBins.end());
        std::ranges::replace(labels, 1, 4);
        space.writeFloats("bins.npy", {1, 30, 30}, labels);
        const Result result = space.run(job, {"qmap={image: bins.npy, q: [0.1, 0.004, 0.006, 0.002]}"});
        QVERIFY(space.read("out/table.csv") == table);
        VERIFY_CONTAINS(warningsOf(result), "Left out 1 bin");
        VERIFY_CONTAINS(result.job, space.path("bins.npy").string());
        std::filesystem::copy(space.path("out/maps.h5"), space.path("maps.h5"));
        space.run("{analysis: xpcs, input: maps.h5, model: g2}");
        QVERIFY(space.read("out/g2.csv") == table);
    }

    void pixelsThatTheDetectorMarksAreMasked()
    {
        const Workspace space;
        PlainMovie movie(40, 1);
        for (std::size_t i = 5; i < movie.samples.size(); i += PlainMovie::area)
            movie.samples[i] = 65'535;
        VERIFY_CONTAINS(warningsOf(space.run(movie.write(space))), "Masked 1 pixel");
        movie.qmap.dynamicBins[5] = 0;
        QVERIFY(space.repeatsTable(movie.write(space), {}));
        movie.samples[7 * PlainMovie::area + 300] = 65'535;
        VERIFY_CONTAINS(warningsOf(space.run(movie.write(space))), "saturated, at 65535, in 1 frame between frames 8");
    }

    void badInputIsRefusedByItsCause()
    {
        const Workspace space;
        PlainMovie movie(20, 1);
        const std::string job = movie.write(space);
        space.writeFloats("narrow.npy", {1, 30, 20}, std::vector<float>(600, 1));
        space.writeFloats("twos.npy", {1, 30, 30}, std::vector<float>(900, 2));
        std::vector<float> floats(movie.samples.begin(), movie.samples.end());
        floats[3 * PlainMovie::area + 32] = std::nanf("");
        space.writeFloats("hole.npy", {20, 30, 30}, floats);
        movie.qmap.staticBins[1] = 1;
        xpcs::writeQMapFile(space.path("across.hdf"), movie.qmap);
        for (const auto& [overrides, message] : std::vector<std::pair<std::vector<std::string>, const char*>>{
                 {{"qmap={image: narrow.npy, q: [1]}"},
                  "qmap has 30 × 20 pixels (rows × columns), but the frames of frames.npy have 30 × 30"},
                 {{"qmap={image: twos.npy, q: [1]}"}, "twos.npy: the image has 2 at x = 0, y = 0"},
                 {{"qmap={image: twos.npy, q: [1, 2], phi: [0]}"}, "qmap.phi has 1 value"},
                 {{"qmap={image: twos.npy}"}, "qmap.q is missing"},
                 {{"qmap=twos.npy"}, "write qmap: {image"},
                 {{"qmap=across.hdf"}, "static bin 1 has pixels in the dynamic bins"},
                 {{"qmap=null"}, "qmap is missing"},
                 {{"dt=null"}, "dt is missing"},
                 {{"input=hole.npy"}, "at x = 2, y = 1"},
                 {{"model=steady"}, "several rings"},
                 {{"model=steady", "q=all", "correlate.two_time=false"}, "correlate.two_time is false"},
                 {{"correlate={two_time: false, multi_tau: false}"}, "both false"}})
            VERIFY_CONTAINS(errorOf([&, &overrides = overrides] { space.run(job, overrides); }), message);
    }
};

WARPFIT_TEST(XpcsCorrelateTest);

} // namespace
} // namespace warpfit::test

#include "xpcs_correlate_test.moc"
