// Each page of these files is one pixel, whose value is a letter. So a movie reads as a word.

#include "core/io/images/image_series.h"
#include "core/io/images/tiff/split_movie.h"
#include "tests/support/movie_bytes.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

#include <zlib.h>

namespace warpfit::test {
namespace {

std::string lettersIn(const ImageSeries& series)
{
    std::string letters;
    for (std::int64_t frame = 0; frame < series.shape().count; ++frame)
        letters += static_cast<char>(series.image(frame).front());
    return letters;
}

/// The letters of the files' movie, or else the error.
std::string wordOf(const Workspace& space, const std::vector<std::string>& names, const PlaneChoice& choice = {})
{
    std::vector<Input> inputs;
    inputs.reserve(names.size());
    for (const std::string& name : names)
        inputs.emplace_back(space.path(name));
    std::string word;
    const std::string error = errorOf([&] { word = lettersIn(ImageSeries::open(inputs, "", choice)); });
    return word + error;
}

/// The same for a file that is named alone, followed by the warnings.
std::string splitWordOf(const Workspace& space, const std::string& name, const PlaneChoice& choice = {})
{
    std::vector<std::string> warnings;
    std::string word;
    const std::string error = errorOf([&] {
        const auto paths = filesOfMovie(space.path(name), choice.position.has_value(), warnings);
        ImageSeries series(withChosenPlanes({openImageFiles({paths.begin(), paths.end()}, ""), true}, choice));
        series.preload({0, series.shape().count});
        word = lettersIn(series);
    });
    return concat(word, error, "|", join(warnings, " "));
}

std::string describedTiff(std::string_view letters, const std::string& description)
{
    return letterTiff(letters, {{270, textTag(description)}});
}

std::string omeImage(const std::string& attributes, const std::string& inside = {})
{
    return concat(R"(<Image><Pixels DimensionOrder="XYCZT" )", attributes, ">", inside, "</Pixels></Image>");
}

std::string omeRoot(const std::string& images, const std::string& uuid = "a")
{
    return concat(R"(<OME UUID=")", uuid, R"(">)", images, "</OME>");
}

/// A TiffData in the file `uuid`.tif.
std::string planesInFile(const std::string& uuid, const std::string& attributes)
{
    return concat("<TiffData ", attributes, R"(><UUID FileName=")", uuid, R"(.tif">)", uuid, "</UUID></TiffData>");
}

/// Each page has these members in its JSON, or no JSON if they are empty.
std::string taggedTiff(const std::string& afterHeader, const std::vector<std::string>& members)
{
    TiffBytes tiff(1, 1, 8, afterHeader);
    for (char letter = 'a'; const std::string& one : members)
        tiff.addPage({letter++}, one.empty() ? TagsOfPage() : TagsOfPage{{51123, textTag("{" + one + "}")}});
    return tiff.bytes();
}

std::string stackHeader(const std::string& summary)
{
    return concat(littleEndian(54773648), littleEndian(40 + summary.size()), std::string(16, '\0'),
                  littleEndian(2355492), littleEndian(summary.size()), summary);
}

std::string ndTiffOf(std::vector<std::string> axes)
{
    const std::string note = concat('"', "a ", '\\', '"', " }, b", '"');
    for (std::string& one : axes)
        one = concat(R"("ChannelIndex": 0, "Note": )", note, R"(, "Axes": )", "{", one, "}", R"(, "FrameIndex": 0)");
    return taggedTiff(
        concat(littleEndian(483729), littleEndian(3), littleEndian(0), littleEndian(2355492), littleEndian(2), "{}"),
        axes);
}

std::string nd2Loop(int type, int count, const std::string& inner = {}, const std::string& more = {})
{
    std::vector members{nd2Count("eType", type), nd2Group("uLoopPars", {nd2Count("uiCount", count)})};
    if (!inner.empty())
        members.push_back(nd2Group("ppNextLevelEx", {inner}));
    if (!more.empty())
        members.push_back(more);
    return nd2Group("", members);
}

std::string zlibBytes(const std::string& plain)
{
    std::string packed(compressBound(plain.size()), '\0');
    uLongf length = packed.size();
    compress(reinterpret_cast<Bytef*>(packed.data()), &length, reinterpret_cast<const Bytef*>(plain.data()),
             plain.size());
    return packed.substr(0, length);
}

/// Images of 1 × 2 pixels with two channels and padded rows. Channel 0 counts from a, and channel 1 from A.
std::map<std::string, std::string> letterNd2(int images, const std::string& experiment, int compression = 2)
{
    std::map<std::string, std::string> chunks{
        {"ImageAttributesLV",
         nd2Group("SLxImageAttributes",
                  {nd2Count("uiWidth", 1), nd2Count("uiWidthBytes", 4), nd2Count("uiHeight", 2), nd2Count("uiComp", 2),
                   nd2Count("uiBpcInMemory", 8), nd2Count("uiBpcSignificant", 7), nd2Count("uiSequenceCount", images),
                   nd2Count("eCompression", compression)})},
        {"ImageMetadataLV", experiment}};
    for (int i = 0; i < images; ++i) {
        const std::string pixels = concat(static_cast<char>('a' + i), static_cast<char>('A' + i), "..\1\2..");
        chunks[concat("ImageDataSeq|", i)] = std::string(8, '\0') + (compression == 0 ? zlibBytes(pixels) : pixels);
    }
    return chunks;
}

class MicroscopeFilesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void slicesAloneAreFramesEvenInAListOfStacks()
    {
        const Workspace space;
        space.write("z.tif", describedTiff("abc", "ImageJ=1.53\nimages=3\nslices=3\n"));
        space.write("t.tif", describedTiff("de", "ImageJ=1.53\nimages=2\nframes=2\n"));
        QCOMPARE(wordOf(space, {"z.tif", "t.tif", "z.tif"}), "abcdeabc");
        QCOMPARE(wordOf(space, {"z.tif"}, {.slice = 1}), "b");
        VERIFY_CONTAINS(wordOf(space, {"z.tif", "t.tif"}, {.slice = 1}), "t.tif: it has one slice");
        VERIFY_CONTAINS(wordOf(space, {"z.tif"}, {.position = 1}), "data.position is 1");
    }

