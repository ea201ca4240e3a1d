#pragma once

// The plain structs that spot kernels take and return. Lengths are in pixels, except z, which is in nm.

#include "core/math/distributions.h"

#include <cstdint>

namespace warpfit::localize {

constexpr int smallestRegion = 3;
constexpr int largestRegion = 25;

enum class PsfModel : std::uint8_t { Fixed, Sigma, SigmaXy, Astigmatic, Spline };

WARPFIT_HOST_DEVICE constexpr bool hasDepth(PsfModel model)
{
    return model == PsfModel::Astigmatic || model == PsfModel::Spline;
}

/// The order of a fit's parameters. `Shape` is the width, the x width or z; `ShapeY` is the y width.
enum Parameter : std::uint8_t { X, Y, Photons, Background, Shape, ShapeY };
constexpr int maxParameters = 6;

WARPFIT_HOST_DEVICE constexpr int parameterCount(PsfModel model)
{
    if (model == PsfModel::Fixed)
        return 4;
    return model == PsfModel::SigmaXy ? 6 : 5;
}

/// One axis's width against z: σ₀·√(1 + u² + a·u³ + b·u⁴), with u = (z − focus)/depth.
struct DefocusCurve {
    float sigma = 1;
    float focusNm = 0;
    float depthNm = 1;
    float cubic = 0;
    float quartic = 0;
};

/// The coefficients of a cubic B-spline with a knot at each pixel. It does not own them, and they may be on a GPU.
struct SplineView {
    /// This many zeros come before each row and after the last, so that a vector may be loaded across either end.
    static constexpr int gap = 36;

    const float* knots = nullptr;
    int side = 0; ///< odd, with the molecule at the middle knot
    int depths = 0;
    float firstNm = 0; ///< the z of the first plane of knots
    float stepNm = 1;

    [[nodiscard]] WARPFIT_HOST_DEVICE int index(int x, int y, int depth) const
    {
        return gap + (depth * side + y) * (side + gap) + x;
    }
};

struct Psf {
    PsfModel model = PsfModel::Fixed;
    float sigma = 1.3F;   ///< the width, or where fitted widths start
    double sigmaNm = 130; ///< `sigma` in nm, exactly as it was given or measured, for the table
    DefocusCurve alongX;
    DefocusCurve alongY; ///< a spline has these curves too, which give its rough size
    SplineView spline;
};

struct FitOptions {
    Psf psf;
    int width = 0; ///< of a region
    int height = 0;
    int maxIterations = 50;
    float tolerance = 0.05F; ///< in standard errors
    float lower[maxParameters] = {};
    float upper[maxParameters] = {};
    ChiSquaredTail chi2Tail;
};

/// A camera property: one number, or a map of them.
struct PixelProperty {
    float constant = 0;
    const float* map = nullptr;
};

/// What turns a pixel's ADU into photons. It does not own the maps, which may be on a GPU.
struct CameraView {
    PixelProperty offsetAdu;
    PixelProperty photonsPerAdu{1};
    PixelProperty variance; ///< the read noise's variance in photons², divided by the excess noise factor
    int mapWidth = 0;
    int originX = 0;
    int originY = 0;
    float excessNoise = 1;
    float saturationAdu = infinity;

    /// Where a frame pixel is in the maps.
    [[nodiscard]] WARPFIT_HOST_DEVICE std::ptrdiff_t mapIndex(int x, int y) const
    {
        return std::ptrdiff_t{y + originY} * mapWidth + x + originX;
    }
};

/// Images of uint16 or float pixels, one after another.
struct ImageBatch {
    const void* pixels = nullptr;
    bool isFloat = false;
    int count = 0;
    int width = 0;
    int height = 0;

    [[nodiscard]] WARPFIT_HOST_DEVICE std::ptrdiff_t index(int image, int x, int y) const
    {
        return (std::ptrdiff_t{image} * height + y) * width + x;
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE float aduAt(std::ptrdiff_t at) const
    {
        return isFloat ? static_cast<const float*>(pixels)[at]
                       : static_cast<float>(static_cast<const std::uint16_t*>(pixels)[at]);
    }
    [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(index(count, 0, 0)) * (isFloat ? 4 : 2); }
};

/// Where a region lies on its frame.
struct Site {
    std::int32_t image = 0; ///< the image's index in its batch
    std::int32_t cornerX = 0;
    std::int32_t cornerY = 0;
    std::int16_t peakX = 0; ///< the frame pixel at which it was detected
    std::int16_t peakY = 0;
};

enum class SpotStatus : std::uint8_t { Ok, MaxIterations, AtBound, Singular, Saturated, BadData };

/// One fit. x and y count from the region's corner.
struct SpotRow {
    float value[maxParameters];
    float error[maxParameters];
    float deviance;
    float chi2;
    float logP;
    std::uint16_t iterations;
    SpotStatus status;
    std::uint8_t neighbours; ///< how many other molecules were fitted with it
};

/// All that one call of the fitting kernel needs.
struct FitTask {
    FitOptions options;
    CameraView camera;
    ImageBatch images;
    bool cutFromFrames = false;  ///< if false, each image is one region
    const Site* sites = nullptr; ///< may be null for regions, which then lie at (0, 0)
    int count = 0;
    SpotRow* rows = nullptr;

    /// The length of one fit's scratch array.
    [[nodiscard]] WARPFIT_HOST_DEVICE int scratchLength() const
    {
        return options.width * options.height * (camera.variance.map ? 2 : 1) + 1;
    }
};

} // namespace warpfit::localize
