#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "core/io/images/image_series.h"
#include "tests/support/npy_bytes.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

#include <numeric>
#include <tiffio.h>

namespace warpfit::test {
namespace {

constexpr int tiffWidth = 40;
constexpr int tiffHeight = 20;

template <class T>
std::vector<T> countingPage(int page)
{
    std::vector<T> pixels(static_cast<std::size_t>(tiffWidth) * tiffHeight);
    std::iota(pixels.begin(), pixels.end(), static_cast<T>(1000 * page));
    return pixels;
}

struct TiffLayout {
    const char* mode = "w";
    int compression = COMPRESSION_NONE;
    bool tiled = false;
    int pages = 3;
    int samples = 1;
    std::string description;
    float pixelsPerUnit = 1;
};

void writeWithLibtiff(const std::filesystem::path& path, const TiffLayout& layout)
{
    TIFF* tiff = TIFFOpen(path.c_str(), layout.mode);
    for (int page = 0; page < layout.pages; ++page) {
        for (const auto& [tag, value] : {std::pair{TIFFTAG_IMAGEWIDTH, tiffWidth / layout.samples},
                                         {TIFFTAG_IMAGELENGTH, tiffHeight},
                                         {TIFFTAG_BITSPERSAMPLE, 16},
                                         {TIFFTAG_SAMPLESPERPIXEL, layout.samples},
                                         {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
                                         {TIFFTAG_COMPRESSION, layout.compression},
                                         {layout.tiled ? TIFFTAG_TILEWIDTH : TIFFTAG_ROWSPERSTRIP, 16}})
            TIFFSetField(tiff, tag, value);
        TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, layout.description.c_str());
        for (const auto tag : {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION})
            TIFFSetField(tiff, tag, double{layout.pixelsPerUnit});
        std::vector<std::uint16_t> pixels = countingPage<std::uint16_t>(page);
        if (layout.tiled) {
            TIFFSetField(tiff, TIFFTAG_TILELENGTH, 32);
            for (int left = 0; left < tiffWidth; left += 16) {
                std::array<std::uint16_t, 512> tile{};
                for (int i = 0; i < 16 * tiffHeight; ++i)
                    tile.at(i) = left + i % 16 < tiffWidth ? pixels[i / 16 * tiffWidth + left + i % 16] : 0;
                TIFFWriteTile(tiff, tile.data(), left, 0, 0, 0);
            }
        }
        for (std::size_t row = 0; !layout.tiled && row < tiffHeight; ++row)
            TIFFWriteScanline(tiff, &pixels[row * tiffWidth], row);
        TIFFWriteDirectory(tiff);
    }
    TIFFClose(tiff);
}

void writeHdf5(const std::filesystem::path& path, const std::function<void(hid_t)>& fill)
{
    PendingFile file(path);
    h5::writeFile(file, fill);
    file.publish();
}

/// The page that each frame of the files' channel is, as one text.
std::string pagesOf(const std::vector<Input>& paths, std::optional<int> channel, std::optional<int> slice = {})
{
    const ImageSeries series = ImageSeries::open(paths, "", {.channel = channel, .slice = slice});
    std::string pages;
    for (std::int64_t frame = 0; frame < series.shape().count; ++frame)
        pages += concat(series.image(frame).front() / 1000);
    return pages;
}

std::string omeXml(const std::string& pixels, const std::string& inside = {}, const std::string& uuid = "a")
{
    return concat(R"(<?xml version="1.0"?><OME UUID=")", uuid, R"("><Image><Pixels )", pixels, ">", inside,
                  "</Pixels></Image></OME>");
}

std::vector<float> imageOf(const std::filesystem::path& path, int index, const std::string& dataset = {})
{
    return ImageSeries::open({path}, dataset).image(index);
}

std::string openingError(const std::filesystem::path& path)
{
    return errorOf([&] { imageOf(path, 0); });
}

class ImageFilesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void readsNpyOfEveryTypeByteOrderAndLayout()
    {
        const Workspace space;
        const std::vector<int> inC{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
        const std::vector<int> inFortran{0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11};
        const std::map<std::string, std::string (*)(const std::vector<int>&, bool)> types{
            {"u1", bytesOf<std::uint8_t>}, {"i1", bytesOf<std::int8_t>},   {"u2", bytesOf<std::uint16_t>},
            {"i2", bytesOf<std::int16_t>}, {"u4", bytesOf<std::uint32_t>}, {"i4", bytesOf<std::int32_t>},
            {"f4", bytesOf<float>},        {"f8", bytesOf<double>}};
        for (const auto& [type, encode] : types) {
            for (const int form : {0, 1, 2, 3}) {
                const bool big = form % 2 == 1;
                space.write("a", npyFile((big ? ">" : "<") + type, form > 1, "2, 2, 3",
                                         encode(form > 1 ? inFortran : inC, big)));
                QCOMPARE(imageOf(space.path("a"), 1), (std::vector<float>{6, 7, 8, 9, 10, 11}));
            }
        }
    }