    void anErrorNamesEveryKeyThatIsNeeded()
    {
        const Workspace space;
        space.write("a.tif", describedTiff("abcdefgh", "ImageJ=1.53\nimages=8\nchannels=2\nslices=2\nframes=2\n"));
        VERIFY_CONTAINS(wordOf(space, {"a.tif"}), "data.channel and data.slice");
        QCOMPARE(wordOf(space, {"a.tif"}, {.pagesAsFrames = true}), "abcdefgh");
        space.write("a.tif", describedTiff("abcd", R"({"shape": [2, 2, 1, 1]})"));
        VERIFY_CONTAINS(wordOf(space, {"a.tif"}), "data.pages_as_frames");
        QCOMPARE(wordOf(space, {"a.tif"}, {.pagesAsFrames = true}), "abcd");
    }

    void onlyFiveOrMoreChannelsWithNoNamesAreAMovie()
    {
        const Workspace space;
        const TagBytes five = textTag("ImageJ=1.53\nimages=5\nchannels=5\n");
        space.write("five.tif", letterTiff("abcde", {{270, five}}));
        QCOMPARE(wordOf(space, {"five.tif"}), "abcde");
        const std::string labels = concat("JIJIlbal", littleEndian(1), littleEndian('G', 2));
        space.write("labelled.tif", letterTiff("abcde", {{270, five},
                                                         {50838, {4, 2, littleEndian(12) + littleEndian(2)}},
                                                         {50839, {1, labels.size(), labels}}}));
        space.write("four.tif", describedTiff("abcd", "ImageJ=1.53\nimages=4\nchannels=4\n"));
        space.write("named.tif", describedTiff("abcde", omeRoot(omeImage(R"(SizeC="5")", R"(<Channel Name="GFP"/>)"))));
        for (const char* name : {"labelled.tif", "four.tif", "named.tif"}) {
            VERIFY_CONTAINS(wordOf(space, {name}), "data.channel");
            QCOMPARE(wordOf(space, {name}, {.channel = 3}), "d");
        }
    }

