#pragma once

#include "core/io/charts/figure.h"
#include "core/io/results/result.h"

#include <stop_token>

namespace warpfit::localize {

enum class RenderMethod : std::uint8_t { Gaussian, Histogram };

/// The part of the sample that an image shows.
struct RenderView {
    double leftNm = 0;
    double topNm = 0;
    double pixelNm = 10;
    int width = 0;
    int height = 0;
    double minWidthNm = 0; ///< the least width with which a Gaussian is drawn
};

/// Draws each `ok` spot as a count, or as a Gaussian whose widths are its standard errors. Its mass is 1, or its value
/// in `masses`.
[[nodiscard]] Picture renderSpots(const TableRows& spots, RenderMethod method, const RenderView& view,
                                  const std::stop_token& stop = {}, const Column* masses = nullptr);

/// What colours show.
enum class Colouring : std::uint8_t { Density, Depth, Frame };

struct Look {
    Colouring colouring = Colouring::Density;
    double brightness = 1;
    RenderMethod method = RenderMethod::Gaussian;
};

/// Renders the spots for display. Gaussians are widened to at least 0.7 pixels, and the contrast is set by a percentile
/// so that a few dense places do not dominate it.
[[nodiscard]] ColouredImage colouredSpots(const TableRows& spots, RenderView view, const Look& look,
                                          const std::stop_token& stop);

/// A density that 1.5% of the pixels with any spots exceed.
[[nodiscard]] double brightDensity(std::vector<float> densities);

} // namespace warpfit::localize
