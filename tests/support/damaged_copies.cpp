#include "tests/support/damaged_copies.h"

#include "core/analyses/xpcs/simulation/simulator.h"
#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "core/io/images/tiff.h"
#include "core/io/images/tiff/tiff_handle.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/npy_bytes.h"
#include "tests/support/small_jobs.h"
#include "tests/support/testing.h"
#include "tests/support/zip_bytes.h"

namespace warpfit::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* calibrationText = "sigma_x_nm: 130.25\nsigma_y_nm: 130.25\nax: 0.125\nay: 0.125\nbx: 0.125\nby: "
                                        "0.125\ngamma_nm: 200.5\ndepth_nm: 400.5\nformat_version: 1\n";

fs::path releasedFile(const std::string& name)
{
    return QFINDTESTDATA("../../tests/released").toStdString() + "/" + name;
}

std::string textOf(std::span<const std::byte> bytes)
{
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// With the pages' directories before their pixels, so that a cut takes the pixels alone.
void writeDeflated(const fs::path& path, const localize::SimulatedImages& images)
{
    const TiffHandle tiff(path, "w");
    std::vector<std::byte> samples = images.samples;
    for (std::int64_t page = 0; page < images.shape.count; ++page) {
        for (const auto& [tag, value] : {std::pair(TIFFTAG_IMAGEWIDTH, images.shape.width),
                                         {TIFFTAG_IMAGELENGTH, images.shape.height},
                                         {TIFFTAG_ROWSPERSTRIP, images.shape.height},
                                         {TIFFTAG_BITSPERSAMPLE, 16},
                                         {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                                         {TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE}})
            TIFFSetField(tiff.get(), tag, value);
        TIFFDeferStrileArrayWriting(tiff.get());
        TIFFWriteCheck(tiff.get(), 0, "test");
        TIFFWriteDirectory(tiff.get());
    }
    const auto bytes = static_cast<tmsize_t>(images.shape.imageBytes());
    for (tdir_t page = 0; page < images.shape.count; ++page) {
        TIFFSetDirectory(tiff.get(), page);
        TIFFForceStrileArrayWriting(tiff.get());
    }
    for (tdir_t page = 0; page < images.shape.count; ++page) {
        TIFFSetDirectory(tiff.get(), page);
        TIFFWriteEncodedStrip(tiff.get(), 0, &samples[page * bytes], bytes);
        TIFFFlush(tiff.get());
    }
}

std::string writeImages(const Workspace& space, const std::string& kind)
{
    using namespace localize;
    const SimulatedImages images = kind.starts_with("regions")
                                       ? simulateRegions({300, 7, 7, SampleType::F32}, {}, {.photons = 1000})
                                       : simulateMovie({12, 48, 48, SampleType::U16}, {}, scatteredSpots(48, 2, 1000));
    if (kind == "movie.tif") {
        PendingFile file(space.path(kind));
        writeTiff(file, images.shape, images.samples, 100);
        file.publish();
    } else if (kind == "movie_deflated.tif") {
        writeDeflated(space.path(kind), images);
    } else if (kind == "movie.raw") {
        space.write(kind, textOf(images.samples));
        space.write("movie.yaml", "Byte Order: <\nData Type: uint16\nFrames: 12\nHeight: 48\nWidth: 48\n");
    } else {
        space.writeImages(kind, images);
    }
    return concat("{analysis: localize, input: ", kind, ", camera: {pixel_size_nm: 100}, psf: {sigma_nm: 130}}");
}

std::string writeCurves(const Workspace& space, const std::string& kind)
{
    Numbers values(6000);
    std::string csv = "x,y\n";
    std::string rows;
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = 5.1 + std::sin(static_cast<double>(i));
        csv += i < 600 ? concat(i, ",", values[i], "\n") : "";
        rows += i < 600 ? concat("<row><c><v>", i, "</v></c><c><v>", values[i], "</v></c></row>") : "";
    }
    if (kind == "curves.h5") {
        PendingFile file(space.path(kind));
        h5::writeFile(file, [&](hid_t root) {
            h5::writeArray(root, "y", H5T_NATIVE_DOUBLE, {20, 300}, values.data());
        });
        file.publish();
    } else if (kind == "curves.xlsx") {
        space.write(kind,
                    zipFile({{"xl/workbook.xml", "<workbook><sheets><sheet name='Run' r:id='r1'/></sheets></workbook>"},
                             {"xl/_rels/workbook.xml.rels",
                              "<Relationships><Relationship Id='r1' Target='worksheets/sheet1.xml'/></Relationships>"},
                             {"xl/worksheets/sheet1.xml",
                              concat("<worksheet><sheetData>", rows, "</sheetData></worksheet>")}}));
    } else {
        space.write(kind, kind == "curves.csv"
                              ? csv
                              : npyFile("<f8", kind != "curves.npy", kind == "curves.npy" ? "20, 300" : "300, 20",
                                        textOf(std::as_bytes(std::span(values)))));
    }
    return concat("{analysis: transform, input: ", kind, "}");
}

std::string writeMaps(const Workspace& space, const std::string& kind)
{
    const xpcs::SimulatedMaps maps = xpcs::SimulatedMaps::ring(2, 60, 30);
    Numbers values(3600);
    maps.file().open(0)({0, 60}, {0, 60}, values.data());
    const auto array = [](const std::string& shape, std::span<const double> all) {
        return npyFile("<f8", false, shape, textOf(std::as_bytes(all)));
    };
    if (kind == "maps.hdf")
        xpcs::writeApsFile(space.path(kind), maps.file());
    else if (kind == "maps.npy")
        space.write(kind, array("60, 60", values));
    else
        space.write(kind, zipFile({{"c2_exp.npy", array("1, 60, 60", values)},
                                   {"phi_angles_list.npy", array("1,", Numbers{0})},
                                   {"wavevector_q_list.npy", array("1,", Numbers{0.005})}}));
    return concat("{analysis: xpcs, input: ", kind, ", model: static, dt: 0.5",
                  kind == "maps.npy" ? ", q: 0.005}" : "}");
}

/// One of Warpfit's own files.
std::string writeOwn(const Workspace& space, const std::string& kind)
{
    if (kind == "astigmatism.yaml") {
        space.write(kind, calibrationText);
        static_cast<void>(writeImages(space, "regions.npy"));
        return "{analysis: localize, input: regions.npy, camera: {pixel_size_nm: 100}, psf: {model: astigmatic, "
               "calibration: astigmatism.yaml}}";
    }
    if (kind == "network.h5") {
        fs::copy_file(releasedFile("0.1.0/network.h5"), space.path(kind));
        return "{analysis: power, engine: neural, neural: {file: network.h5}, design: {n_total: 200}, truth: {effect: "
               "0.4}}";
    }
    if (kind == "checkpoint.h5") {
        fs::copy_file(releasedFile("checkpoint-2/localize.h5"), space.path(kind));
        fs::copy_file(releasedFile("0.1.0/localize/regions.npy"), space.path("regions.npy"));
        return space.read(releasedFile("0.1.0/localize/job.yaml"));
    }
    if (kind == "result.h5")
        space.run(writeImages(space, "movie.npy"));
    fs::copy_file(kind == "result.h5" ? space.path("out/result.h5") : releasedFile("0.1.0/localize/result.h5"),
                  space.path(kind));
    fs::remove_all(space.path("out"));
    return concat("{analysis: localize, input: ", kind, "}");
}

} // namespace