    void eachOmeImageIsAPositionWithItsOwnPixelSize()
    {
        const Workspace space;
        space.write("a.tif",
                    describedTiff("abcd", omeRoot(omeImage(R"(SizeT="2" PhysicalSizeX="0.1")",
                                                           R"(<TiffData IFD="2" PlaneCount="2"/>)") +
                                                  omeImage(R"(SizeT="2" PhysicalSizeX="0.2")",
                                                           R"(<TiffData IFD="0" FirstT="1"/><TiffData IFD="1"/>)"))));
        VERIFY_CONTAINS(wordOf(space, {"a.tif"}), "data.position");
        QCOMPARE(wordOf(space, {"a.tif"}, {.position = 0}), "cd");
        QCOMPARE(wordOf(space, {"a.tif"}, {.position = 1}), "ba");
        QCOMPARE(ImageSeries::open({space.path("a.tif")}, "", {.position = 1}).files()[0].camera.pixelNm.value(),
                 200.0);
    }

    void onlyOmePositionsMayDifferInSize()
    {
        const Workspace space;
        const auto write = [&](const std::string& description) {
            TiffBytes tiff;
            tiff.addPage("a", {{270, textTag(description)}});
            tiff.addPage("bc", {{256, longTag(2)}});
            space.write("a.tif", tiff.bytes());
        };
        write(omeRoot(omeImage("", R"(<TiffData IFD="0"/>)") + omeImage("", R"(<TiffData IFD="1"/>)")));
        QCOMPARE(wordOf(space, {"a.tif"}, {.position = 0}), "a");
        QCOMPARE(ImageSeries::open({space.path("a.tif")}, "", {.position = 1}).image(0),
                 (std::vector<float>{'b', 'c'}));
        VERIFY_CONTAINS(wordOf(space, {"a.tif"}, {.pagesAsFrames = true}), "page 1 is 2 × 1");
        write("a plain file");
        VERIFY_CONTAINS(wordOf(space, {"a.tif"}), "page 1 is 2 × 1");
    }

    void omePlanesThatCannotBeToldAreRefused()
    {
        const Workspace space;
        for (const std::string& inside :
             {std::string(R"(<BinaryOnly MetadataFile="gone.companion.ome"/>)"),
              omeImage(R"(SizeC="2")", R"(<TiffData IFD="0"/><TiffData IFD="0" FirstC="1"/>)"),
              omeImage(R"(SizeC="2")", planesInFile("x", "") + planesInFile("y", R"(FirstC="1")"))}) {
            space.write("a.tif", describedTiff("ab", omeRoot(inside)));
            VERIFY_CONTAINS(wordOf(space, {"a.tif"}), "data.pages_as_frames");
        }
    }

    void anOmeFileGoesOnInThoseThatItsXmlNames()
    {
        const Workspace space;
        const std::string images =
            omeImage(R"(SizeT="5")", planesInFile("b", R"(IFD="0")") + planesInFile("a", R"(IFD="0" FirstT="1")") +
                                         planesInFile("b", R"(IFD="1" FirstT="2")") +
                                         planesInFile("a", R"(IFD="1" FirstT="3")") +
                                         planesInFile("c", R"(IFD="0" FirstT="4")")) +
            omeImage(R"(SizeT="1")", planesInFile("d", R"(IFD="0")"));
        space.write("a.tif", describedTiff("bd", omeRoot(images)));
        space.write("b.tif", describedTiff("ac", omeRoot(images, "b")));
        space.write("c.tif", describedTiff("e", omeRoot(R"(<BinaryOnly MetadataFile="a.tif"/>)", "c")));
        space.write("d.tif", describedTiff("z", omeRoot(images, "d")));
        for (const char* name : {"a.tif", "b.tif", "c.tif"})
            VERIFY_CONTAINS(splitWordOf(space, name), concat("abcde|", name, " is one of the 3 files"));
        QCOMPARE(splitWordOf(space, "d.tif"), "z|");
        QVERIFY(splitWordOf(space, "a.tif", {.position = 1}).starts_with("z|"));
        QCOMPARE(wordOf(space, {"a.tif"}), "bd");

        std::filesystem::rename(space.path("b.tif"), space.path("renamed.tif"));
        QVERIFY(splitWordOf(space, "renamed.tif").starts_with("abcde|"));
        space.write("b.tif", describedTiff("xy", omeRoot(omeImage(R"(SizeT="2")"), "another")));
        QVERIFY(splitWordOf(space, "a.tif").starts_with("bde|"));
        VERIFY_CONTAINS(splitWordOf(space, "a.tif"), "missing: b.tif");
    }

