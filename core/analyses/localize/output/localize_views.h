#pragma once

// What the window shows of spots, ready to draw.

#include "core/analyses/localize/input/localize_input.h"
#include "core/analyses/localize/postprocess/render.h"
#include "core/base/fact.h"
#include "core/io/charts/chart.h"

namespace warpfit::localize {

struct PreviewSpot {
    Placement corner; ///< of its region, on the image
    SpotRow fit;

    /// In the image's pixels.
    [[nodiscard]] double x() const { return corner.x + double{fit.value[X]}; }
    [[nodiscard]] double y() const { return corner.y + double{fit.value[Y]}; }
};

struct ImagePreview {
    std::int64_t index = 0;
    std::vector<float> adu;
    double darkAdu = 0; ///< contrast limits
    double brightAdu = 1;
    std::vector<PreviewSpot> spots; ///< the good fits
};

/// The input of a job of any task, as that would see it; nothing if it is an earlier result. Throws InputError.
[[nodiscard]] std::optional<LocalizeInput> previewInput(const Settings& settings);

/// One image of the input, fitted on the CPU.
[[nodiscard]] ImagePreview previewImage(const LocalizeInput& input, std::int64_t index, const std::stop_token& stop);

struct SpotCloseUp {
    std::array<ColouredImage, 3> images; ///< data, model and residual
    Facts facts;
};

[[nodiscard]] SpotCloseUp closeUpOf(const LocalizeInput& input, const ImagePreview& preview, const PreviewSpot& spot);

struct Distribution {
    std::string column;
    std::string label;
};

/// The columns of this result that are worth a histogram.
[[nodiscard]] std::vector<Distribution> distributionsOf(const Result& result);
/// Of the good fits.
[[nodiscard]] Chart distributionChart(const Result& result, const Distribution& distribution);

/// Of a result that was corrected.
[[nodiscard]] Chart driftChart(const Result& result);
/// Of the good fits; in a long movie, the mean of several frames.
[[nodiscard]] Chart spotsPerFrameChart(const Result& result);

/// Of a z calibration: the beads' widths and the curves.
[[nodiscard]] Chart defocusChart(const Result& result);
/// Of a camera's: each movie's variance against its mean.
[[nodiscard]] Chart photonTransferChart(const Result& result);

/// The images that a result was fitted from, through any results between. Throws InputError.
[[nodiscard]] LocalizeInput inputBehind(const Result& result);

/// A row of a result's table, fitted again from the result's input. Throws InputError if that is gone or has changed.
[[nodiscard]] SpotCloseUp closeUpOfRow(const LocalizeInput& input, const Result& result, std::int64_t row,
                                       const std::stop_token& stop);

} // namespace warpfit::localize