std::string DamagedCopies::Copy::description() const
{
    return concat(isZeroFilled ? "zeros after " : "cut after ", keptBytes, " bytes");
}

const std::vector<std::string>& DamagedCopies::kinds()
{
    static const std::vector<std::string> all{
        "result.h5",  "released.h5",        "network.h5",  "checkpoint.h5", "astigmatism.yaml",   "job.yaml",
        "movie.tif",  "movie_deflated.tif", "movie.npy",   "movie.raw",     "movie.h5",           "regions.npy",
        "regions.h5", "curves.csv",         "curves.xlsx", "curves.npy",    "curves_fortran.npy", "curves.h5",
        "maps.hdf",   "maps.npy",           "maps.npz"};
    return all;
}

DamagedCopies::DamagedCopies(const Workspace& space, const std::string& kind)
{
    if (kind.starts_with("movie") || kind.starts_with("regions"))
        space.write("job.yaml", writeImages(space, kind));
    else if (kind.starts_with("curves") || kind.starts_with("maps"))
        space.write("job.yaml", kind.starts_with("maps") ? writeMaps(space, kind) : writeCurves(space, kind));
    else
        space.write("job.yaml", kind == "job.yaml"
                                    ? "analysis: power\nn_sims: 1000\ndesign:\n  n_total: 100\ntruth:\n  effect: 0.45\n"
                                    : writeOwn(space, kind));
    m_whole = space.read(kind);
}

std::vector<DamagedCopies::Copy> DamagedCopies::of(const std::string& whole, int places)
{
    std::vector<Copy> all;
    for (int place = 1; place <= places; ++place) {
        const std::size_t kept = (whole.size() - 1) * place / places;
        all.push_back({kept, false, whole.substr(0, kept)});
        if (std::string filled = whole.substr(0, kept) + std::string(whole.size() - kept, '\0'); filled != whole)
            all.push_back({kept, true, std::move(filled)});
    }
    return all;
}

} // namespace warpfit::test