    void refusesBadFilesByNameAndCause()
    {
        const Workspace space;
        const std::vector<std::pair<std::string, const char*>> files{
            {"", "empty"},
            {"x,y\n1,2\n", "not those of a TIFF"},
            {"\x93NUMPY\x01", "ends inside"},
            {npyFile("<f4", false, "1000000000, 11, 11", "abcd"), "promises 1,000,000,000 images"},
            {npyFile("<f4", false, "5,", std::string(20, 'a')), "1 dimension"},
            {npyFile("<f4", false, "1, 0, 3", ""), "limit for a side"},
            {npyFile("<c8", false, "3, 3", ""), "'<c8'"},
            {npyFile("<i8", false, "3, 3", ""), "astype"},
            {std::string("II*\0\xff\xff\0\0", 8), "first page"},
            {"\x89HDF\r\n\x1a\n and no more", "cannot be read"}};
        for (const auto& [bytes, cause] : files) {
            space.write("bad.dat", bytes);
            VERIFY_CONTAINS(openingError(space.path("bad.dat")), "bad.dat: ");
            VERIFY_CONTAINS(openingError(space.path("bad.dat")), cause);
        }
        VERIFY_CONTAINS(openingError(space.path("")), "folder");
    }

    void readsTiffInEveryLayout()
    {
        const Workspace space;
        for (const TiffLayout& layout : std::initializer_list<TiffLayout>{{},
                                                                          {"wb"},
                                                                          {"w8", COMPRESSION_LZW},
                                                                          {"wb", COMPRESSION_ADOBE_DEFLATE, true},
                                                                          {"w", COMPRESSION_PACKBITS}}) {
            writeWithLibtiff(space.path("movie"), layout);
            const ImageSeries series = ImageSeries::open({space.path("movie")}, "");
            QCOMPARE(series.shape().count, 3);
            for (const int page : {1, 0, 2})
                QCOMPARE(series.image(page), countingPage<float>(page));
        }
    }

    void aMovieCutShortGivesItsCompleteFramesAndAWarning()
    {
        const Workspace space;
        writeWithLibtiff(space.path("cut.tif"), {});
        std::filesystem::resize_file(space.path("cut.tif"), std::filesystem::file_size(space.path("cut.tif")) - 1000);
        const ImageFileInfo info = openImageFile(space.path("cut.tif"))->info();
        QCOMPARE(info.shape.count, 2);
        VERIFY_CONTAINS(info.warnings.at(0), "cut.tif was cut short");
    }

    void anNpyMovieCutShortKeepsItsWholeFrames()
    {
        const Workspace space;
        space.write("cut.npy", npyFile("|u1", false, "5, 30, 40", std::string(3000, 'a')));
        const ImageFileInfo info = openImageFile(space.path("cut.npy"))->info();
        QCOMPARE(info.shape.count, 2);
        VERIFY_CONTAINS(info.warnings.at(0), "cut.npy was cut short");
    }

    void readsEveryImageThatOneDirectoryDescribes()
    {
        const Workspace space;
        for (const std::string description :
             {"ImageJ=1.53\nimages=3\n", R"({"shape": [3, 1, 2], "truncated": true})"}) {
            // A header, a directory of six entries, the description at byte 86, and the pixels at byte 200.
            std::string file = std::string("II*\0\x08\0\0\0\x06\0", 10);
            for (const auto& [tag, value] : {std::pair{TIFFTAG_IMAGEWIDTH, 2},
                                             {TIFFTAG_IMAGELENGTH, 1},
                                             {TIFFTAG_BITSPERSAMPLE, 8},
                                             {TIFFTAG_IMAGEDESCRIPTION, 86},
                                             {TIFFTAG_STRIPOFFSETS, 200},
                                             {TIFFTAG_STRIPBYTECOUNTS, 2}}) {
                const bool isText = tag == TIFFTAG_IMAGEDESCRIPTION;
                file += bytesOf<std::uint16_t>({tag, isText ? TIFF_ASCII : TIFF_LONG}, false) +
                        bytesOf<std::uint32_t>({isText ? static_cast<int>(description.size()) + 1 : 1, value}, false);
            }
            file += std::string(4, '\0') + description;
            file.resize(200);
            space.write("a.tif", file + "\1\2\3\4\5\6");
            QCOMPARE(imageOf(space.path("a.tif"), 2), (std::vector<float>{5, 6}));
        }
    }