    void aSetWithAStackInEachFileNeedsASlice()
    {
        const Workspace space;
        const std::string image =
            omeImage(R"(SizeZ="2" SizeT="2")",
                     planesInFile("a", R"(PlaneCount="2")") + planesInFile("b", R"(FirstT="1" PlaneCount="2")"));
        space.write("a.tif", describedTiff("ab", omeRoot(image)));
        space.write("b.tif", describedTiff("cd", omeRoot(image, "b")));
        VERIFY_CONTAINS(splitWordOf(space, "a.tif"), "data.slice");
        QVERIFY(splitWordOf(space, "a.tif", {.slice = 1}).starts_with("bd|"));
    }

    void onlyMicroManagersNumbersJoinFiles()
    {
        const Workspace space;
        for (char letter = 'a';
             const char* name : {"s_MMStack_Pos0.ome.tif", "s_MMStack_Pos0_1.ome.tif", "s_MMStack_Pos0_2.ome.tif",
                                 "s_MMStack_Pos1.ome.tif", "s_NDTiffStack.tif", "s_NDTiffStack_1.tif",
                                 "s_MMStack_Well_1.ome.tif", "s_MMStack_Well_2.ome.tif", "cell.tif", "cell_1.tif"})
            space.write(name, letterTiff(std::string{letter++}));
        QVERIFY(splitWordOf(space, "s_MMStack_Pos0.ome.tif").starts_with("abc|"));
        QVERIFY(splitWordOf(space, "s_MMStack_Pos0_2.ome.tif").starts_with("abc|"));
        QVERIFY(splitWordOf(space, "s_NDTiffStack.tif").starts_with("ef|"));
        QCOMPARE(splitWordOf(space, "s_MMStack_Pos1.ome.tif"), "d|");
        QCOMPARE(splitWordOf(space, "s_MMStack_Well_1.ome.tif"), "g|");
        QCOMPARE(splitWordOf(space, "cell.tif"), "i|");
        std::filesystem::remove(space.path("s_MMStack_Pos0_1.ome.tif"));
        VERIFY_CONTAINS(splitWordOf(space, "s_MMStack_Pos0.ome.tif"), "s_MMStack_Pos0_1.ome.tif is missing");
    }

    void microManagersAxesComeFromTheMapOrTheTagsOrTheSummary()
    {
        const Workspace space;
        const std::string summary = R"({"Channels": 2, "Frames": 2, "PixelSize_um": 0.065, "BitDepth": "7"})";
        const auto withMap = [&](const std::string& entries) {
            // The map of a file that was never closed has a count that is too high.
            return taggedTiff(concat(stackHeader(summary), littleEndian(3453623), littleEndian(1000), entries,
                                     std::string(100 - entries.size(), '\0')),
                              {"", "", "", ""});
        };
        const std::size_t first = 8 + stackHeader(summary).size() + 108;
        const std::size_t pageBytes = (withMap("").size() - first) / 4;
        std::string entries;
        for (std::size_t page = 0; page < 4; ++page) // all the times of one channel come first
            entries += concat(littleEndian(page / 2), littleEndian(0), littleEndian(page % 2), littleEndian(0),
                              littleEndian(first + page * pageBytes));
        space.write("map.tif", withMap(entries));
        QCOMPARE(wordOf(space, {"map.tif"}, {.channel = 1}), "cd");
        space.write("summary.tif", withMap(""));
        QCOMPARE(wordOf(space, {"summary.tif"}, {.channel = 1}), "bd");
        const CameraMetadata camera = openImageFile(space.path("summary.tif"))->info().camera;
        QCOMPARE(camera.pixelNm.value(), 65.0);
        QCOMPARE(camera.bitDepth.value(), 7);
        space.write("part.tif", withMap(entries.substr(0, 40)));
        VERIFY_CONTAINS(wordOf(space, {"part.tif"}, {.channel = 1}), "data.pages_as_frames");

        space.write("tags.tif", taggedTiff("", {R"("PositionIndex": 5, "FrameIndex": 1)",
                                                R"("UserData": {"PositionIndex": 5}, "PositionIndex": "2")",
                                                R"("PositionIndex": 5, "FrameIndex": 0)"}));
        VERIFY_CONTAINS(wordOf(space, {"tags.tif"}), "data.position");
        QCOMPARE(wordOf(space, {"tags.tif"}, {.position = 1}), "ca");
    }

