#pragma once

#include "core/io/result.h"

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
    double leastWidthNm = 0; ///< that a Gaussian is drawn with
};

/// Draws each `ok` spot with unit mass: as a count, or as a Gaussian whose widths are its standard errors.
[[nodiscard]] Picture renderSpots(const TableRows& spots, RenderMethod method, const RenderView& view,
                                  const std::stop_token& stop = {});

} // namespace warpfit::localize