    void neverMixesColoursOrChannels()
    {
        const Workspace space;
        writeWithLibtiff(space.path("a.tif"), {.samples = 4});
        VERIFY_CONTAINS(openingError(space.path("a.tif")), "RGB");
        for (const char* description :
             {"ImageJ=1.53\nimages=4\nchannels=2\n", "<OME><Image><Pixels SizeC=\"2\"/></Image></OME>"}) {
            writeWithLibtiff(space.path("a.tif"), {.pages = 4, .description = description});
            VERIFY_CONTAINS(openingError(space.path("a.tif")), "2 channels");
        }
    }

    void choosesAChannelByTheFilesOwnOrder()
    {
        const Workspace space;
        const std::filesystem::path a = space.path("a.tif");
        const std::string sizes = R"(SizeC="2" SizeZ="2" SizeT="2" )";
        // The pages of channel 1 in slice 0, and then those in slice 1.
        for (const auto& [description, pages] :
             {std::pair<std::string, const char*>{"ImageJ=1.53\nimages=8\nchannels=2\nslices=2\nframes=2\n", "1537"},
              {omeXml(sizes + R"(DimensionOrder="XYCZT")"), "1537"},
              {omeXml(sizes + R"(DimensionOrder="XYZCT")", R"(<TiffData IFD="0" PlaneCount="8"/>)"), "2637"},
              {omeXml(sizes + R"(DimensionOrder="XYTZC")", "<TiffData/>"), "4567"},
              {omeXml(sizes + R"(DimensionOrder="XYTZC")",
                      R"(<TiffData FirstC="1" PlaneCount="4"/><TiffData IFD="4" PlaneCount="4"/>)"),
               "0123"},
              {R"({"shape": [2, 2, 2, 20, 40], "axes": "TCZYX"})", "2637"}}) {
            writeWithLibtiff(a, {.pages = 8, .description = description});
            QCOMPARE(pagesOf({a}, 1, 0) + pagesOf({a}, 1, 1), pages);
            VERIFY_CONTAINS(errorOf([&] { pagesOf({a}, 1); }), "data.slice");
            QVERIFY(openImageFile(a)->info().warnings.empty());
            VERIFY_CONTAINS(errorOf([&] { pagesOf({a}, 2); }), "data.channel is 2");
            VERIFY_CONTAINS(errorOf([&] { pagesOf({a}, {}); }), "data.channel");
        }
        writeWithLibtiff(a, {.description = R"(<OME><Image><Pixels SizeC="2")"});
        QCOMPARE(pagesOf({a}, 0), "012");
        VERIFY_CONTAINS(errorOf([&] { pagesOf({a}, 1); }), "one channel");
    }

    void channelsKeepTheirTurnFromFileToFile()
    {
        const Workspace space;
        const std::filesystem::path a = space.path("a.tif");
        const std::filesystem::path b = space.path("b.tif");
        const std::string sizes = R"(SizeC="2" SizeT="3" DimensionOrder="XYCZT")";
        const std::string listed =
            R"(<TiffData PlaneCount="3"><UUID FileName="a.tif">a</UUID></TiffData>)"
            R"(<TiffData FirstC="1" FirstT="1" PlaneCount="3"><UUID FileName="b.tif">b</UUID></TiffData>)";
        writeWithLibtiff(a, {.description = omeXml(sizes)});
        for (const std::string& description : {omeXml(sizes), std::string()}) {
            writeWithLibtiff(b, {.description = description});
            QCOMPARE(pagesOf({a, b}, 1), "102");
        }
        writeWithLibtiff(a, {.description = omeXml(sizes, listed)});
        for (const std::string& description :
             {omeXml(sizes, listed, "b"), std::string(R"(<OME UUID="b"><BinaryOnly MetadataFile="a.tif"/></OME>)")}) {
            writeWithLibtiff(b, {.description = description});
            QCOMPARE(pagesOf({a, b}, 1), "102");
            QCOMPARE(pagesOf({b}, 0), "1");
        }
        writeWithLibtiff(a, {.pages = 2, .description = omeXml(sizes, listed)});
        VERIFY_CONTAINS(openImageFile(a)->info().warnings.at(0), "cut short");
    }

    void readsThePixelSizeInAnyUnitOfLength()
    {
        const Workspace space;
        for (const auto& [description, nm] : {std::pair<std::string, double>{"ImageJ=1.53\nunit=\\u00B5m\n", 108},
                                              {"ImageJ=1.53\nunit=micron\n", 108},
                                              {"ImageJ=1.53\nunit=pixel\n", 0},
                                              {omeXml(R"(PhysicalSizeX="0.065")"), 65},
                                              {omeXml(R"(PhysicalSizeX="97.5" PhysicalSizeXUnit="nm")"), 97.5},
                                              {omeXml(R"(PhysicalSizeX="0")"), 0},
                                              {"", 0}}) {
            writeWithLibtiff(space.path("a.tif"), {.description = description, .pixelsPerUnit = 1 / 0.108F});
            QCOMPARE(openImageFile(space.path("a.tif"))->info().camera.pixelNm.value_or(0), nm);
        }
    }