    void ndTiffCountsNumbersRisingAndNamesAsTheyCame()
    {
        const Workspace space;
        space.write("a.tif",
                    ndTiffOf({R"("channel": "Red", "z": 1, "time": 0)", R"("channel": "Red", "z": -1, "time": 0)",
                              R"("channel": "Blue", "z": 1, "time": 0)"}));
        space.write("b.tif",
                    ndTiffOf({R"("channel": "Blue", "z": -1, "time": 0)", R"("channel": "Red", "z": 1, "time": 1)"}));
        QCOMPARE(wordOf(space, {"a.tif"}, {.channel = 0}), "ba");
        QCOMPARE(wordOf(space, {"a.tif", "b.tif"}, {.channel = 0, .slice = 1}), "ab");
        QCOMPARE(wordOf(space, {"a.tif", "b.tif"}, {.channel = 1, .slice = 0}), "a");
        VERIFY_CONTAINS(wordOf(space, {"a.tif", "b.tif"}, {.channel = 0}), "data.slice");
        space.write("tiles.tif", ndTiffOf({R"("row": 0, "column": 0)", R"("row": 0, "column": 1)"}));
        QCOMPARE(wordOf(space, {"tiles.tif"}, {.position = 1}), "b");
        space.write("own.tif", ndTiffOf({R"("angle": 0)", R"("angle": 1)"}));
        VERIFY_CONTAINS(wordOf(space, {"own.tif"}), "angle");
    }

    void aMetaMorphStackHasAllItsPlanesAndTheirWavelengths()
    {
        const Workspace space;
        const TagBytes planes{5, 4, std::string(96, '\1')};
        const auto wavelength = [](int nm) { return fractionTag(nm, 1).values; };
        TiffBytes stack;
        stack.addPage("abcd", {{33629, planes},
                               {33630, {5, 4, wavelength(647) + wavelength(488) + wavelength(647) + wavelength(488)}}});
        space.write("a.stk", stack.bytes());
        QCOMPARE(wordOf(space, {"a.stk"}, {.channel = 0}), "bd");
        QCOMPARE(wordOf(space, {"a.stk"}, {.pagesAsFrames = true}), "abcd");
    }

    void aListOfTrueStacksNeedsASliceUnlessTheyAreBeads()
    {
        const Workspace space;
        const auto imageJ = [](const char* letters) {
            return describedTiff(letters, "ImageJ=1.53\nimages=2\nslices=2\nspacing=0.2\n");
        };
        const auto ome = [](const char* letters) { return describedTiff(letters, omeRoot(omeImage(R"(SizeZ="2")"))); };
        const auto stk = [](const char* letters) {
            TiffBytes stack;
            stack.addPage(letters, {{33629, {5, 2, std::string(48, '\1')}}});
            return stack.bytes();
        };
        for (const auto& stackOf : std::vector<std::function<std::string(const char*)>>{imageJ, ome, stk}) {
            space.write("a.tif", stackOf("ab"));
            space.write("b.tif", stackOf("cd"));
            QCOMPARE(wordOf(space, {"a.tif"}), "ab");
            VERIFY_CONTAINS(wordOf(space, {"a.tif", "b.tif"}), "data.slice");
            QCOMPARE(wordOf(space, {"a.tif", "b.tif"}, {.slice = 1}), "bd");
            QCOMPARE(wordOf(space, {"a.tif", "b.tif"}, {.joinsStacks = true}), "abcd");
        }
    }

