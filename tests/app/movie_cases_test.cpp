// The movies in shared/cases/files and shared/data/files. Each case's expected.md, or SOURCES.md, gives the right
// answer. Where a case has a make.py, the test writes the same kind of file itself.

#include "core/io/images/image_series.h"
#include "core/io/results/result_file.h"
#include "tests/app/programs.h"
#include "tests/support/cases.h"
#include "tests/support/movie_bytes.h"

#include <numeric>

namespace warpfit::test {
namespace {

Ended runMovie(const Workspace& space, const std::string& input, const std::string& more = {})
{
    return cli(space, concat("run job.yaml --output-dir out --overwrite --set 'input=", input, "' ", more).c_str());
}

/// The table of a run, or else its messages.
std::string movieTable(const Workspace& space, const std::string& input, const std::string& more = {})
{
    const Ended ended = runMovie(space, input, more);
    return ended.status == 0 ? space.read("out/table.csv") : concat("exit ", ended.status, ": ", ended.err);
}

bool isRefusedNaming(const Ended& ended, const std::string& words)
{
    return ended.status == 1 && ended.err.find(words) != std::string::npos;
}

Json inspectedMovie(const Workspace& space, const std::string& file)
{
    return Json::parse(cli(space, concat("inspect --json '", file, "'").c_str()).out);
}

/// Some of the eight frames of 40 × 32 pixels at the end of ref.npy.
std::string tiffOfReference(const Workspace& space, const std::vector<int>& frames, const std::string& description = {})
{
    constexpr std::size_t frameBytes = std::size_t{40} * 32 * 2;
    const std::string npy = space.read("ref.npy");
    TiffBytes tiff(40, 32, 16);
    for (const int frame : frames)
        tiff.addPage(npy.substr(npy.size() - (8 - frame) * frameBytes, frameBytes), {{270, textTag(description)}});
    return tiff.bytes();
}

double sumOfFrame(const ImageSeries& series, std::int64_t frame)
{
    const std::vector<float> pixels = series.image(frame);
    return std::accumulate(pixels.begin(), pixels.end(), 0.0);
}

class MovieCasesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void microManagersChannelsAreNeverMixed()
    {
        const Workspace space;
        NEED_CASE(space, "files/micro-manager-channels");
        for (const char* file : {"renamed.ome.tif", "crashed.ome.tif"}) {
            QVERIFY(isRefusedNaming(runMovie(space, file), "data.channel"));
            const Json facts = inspectedMovie(space, file);
            QVERIFY(facts.at("frames") == 8 && facts.at("channels") == 2 && facts.at("pixel_size_nm") == 108);
            for (const auto& [channel, x, y] : {std::tuple(0, 10.3, 20.6), {1, 30.5, 8.5}}) {
                QCOMPARE(runMovie(space, file, concat("--set data.channel=", channel)).status, 0);
                const Result result = readResultFile(space.path("out/result.h5"));
                QCOMPARE(result.table.rowCount(), 8U);
                for (int row = 0; row < 8; ++row) { // the spots' standard errors are under 0.05 pixels
                    VERIFY_NEAR(result.table.column("x_nm").number(row) / 108, x, 0.2);
                    VERIFY_NEAR(result.table.column("y_nm").number(row) / 108, y, 0.2);
                }
            }
        }
    }

