#pragma once

// What the window shows of spots, ready to draw.

#include "core/analyses/localize/localize_input.h"
#include "core/analyses/localize/render.h"
#include "core/io/chart.h"

namespace warpfit::localize {

struct ImagePreview {
    std::vector<float> adu;
    double darkAdu = 0; ///< contrast limits
    double brightAdu = 1;
    std::vector<std::array<double, 2>> spots; ///< the good fits, in the image's pixels
};

/// One image of the input, fitted on the CPU.
[[nodiscard]] ImagePreview previewImage(const LocalizeInput& input, std::int64_t index, const std::stop_token& stop);

struct DensityImage {
    std::vector<float> spotsPerUm2;
    double bright = 1; ///< a contrast limit that a few dense places do not set
};

/// The spots for a screen, on which none may fall between pixels.
[[nodiscard]] DensityImage densityImage(const Result& result, RenderView view, const std::stop_token& stop);

struct Distribution {
    std::string column;
    std::string label;
};

/// The columns of this result that are worth a histogram.
[[nodiscard]] std::vector<Distribution> distributionsOf(const Result& result);
/// Of the good fits.
[[nodiscard]] Chart distributionChart(const Result& result, const Distribution& distribution);

} // namespace warpfit::localize