    void aChannelIsKnownByItsNameInEveryFile()
    {
        const Workspace space;
        const auto write = [&](const char* file, const std::string& letters, const std::vector<std::string>& names) {
            std::string channels;
            for (const std::string& name : names)
                channels += concat(R"(<Channel Name=")", name, R"("/>)");
            space.write(file,
                        describedTiff(letters, omeRoot(omeImage(concat("SizeC=", '"', names.size(), '"'), channels))));
        };
        write("a.tif", "ab", {"Red", "Green"});
        write("b.tif", "cd", {"Green", "Red"});
        write("c.tif", "ef", {"Blue", "Far red"});
        write("red.tif", "r", {"Red"});
        write("green.tif", "g", {"Green"});
        QCOMPARE(wordOf(space, {"a.tif", "b.tif"}, {.channel = 0}), "ad");
        VERIFY_CONTAINS(wordOf(space, {"a.tif", "c.tif"}, {.channel = 0}), "c.tif: none of its channels");
        VERIFY_CONTAINS(wordOf(space, {"red.tif", "green.tif"}), "data.channel");
        QCOMPARE(wordOf(space, {"red.tif", "green.tif", "red.tif"}, {.channel = 0}), "rr");
    }

    void eachMicroManagerChannelHasItsOwnCamera()
    {
        const Workspace space;
        space.write("a.tif", taggedTiff("", {R"("ChannelIndex": 0, "PixelSizeUm": 0.1, "BitDepth": 6)",
                                             R"("ChannelIndex": 1, "PixelSizeUm": 0.16, "BitDepth": 8)"}));
        for (const auto& [channel, pixelNm, bits] : {std::tuple(0, 100.0, 6), {1, 160.0, 8}}) {
            const CameraMetadata camera =
                ImageSeries::open({space.path("a.tif")}, "", {.channel = channel}).files()[0].camera;
            QCOMPARE(camera.pixelNm.value(), pixelNm);
            QCOMPARE(camera.bitDepth.value(), bits);
        }
    }

    void theGainIsThatOfTheCameraThatTookThePage()
    {
        const Workspace space;
        const auto cameraOf = [&](const std::string& members) {
            space.write("a.tif", taggedTiff("", {members}));
            return openImageFile(space.path("a.tif"))->info().camera;
        };
        const std::string two = R"("A-CONVERSION FACTOR COEFF": "0.1", "A-CONVERSION FACTOR OFFSET": "200",)"
                                R"("B-CONVERSION FACTOR COEFF": "0.46", "B-CONVERSION FACTOR OFFSET": "100")";
        const CameraMetadata named = cameraOf(two + R"(, "Camera": "B")");
        QCOMPARE(named.electronsPerAdu.value(), 0.46);
        QCOMPARE(named.offsetAdu.value(), 100.0);
        QVERIFY(!cameraOf(two).electronsPerAdu);
        QVERIFY(!cameraOf(two + R"(, "Camera": "C")").electronsPerAdu);
        QCOMPARE(cameraOf(R"("A-CONVERSION FACTOR COEFF": 0.1, "A-OFFSET": 90)").offsetAdu.value(), 90.0);
    }

    void otherAxesAreNeverTakenForTime()
    {
        const Workspace space;
        space.write("scan.tif", letterTiff("abcd", {{305, textTag("SI.hChannels.channelSave = [1;3]\n")}}));
        VERIFY_CONTAINS(wordOf(space, {"scan.tif"}), "data.channel");
        QCOMPARE(wordOf(space, {"scan.tif"}, {.channel = 1}), "bd");
        space.write("composite.tif", describedTiff("abcde", "ImageJ=1.53\nimages=5\nchannels=5\nmode=composite\n"));
        VERIFY_CONTAINS(wordOf(space, {"composite.tif"}), "data.channel");
        const std::string modulo = R"(<StructuredAnnotations><XMLAnnotation><Value><Modulo>)"
                                   R"(<ModuloAlongT Type="angle" Start="0" End="1"/>)"
                                   R"(</Modulo></Value></XMLAnnotation></StructuredAnnotations>)";
        space.write("angles.tif", describedTiff("abcd", omeRoot(omeImage(R"(SizeT="4")") + modulo)));
        VERIFY_CONTAINS(wordOf(space, {"angles.tif"}), "angle");
        space.write("volume.tif", letterTiff("a", {{32997, longTag(4)}}));
        VERIFY_CONTAINS(wordOf(space, {"volume.tif"}), "ImageDepth");
    }