    void thePixelSizeIsTheFilesOrAnError()
    {
        const Workspace space;
        NEED_CASE(space, "files/tiff-dialects");
        NEED_CASE(space, "files/pixel-size");
        for (const char* file : {"ij_cm_um.tif", "res_cm.tif", "ij_mu.tif"}) {
            QCOMPARE(runMovie(space, file).status, 0);
            QVERIFY(summaryIn(space, "out").at("result").at("pixel_size_nm") == 108);
            QVERIFY(inspectedMovie(space, file).at("pixel_size_nm") == 108);
        }
        for (const auto& [file, sizes] : {std::pair("zero.tif", R"(PhysicalSizeX="0")"),
                                          {"oblong.tif", R"(PhysicalSizeX="0.1" PhysicalSizeY="0.11")"}})
            space.write(file, tiffOfReference(space, {0}, concat("<OME><Image><Pixels ", sizes, "/></Image></OME>")));
        for (const char* file : {"ref.npy", "zero.tif", "oblong.tif"}) {
            QVERIFY(isRefusedNaming(runMovie(space, file), "camera.pixel_size_nm"));
            QVERIFY(inspectedMovie(space, file).at("pixel_size_nm").is_null());
            QCOMPARE(runMovie(space, file, "--set camera.pixel_size_nm=100").status, 0);
        }
    }

    void theBitDepthSetsTheSaturation()
    {
        const Workspace space;
        NEED_CASE(space, "files/saturated-12-bit");
        const auto share = [](int pixel, double centre) {
            const double width = 1.3 * std::sqrt(2.0);
            return (std::erf((pixel + 1 - centre) / width) - std::erf((pixel - centre) / width)) / 2;
        };
        std::string pixels;
        for (int i = 0; i < 32 * 32; ++i)
            pixels +=
                littleEndian(std::min(std::lround(20 + 1e5 * share(i % 32, 16.2) * share(i / 32, 16.4)), 4095L), 2);
        TiffBytes tiff(32, 32, 16);
        for (int frame = 0; frame < 10; ++frame)
            tiff.addPage(pixels,
                         {{270, textTag(R"(<OME><Image><Pixels SizeT="10" SignificantBits="12"/></Image></OME>)")}});
        space.write("movie.ome.tif", tiff.bytes());
        QVERIFY(inspectedMovie(space, "movie.ome.tif").at("bit_depth") == 12);
        for (const auto& [more, saturated] : {std::pair("", 10), {"--set camera.saturation_adu=5000", 0}}) {
            QCOMPARE(runMovie(space, "movie.ome.tif", more).status, 0);
            QCOMPARE(summaryIn(space, "out").at("result").at("status_counts").at("saturated").get<int>(), saturated);
        }
    }

    void slicesNeedAChoiceOnlyBesideTimes()
    {
        const Workspace space;
        NEED_CASE(space, "files/tiff-dialects");
        NEED_CASE(space, "files/slices-and-sets");
        const std::vector all{0, 1, 2, 3, 4, 5, 6, 7};
        space.write("both.tif", tiffOfReference(space, all, "ImageJ=1.11a\nimages=8\nslices=2\nframes=4\n"));
        space.write("slices.tif", tiffOfReference(space, all, "ImageJ=1.11a\nimages=8\nslices=8\n"));
        space.write("odd.tif", tiffOfReference(space, {1, 3, 5, 7}));
        QVERIFY(isRefusedNaming(runMovie(space, "both.tif"), "data.slice"));
        const Json facts = inspectedMovie(space, "both.tif");
        QVERIFY(facts.at("frames") == 4 && facts.at("slices") == 2 && facts.at("suggested").at("data.slice") == 0);
        QCOMPARE(movieTable(space, "both.tif", "--set data.slice=1"), movieTable(space, "odd.tif"));
        QCOMPARE(movieTable(space, "both.tif", "--set data.pages_as_frames=true"), movieTable(space, "ref.npy"));
        QCOMPARE(movieTable(space, "slices.tif"), movieTable(space, "ref.npy"));
        QVERIFY(isRefusedNaming(runMovie(space, "both.tif", "--set data.pages_as_frames=true --set data.slice=1"),
                                "only one"));
    }

