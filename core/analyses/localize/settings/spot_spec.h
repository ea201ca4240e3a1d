#pragma once

// What a job says of its images, its camera, and how spots are found and fitted.

#include "core/analyses/localize/kernel/types.h"
#include "core/io/images/image_series.h"
#include "core/job/settings/settings.h"

namespace warpfit::localize {

/// The words of `psf.model`, in the order of PsfModel.
constexpr std::array<std::string_view, 5> psfModelNames{"fixed", "sigma", "sigma_xy", "astigmatic", "spline"};
[[nodiscard]] inline std::string_view nameOf(PsfModel model)
{
    return psfModelNames.at(static_cast<std::size_t>(model));
}

enum class ImageKind : std::uint8_t { Auto, Regions, Movie };

/// An interval whose open ends are NaN, or nothing if the job does not give it.
using GivenInterval = Located<std::optional<std::array<double, 2>>>;

struct ImageSpec {
    InputList input;
    std::string dataset;
    PlaneChoice planes;
    ImageKind kind = ImageKind::Auto;
    GivenInterval frames; ///< the first, and the one after the last
    Located<std::optional<Crop>> region;
};

/// A property of the camera's pixels: one number, or a map.
struct PixelSpec {
    double constant = 0;
    bool isGiven = false;
    std::optional<InputList> map;
    Range range; ///< the allowed range of a map's values
};

struct CameraSpec {
    bool isEmccd = false;
    std::optional<double> pixelNm;
    PixelSpec offsetAdu;
    PixelSpec gain;
    bool isGainInverse = false; ///< in ADU per electron
    double emGain = 1;
    PixelSpec noise;
    bool isNoiseVariance = false; ///< in ADU², and not an SD in electrons
    bool transposesMaps = false;
    std::array<int, 2> origin{};
    std::optional<double> saturationAdu;

    /// Opened input always has a size. The 100 nm serves simulations, and previews of a job that still lacks one.
    [[nodiscard]] double pixelSizeNm() const { return pixelNm.value_or(100); }
};

/// The width along x and along y against z; see DefocusCurve.
struct AstigmatismSpec {
    std::array<Located<double>, 2> sigmaNm;
    std::array<double, 2> cubic{};
    std::array<double, 2> quartic{};
    double gammaNm = 0;
    double depthNm = 0;
};

/// The true z against the z that the astigmatic model fits. It is linear between its points and beyond them, and the
/// identity if it has none.
struct DepthCurve {
    std::vector<double> fittedNm; ///< rising, as `trueNm` is
    std::vector<double> trueNm;

    [[nodiscard]] double at(double nm) const;
    [[nodiscard]] double slopeAt(double nm) const;
    [[nodiscard]] DepthCurve inverse() const { return {trueNm, fittedNm}; }
};

/// How a calibration was made. Fits that use it must keep to this.
struct CalibrationLimits {
    double pixelNm = 0;
    std::array<double, 2> rangeNm{};
    int regionSize = 0;
};

/// A spline with its knots.
struct SplineTable {
    SplineView view;
    std::shared_ptr<const std::vector<float>> knots;
};

struct PsfSpec {
    PsfModel model = PsfModel::Fixed;
    Located<double> sigmaNm; ///< until it is measured, a width that is left out is a guess
    bool isSigmaGiven = false;
    AstigmatismSpec astigmatism;
    std::optional<InputList> calibration; ///< a file that gives `astigmatism` and all that follows
    std::optional<CalibrationLimits> limits;
    DepthCurve depthCurve;
    SplineTable spline;
};

/// The bounds on the fitted parameters, in the units of the table's columns.
struct BoundsSpec {
    GivenInterval x;
    GivenInterval y;
    GivenInterval z;
    GivenInterval photons;
    GivenInterval background;
    GivenInterval sigmaX;
    GivenInterval sigmaY;
};

struct SpotSpec {
    ImageSpec images;
    CameraSpec camera;
    PsfSpec psf;
    int maxIterations = 0;
    double tolerance = 0;
    BoundsSpec bounds;
    std::optional<int> regionSize;
    double detectThreshold = 0;
    bool fitsJointly = false;
    bool removesBackground = false;
    bool measuresWidth = true;
};

// These throw InputError.
[[nodiscard]] SpotSpec spotSpecOf(const Settings& settings);
[[nodiscard]] AstigmatismSpec astigmatismOf(const Settings& settings);

/// The settings of a job that is given as text, with absolute paths or none.
[[nodiscard]] Settings localizeSettings(std::string_view yaml);

} // namespace warpfit::localize
