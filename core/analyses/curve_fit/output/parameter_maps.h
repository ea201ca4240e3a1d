#pragma once

#include "core/io/images/image_file.h"
#include "core/io/results/result.h"

namespace warpfit::curve_fit {

constexpr const char* mapsFileName = "maps.tif";

/// Gives the result of a stack's fit its maps.tif, and names the pages in its summary, which must still be the
/// analysis's own part. `pixels` has the place of each curve's pixel.
void addMaps(Result& result, const ImageShape& shape, const Integers& pixels);

/// The maps of a result. It must outlive this.
class ParameterMaps {
public:
    explicit ParameterMaps(const Result& result);

    /// Whether the result is that of a stack.
    [[nodiscard]] static bool areIn(const Result& result);

    /// A column as an image, with NaN where there is no value.
    [[nodiscard]] Picture mapOf(const std::string& column) const;
    [[nodiscard]] std::optional<std::int64_t> curveAt(int row, int column) const;
    /// A curve's row and column.
    [[nodiscard]] std::array<int, 2> pixelOf(std::int64_t curve) const;

private:
    const Result& m_result;
    const Numbers& m_pixels;
    int m_height;
    int m_width;
};

} // namespace warpfit::curve_fit