    void onlyASplitMovieIsJoined()
    {
        const Workspace space;
        NEED_CASE(space, "files/tiff-dialects");
        NEED_CASE(space, "files/slices-and-sets");
        for (const char* file : {"a_MMStack_Pos0.ome.tif", "cell_1.tif"})
            space.write(file, tiffOfReference(space, {0, 1, 2, 3}));
        for (const char* file : {"a_MMStack_Pos0_1.ome.tif", "cell_2.tif"})
            space.write(file, tiffOfReference(space, {4, 5, 6, 7}));
        VERIFY_CONTAINS(runMovie(space, "a_MMStack_Pos0.ome.tif").err, "a_MMStack_Pos0_1.ome.tif");
        QCOMPARE(movieTable(space, "a_MMStack_Pos0.ome.tif"), movieTable(space, "ref.npy"));
        QVERIFY(inspectedMovie(space, "a_MMStack_Pos0.ome.tif").at("frames") == 8);
        QVERIFY(inspectedMovie(space, "cell_1.tif").at("warnings").empty());
        const std::string firstHalf = movieTable(space, "ref.npy", "--set 'data.frames=[0, 4]'");
        for (const char* input : {"cell_1.tif", "[a_MMStack_Pos0.ome.tif]", "a_*Pos0.ome.tif"})
            QCOMPARE(movieTable(space, input), firstHalf);
    }

    void everyTiffDialectGivesTheSameTable()
    {
        const Workspace space;
        NEED_CASE(space, "files/tiff-dialects");
        const std::string table = movieTable(space, "ref.npy");
        QVERIFY(std::ranges::count(table, '\n') > 8);
        for (const char* file :
             {"ome_order.tif", "ij_default.tif", "ome_default.ome.tif", "ij_signed.tif", "bits12.tif", "meta.stk"}) {
            QCOMPARE(movieTable(space, file), table);
            const Json facts = inspectedMovie(space, file);
            QVERIFY2(facts.at("frames") == 8 && facts.at("channels") == 1 && facts.at("warnings").empty(), file);
        }
    }

    void aTiffMayHaveOverAMillionPages()
    {
        const Workspace space;
        TiffBytes tiff(3, 3);
        for (int page = 1; page < 1'100'000; ++page)
            tiff.addPage("aaaaaaaaa");
        tiff.addPage("\xf8z", {{259, longTag(32773)}}); // PackBits for nine of z, which libtiff must decode
        space.write("many.tif", tiff.bytes());
        const Json facts = inspectedMovie(space, "many.tif");
        QVERIFY(facts.at("frames") == 1'100'000 && facts.at("warnings").empty());
        QCOMPARE(ImageSeries::open({space.path("many.tif")}, "").image(1'099'999), std::vector<float>(9, 'z'));
    }

    void aRealNdTiffHasTwoChannels()
    {
        NEED_DATA();
        const Workspace space;
        const std::filesystem::path file = dataFolder() / "files/two_channels_NDTiffStack.tif";
        space.write("job.yaml", "analysis: localize\n");
        QVERIFY(isRefusedNaming(runMovie(space, file), "data.channel"));
        QCOMPARE(runMovie(space, file, "--set data.channel=1 --set psf.sigma_nm=1300").status, 0);
        const Json facts = inspectedMovie(space, file);
        QVERIFY(facts.at("frames") == 5 && facts.at("channels") == 2 && facts.at("pixel_size_nm") == 1000);
        QCOMPARE(sumOfFrame(ImageSeries::open({file}, "", {.channel = 1}), 4), 3'354'816.0);
    }

