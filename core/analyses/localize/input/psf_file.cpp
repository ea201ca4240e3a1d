#include "core/analyses/localize/input/psf_file.h"

#include "core/analyses/localize/settings/astigmatism_file.h"
#include "core/base/text.h"
#include "core/io/files/hdf5.h"

#include <algorithm>

namespace warpfit::localize {
namespace {

constexpr int psfFormatVersion = 1;
constexpr hsize_t maxSplineSide = 41;
constexpr hsize_t maxSplineDepths = 4096;

std::string splineChecksum(const SplineTable& spline, const std::string& astigmatism)
{
    const std::array places{spline.view.firstNm, spline.view.stepNm};
    return checksumText(imageChecksum(std::as_bytes(std::span(*spline.knots)), {0, 1}) +
                        imageChecksum(std::as_bytes(std::span(places)), {1, 1}) +
                        imageChecksum(std::as_bytes(std::span(astigmatism)), {2, 1}));
}

/// Returns the file's checksum.
std::string readPsfFile(const std::filesystem::path& path, PsfSpec& psf)
{
    const auto refusal = [&path](const std::string& cause) {
        return InputError({path.string()}, cause, "psf.calibration");
    };
    const h5::Handle root = h5::openFile(path);
    const std::optional<double> version = h5::readNumberAttribute(root, "format_version");
    if (!version || !h5::exists(root, "knots"))
        throw refusal(concat("this is not the ", psfFileName, " of a job with task calibrate_z."));
    if (*version != psfFormatVersion)
        throw refusal(concat("its format_version is ", *version, ", but this Warpfit reads ", psfFormatVersion, "."));
    const h5::Handle knots = h5::open(root, "knots");
    const std::vector<hsize_t> shape = h5::shapeOf(knots);
    if (shape.size() != 3 || shape[0] < 4 || shape[0] > maxSplineDepths || shape[1] > maxSplineSide ||
        shape[2] != shape[1])
        throw refusal("its knots have the wrong shape. The file is damaged.");
    const auto number = [&root](const char* name) {
        return static_cast<float>(h5::readNumberAttribute(root, name).value_or(0));
    };
    psf.spline = splineTableOf(
        {nullptr, static_cast<int>(shape[1]), static_cast<int>(shape[0]), number("first_z_nm"), number("step_z_nm")},
        h5::readArray<float>(knots, H5T_NATIVE_FLOAT));
    const std::string astigmatism = h5::readText(root, "astigmatism");
    std::string checksum = splineChecksum(psf.spline, astigmatism);
    if (checksum != h5::readTextAttribute(root, "checksum"))
        throw refusal("it has changed since it was written. The file is damaged or was edited; calibrate again.");
    parseAstigmatism(astigmatism, path.string(), psf);
    psf.depthCurve = {}; // which corrects only the astigmatic model
    return checksum;
}

} // namespace

SplineTable splineTableOf(SplineView view, std::span<const float> knots)
{
    auto padded = std::make_shared<std::vector<float>>(view.index(0, 0, view.depths));
    for (int row = 0; row < view.depths * view.side; ++row)
        std::ranges::copy(knots.subspan(std::size_t{1} * row * view.side, view.side),
                          padded->begin() + view.index(0, row, 0));
    view.knots = padded->data();
    return {view, std::move(padded)};
}

void writePsfFile(PendingFile& file, const SplineTable& spline, const std::string& astigmatism)
{
    const SplineView& view = spline.view;
    std::vector<float> knots;
    for (int row = 0; row < view.depths * view.side; ++row)
        std::copy_n(view.knots + view.index(0, row, 0), view.side, std::back_inserter(knots));
    h5::writeFile(file, [&](hid_t root) {
        const auto side = static_cast<hsize_t>(view.side);
        h5::writeAttribute(root, "format_version", H5T_NATIVE_INT, &psfFormatVersion);
        h5::writeAttribute(root, "first_z_nm", H5T_NATIVE_FLOAT, &view.firstNm);
        h5::writeAttribute(root, "step_z_nm", H5T_NATIVE_FLOAT, &view.stepNm);
        h5::writeTextAttribute(root, "checksum", splineChecksum(spline, astigmatism));
        h5::writeFixedText(root, "astigmatism", astigmatism);
        h5::writeArray(root, "knots", H5T_NATIVE_FLOAT, {static_cast<hsize_t>(view.depths), side, side}, knots.data());
    });
}

void readCalibration(PsfSpec& psf, std::vector<InputRecord>& inputs)
{
    const std::filesystem::path path = psf.calibration->oneFile("file");
    const bool isHdf5 = sniffFormat(path) == FileFormat::Hdf5;
    if (isHdf5 != (psf.model == PsfModel::Spline)) {
        psf.calibration->fail(concat("names ", path.filename().string(), ", but the ", nameOf(psf.model),
                                     " model needs the ", isHdf5 ? astigmatismFileName : psfFileName,
                                     " of a job with task calibrate_z.", isHdf5 ? " Or set psf.model to spline." : ""));
    }
    if (isHdf5) {
        inputs.push_back({path.string(), h5::reading(path, "the PSF", [&] { return readPsfFile(path, psf); })});
        return;
    }
    const std::string text = readJobText(path);
    parseAstigmatism(text, path.string(), psf);
    inputs.push_back({path.string(), checksumText(imageChecksum(std::as_bytes(std::span(text)), {0, 1}))});
}

} // namespace warpfit::localize