    void aStripThatIsTooShortIsNotReadPastItsEnd()
    {
        const Workspace space;
        const auto write = [&](const std::string& afterHeader) {
            TiffBytes tiff(2, 1, 16, afterHeader);
            tiff.addPage("ab", {{51123, textTag(R"({"Axes": {"time": 0}})")}});
            tiff.addPage("cd", {{51123, textTag(R"({"Axes": {"time": 1}})")}});
            space.write("a.tif", tiff.bytes());
        };
        write("");
        VERIFY_CONTAINS(wordOf(space, {"a.tif"}), "2 bytes, but needs 4");
        write(concat(littleEndian(483729), littleEndian(3), littleEndian(0), littleEndian(2355492), littleEndian(2),
                     "{}"));
        QCOMPARE(wordOf(space, {"a.tif"}), "ac");
    }

    void aLastFileThatACrashLeftEmptyIsLeftOut()
    {
        const Workspace space;
        space.write("s_MMStack_Pos0.ome.tif", letterTiff("ab"));
        space.write("s_MMStack_Pos0_1.ome.tif", "");
        QVERIFY(splitWordOf(space, "s_MMStack_Pos0.ome.tif").starts_with("ab|"));
        VERIFY_CONTAINS(splitWordOf(space, "s_MMStack_Pos0.ome.tif"), "cut short before its first frame");
    }

    void aPositionWhoseNameEndsInANumberIsNoLaterPart()
    {
        const Workspace space;
        space.write("s_MMStack_cell.ome.tif", taggedTiff("", {R"("PositionIndex": 0)"}));
        space.write("s_MMStack_cell_1.ome.tif", taggedTiff("", {R"("PositionIndex": 1)"}));
        QCOMPARE(splitWordOf(space, "s_MMStack_cell.ome.tif"), "a|");
        QCOMPARE(splitWordOf(space, "s_MMStack_cell_1.ome.tif"), "a|");
    }

    void packedSamplesStartEachRowAtAWholeByte()
    {
        const Workspace space;
        const std::string rows = "\xab\xcd\xef\x12\x30\x45\x67\x89\xff\xf0";
        for (const bool isPackBits : {false, true}) {
            TiffBytes tiff(3, 2, 12);
            tiff.addPage(isPackBits ? "\x09" + rows : rows, {{259, longTag(isPackBits ? 32773 : 1)}});
            space.write("a.tif", tiff.bytes());
            const ImageSeries series = ImageSeries::open({space.path("a.tif")}, "");
            QCOMPARE(series.image(0), (std::vector<float>{0xabc, 0xdef, 0x123, 0x456, 0x789, 0xfff}));
            QCOMPARE(series.files()[0].camera.bitDepth.value(), 12);
        }
    }