    void aRealNd2HasTimesSlicesAndChannels()
    {
        NEED_DATA();
        const Workspace space;
        const std::filesystem::path file = dataFolder() / "files/cluster.nd2";
        space.write("job.yaml", "analysis: localize\n");
        QVERIFY(isRefusedNaming(runMovie(space, file), "data.channel and data.slice"));
        QCOMPARE(runMovie(space, file, "--set data.channel=1 --set data.slice=4").status, 0);
        VERIFY_NEAR(summaryIn(space, "out").at("result").at("pixel_size_nm"), 167.809, 5e-4);
        const Json facts = inspectedMovie(space, file);
        QVERIFY(facts.at("frames") == 3 && facts.at("slices") == 10 && facts.at("channels") == 2);
        QVERIFY(facts.at("height") == 31 && facts.at("width") == 38 && facts.at("bit_depth") == 12);
        for (const auto& [channel, sum] : {std::pair(0, 1'189'464.0), {1, 389'809.0}}) {
            const ImageSeries series = ImageSeries::open({file}, "", {.channel = channel, .slice = 4});
            QCOMPARE(sumOfFrame(series, 0) + sumOfFrame(series, 1) + sumOfFrame(series, 2), sum);
            QVERIFY(channel == 0 || series.image(2).at(21 * 38 + 12) == 1511);
        }
    }

    void aRealNd2StackIsAMovie()
    {
        NEED_DATA();
        const Workspace space;
        const std::filesystem::path file = dataFolder() / "files/zstack.nd2";
        space.write("job.yaml", "analysis: localize\n");
        QCOMPARE(runMovie(space, file, "--set psf.sigma_nm=400").status, 0);
        const Json facts = inspectedMovie(space, file);
        QVERIFY(facts.at("frames") == 11 && !facts.contains("suggested"));
        VERIFY_NEAR(facts.at("pixel_size_nm"), 323.390, 5e-4);
        const ImageSeries series = ImageSeries::open({file}, "");
        QCOMPARE(sumOfFrame(series, 0), 5'944'608.0);
        QCOMPARE(sumOfFrame(series, 10), 5'265'825.0);
    }

    void formatsThatAreNotReadAreNamed()
    {
        const Workspace space;
        space.write("job.yaml", "analysis: localize\n");
        const std::string zeros(5000, '\0');
        for (const auto& [file, bytes, name] :
             {std::tuple<const char*, std::string, const char*>{"a", "ZISRAWFILE" + zeros, "CZI"},
              {"b", "DCIMG" + zeros, "DCIMG"},
              {"c", littleEndian(0x70) + littleEndian(100) + "*" + zeros, "LIF"},
              {"d", zeros.substr(0, 2996) + littleEndian(0x01234567) + zeros, "SPE"},
              {"e", "Andor Technology Multi-Channel File\n65538 1\n1 2\n3 4\n", "SIF"},
              {"f.dax", std::string(5000, '\1'), "DAX"},
              {"g", nd2FileOf({}, "Ver2.0"), "ND2"}}) {
            space.write(file, bytes);
            for (const Ended& ended : {runMovie(space, file), cli(space, QString("inspect ") + file)})
                QVERIFY2(isRefusedNaming(ended, name) && isRefusedNaming(ended, "Convert it"), ended.err.c_str());
        }
    }

    void manyFilesNeedFewDescriptors()
    {
        const Workspace space;
        const std::string pixels = "aaaazaaaa";
        TiffBytes tiff(3, 3);
        for (int page = 0; page < 2; ++page)
            tiff.addPage("\x08" + pixels, {{259, longTag(32773)}});
        const std::string nd2 = nd2FileOf(
            {{"ImageAttributesLV",
              nd2Group("", {nd2Count("uiWidth", 3), nd2Count("uiWidthBytes", 3), nd2Count("uiHeight", 3),
                            nd2Count("uiComp", 1), nd2Count("uiBpcInMemory", 8), nd2Count("uiSequenceCount", 1)})},
             {"ImageDataSeq|0", std::string(8, '\0') + pixels}});
        for (int i = 0; i < 1000; ++i)
            space.write(concat("part", i), i % 2 == 0 ? tiff.bytes() : nd2);
        space.write("job.yaml", "{analysis: localize, input: part*, camera: {pixel_size_nm: 100}}");
        const Ended ended = cli(space, "run job.yaml --output-dir out", "ulimit -n 256;");
        QVERIFY2(ended.status == 0, ended.err.c_str());
        QCOMPARE(readResultFile(space.path("out/result.h5")).table.rowCount(), 1500U);
    }
};

WARPFIT_TEST(MovieCasesTest);

} // namespace
} // namespace warpfit::test

#include "movie_cases_test.moc"
