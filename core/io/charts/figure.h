#pragma once

#include "core/io/charts/palette.h"
#include "core/io/files/pending_file.h"

#include <vector>

namespace warpfit {

/// Values as colours, each pixel of which may also be dimmed.
struct ColouredImage {
    int width = 0;
    int height = 0;
    std::vector<float> values;     ///< row by row
    std::vector<float> brightness; ///< of each, from 0 to 1; empty for full
    double low = 0;                ///< the values at the palette's ends
    double high = 1;
    Palette palette = Palette::Hot;
    std::string valueLabel;
};

/// A length of 1, 2 or 5 times a power of ten, which is about a fifth of `whole`.
[[nodiscard]] double scaleBarLength(double whole);
/// "500 nm", "2 µm"
[[nodiscard]] std::string lengthText(double nm);

enum class FigureFormat : std::uint8_t { Png, Pdf };

/// The image with a scale bar, and with a colour bar if it has a `brightness`. Throws OutputError.
void writeFigure(PendingFile& file, FigureFormat format, const ColouredImage& image, double pixelNm);

} // namespace warpfit