    void aPixelSizeMustBeAMicroscopesAndSquare()
    {
        const Workspace space;
        const auto cameraOf = [&](const TagsOfPage& tags) {
            space.write("a.tif", letterTiff("a", tags));
            return openImageFile(space.path("a.tif"))->info().camera;
        };
        QVERIFY(!cameraOf({{282, fractionTag(72, 1)}}).mentionsPixelSize());
        QVERIFY(!cameraOf({{282, fractionTag(2000, 1)}, {296, longTag(3)}}).mentionsPixelSize());
        QCOMPARE(cameraOf({{282, fractionTag(254'000, 1)}}).pixelNm.value(), 100.0);
        const auto ome = [](const char* sizes) { return TagsOfPage{{270, textTag(omeRoot(omeImage(sizes)))}}; };
        QCOMPARE(cameraOf(ome(R"(PhysicalSizeX="0.1" PhysicalSizeY="100.9" PhysicalSizeYUnit="nm")")).pixelNm.value(),
                 100.0);
        VERIFY_CONTAINS(cameraOf(ome(R"(PhysicalSizeX="0.1" PhysicalSizeY="0.102")")).pixelFault, "square");
        // Micro-Manager writes a resolution of 1 µm when it has no pixel size.
        for (const char* json : {R"({"PixelSizeUm": 0})", "{}"})
            QVERIFY(!cameraOf({{282, fractionTag(10'000, 1)}, {296, longTag(3)}, {51123, textTag(json)}}).pixelNm);
    }

    void aChainOfPagesThatLoopsEnds()
    {
        const Workspace space;
        std::string bytes = letterTiff("ab");
        space.write("a.tif", bytes.replace(bytes.size() - 5, 4, littleEndian(8)));
        QCOMPARE(wordOf(space, {"a.tif"}), "ab");
        QVERIFY(openImageFile(space.path("a.tif"))->info().isCutShort());
    }

    void zerosThatBeginInADirectoryLeaveThePagesBeforeIt()
    {
        const Workspace space;
        TiffBytes tiff(1, 1, 32);
        const TagsOfPage isFloat{{339, longTag(3)}};
        tiff.addPage(littleEndian(std::bit_cast<std::uint32_t>(float{'a'})), isFloat);
        const std::size_t second = tiff.addPage("bbbb", isFloat);
        const std::size_t lastValue = tiff.bytes().size() - 12;
        for (std::size_t kept = second; kept <= lastValue; ++kept) {
            space.write("a.tif", tiff.bytes().substr(0, kept) + std::string(tiff.bytes().size() - kept, '\0'));
            QCOMPARE(wordOf(space, {"a.tif"}), "a");
            QVERIFY(openImageFile(space.path("a.tif"))->info().isCutShort());
        }
    }

    void nd2HasItsLoopsWhetherDeflatedOrNot()
    {
        const Workspace space;
        const std::string twoOfThree = nd2Field(9, "pItemValid", littleEndian(3, 8) + std::string("\1\0\1", 3));
        const std::string experiment = nd2Loop(1, 3, nd2Loop(2, 3, nd2Loop(6, 2), twoOfThree));
        for (const int compression : {0, 2}) {
            const std::string deflated = concat("L", std::string(11, '\0'), zlibBytes(experiment));
            space.write("a.nd2", nd2FileOf(letterNd2(6, compression == 0 ? deflated : experiment, compression)));
            VERIFY_CONTAINS(wordOf(space, {"a.nd2"}), "data.channel and data.position");
            QCOMPARE(wordOf(space, {"a.nd2"}, {.channel = 1, .position = 1}), "BDF");
            QCOMPARE(wordOf(space, {"a.nd2"}, {.pagesAsFrames = true}), "aAbBcCdDeEfF");
            QCOMPARE(ImageSeries::open({space.path("a.nd2")}, "", {1, 0}).image(0), (std::vector<float>{'A', 2}));
        }
    }

    void nd2ThatIsNotReadSaysWhy()
    {
        const Workspace space;
        const std::string whole = nd2FileOf(letterNd2(2, nd2Loop(1, 2)));
        std::string deep = nd2Loop(1, 2);
        for (int level = 0; level < 100; ++level)
            deep = nd2Group("", {deep});
        for (const auto& [bytes, cause] :
             {std::pair(nd2FileOf(letterNd2(2, nd2Loop(1, 2), 1)), "lossy Nikon ND2"),
              {nd2FileOf(letterNd2(2, nd2Loop(1, 2)), "Ver2.1"), "Convert it"},
              {whole.substr(0, whole.size() - 20), "cut short"},
              {nd2FileOf(letterNd2(2, nd2Loop(7, 2))), "loop of type 7"},
              {nd2FileOf(letterNd2(4, nd2Loop(4, 2))), "account for 2"},
              {nd2FileOf(letterNd2(2, deep)), "nested 64 deep"},
              {nd2FileOf(letterNd2(2, concat("L", std::string(11, '\0'), zlibBytes(std::string(70 << 20, '\0'))))),
               "limit of 64 MiB"}}) {
            space.write("a.nd2", bytes);
            VERIFY_CONTAINS(wordOf(space, {"a.nd2"}, {.channel = 0}), cause);
        }
    }
};

WARPFIT_TEST(MicroscopeFilesTest);

} // namespace
} // namespace warpfit::test

#include "microscope_files_test.moc"