    void readsPicassosRawMovies()
    {
        const Workspace space;
        const std::string size = "Data Type: uint16\nFrames: 3\nHeight: 1\nWidth: 2\n";
        space.write("a.raw", bytesOf<std::uint16_t>({1, 2, 3, 4, 5, 600}, true));
        VERIFY_CONTAINS(openingError(space.path("a.raw")), "needs a.yaml");
        for (const char* order : {"Byte Order: '>'\n", "Byte Order: >\n"}) {
            space.write("a.yaml", order + size + "---\nFrames: 9\n");
            QCOMPARE(imageOf(space.path("a.raw"), 2), (std::vector<float>{5, 600}));
        }
        std::filesystem::resize_file(space.path("a.raw"), 10);
        VERIFY_CONTAINS(openImageFile(space.path("a.raw"))->info().warnings.at(0), "Its 2 complete frames");
        std::filesystem::resize_file(space.path("a.raw"), 24);
        VERIFY_CONTAINS(openingError(space.path("a.raw")), "it has 24 bytes");
        space.write("a.yaml", size);
        VERIFY_CONTAINS(openingError(space.path("a.raw")), "a.yaml: it does not give the movie's Byte Order");
    }

    void saysHowToConvertAMakersOwnFormat()
    {
        const Workspace space;
        for (const auto& [start, name] :
             {std::pair("\xda\xce\xbe\x0a", "ND2"), {"ZISRAWFILE", "CZI"}, {"DCIMG", "DCIMG"}}) {
            space.write("movie", start + std::string(99, '\0'));
            VERIFY_CONTAINS(openingError(space.path("movie")), name);
            VERIFY_CONTAINS(openingError(space.path("movie")), "Convert it to OME-TIFF");
        }
    }

    void findsTheOnlyStackInHdf5OrListsThem()
    {
        const Workspace space;
        const std::vector<float> values{1, 2, 3, 4, 5, 6, 7, 8};
        const auto fill = [&](hid_t file) {
            const h5::Handle group = h5::createGroup(file, "entry");
            const h5::Handle creation(H5Pcreate(H5P_DATASET_CREATE));
            const std::array<hsize_t, 3> shape{2, 2, 2};
            H5Pset_chunk(creation, 3, std::array<hsize_t, 3>{1, 2, 1}.data());
            H5Pset_deflate(creation, 4);
            const h5::Handle stack(H5Dcreate2(group, "spots", H5T_STD_I16BE,
                                              h5::Handle(H5Screate_simple(3, shape.data(), nullptr)), H5P_DEFAULT,
                                              creation, H5P_DEFAULT));
            H5Dwrite(stack, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
            h5::writeArray(group, "y_corner", H5T_NATIVE_FLOAT, {2}, values.data());
        };
        writeHdf5(space.path("one.h5"), fill);
        QCOMPARE(imageOf(space.path("one.h5"), 1), (std::vector<float>{5, 6, 7, 8}));
        QCOMPARE(openImageFile(space.path("one.h5"))->placements({1, 1}).at(0).y, 2);

        writeHdf5(space.path("two.h5"), [&](hid_t file) {
            fill(file);
            h5::writeArray(file, "other", H5T_NATIVE_FLOAT, {1, 2, 2}, values.data());
        });
        VERIFY_CONTAINS(openingError(space.path("two.h5")), "/entry/spots (2 × 2 × 2) or /other (1 × 2 × 2)");
        QCOMPARE(imageOf(space.path("two.h5"), 0, "other"), (std::vector<float>{1, 2, 3, 4}));
    }

    void refusesAnHdf5StackThatWasNeverWritten()
    {
        const Workspace space;
        writeHdf5(space.path("a.h5"), [](hid_t file) {
            const h5::Handle shape(H5Screate_simple(3, std::array<hsize_t, 3>{1000000, 9, 9}.data(), nullptr));
            const h5::Handle stack(
                H5Dcreate2(file, "rois", H5T_NATIVE_FLOAT, shape, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        });
        VERIFY_CONTAINS(openingError(space.path("a.h5")), "holds only 0");
    }

    void filesOfASeriesMustMatch()
    {
        const Workspace space;
        space.writeFloats("a.npy", {1, 2, 2}, {1, 2, 3, 4});
        space.writeFloats("b.npy", {1, 1, 4}, {1, 2, 3, 4});
        VERIFY_CONTAINS(errorOf([&] {
                            static_cast<void>(ImageSeries::open({space.path("a.npy"), space.path("b.npy")}, ""));
                        }),
                        "b.npy: its images are 4 × 1");
    }
};

WARPFIT_TEST(ImageFilesTest);

} // namespace
} // namespace warpfit::test

#include "image_files_test.moc"
