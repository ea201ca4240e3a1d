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
    std::vector<PreviewSpot> spots;
};

/// Opens the input as the job's task would. Returns nothing if it is an earlier result or a table of spots. Throws
/// InputError.
[[nodiscard]] std::optional<LocalizeInput> previewInput(const Settings& settings, const std::stop_token& stop);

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
/// A histogram of one column, over the `ok` fits.
[[nodiscard]] Chart distributionChart(const Result& result, const Distribution& distribution);

/// The drift against the frame number. The result must have been corrected for drift.
[[nodiscard]] Chart driftChart(const Result& result);
/// The Fourier ring correlation. The result must have been rendered.
[[nodiscard]] Chart ringCorrelationChart(const Result& result);
/// The number of `ok` fits in each frame. In a long movie, each point is the mean of several frames.
[[nodiscard]] Chart spotsPerFrameChart(const Result& result);

/// The beads' widths and the fitted curves, from a z calibration.
[[nodiscard]] Chart defocusChart(const Result& result);
/// Each movie's variance against its mean, from a camera calibration.
[[nodiscard]] Chart photonTransferChart(const Result& result);

/// Opens the images that a result was fitted from, following any chain of earlier results. Throws InputError.
[[nodiscard]] LocalizeInput inputBehind(const Result& result, const std::stop_token& stop);

/// A row of a result's table, fitted again from the result's input. Throws InputError if that is gone or has changed.
[[nodiscard]] SpotCloseUp closeUpOfRow(const LocalizeInput& input, const Result& result, std::int64_t row,
                                       const std::stop_token& stop);

} // namespace warpfit::localize
