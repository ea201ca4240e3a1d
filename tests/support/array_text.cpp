#include "tests/support/array_text.h"

#include "core/base/text.h"
#include "core/io/data/numeric_array.h"
#include "core/io/images/image_series.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

namespace warpfit::test {

std::string slopesOf(const Workspace& space, const std::string& keys)
{
    std::vector<std::string> slopes;
    const std::string error = errorOf([&] {
        const Result result = space.run(fitJob(keys + ", formula: k*x, parameters: {k: 1}"));
        for (std::size_t i = 0; i < result.table.rowCount(); ++i)
            slopes.push_back(concat(result.table.column("name").text(i), "=", roundedNumber(cell(result, "k", i), 5)));
    });
    return error.empty() ? join(slopes, "; ") : error;
}

std::string valuesOf(const Workspace& space, const std::string& dataset)
{
    std::vector<std::string> values;
    for (const double value : openHdf5Array(space.path("a.h5"), dataset)->all())
        values.push_back(std::isnan(value) ? "-" : roundedNumber(value, 6));
    return join(values, " ");
}

std::string pixelsOf(const Workspace& space, const std::string& name, const std::string& dataset)
{
    std::vector<std::string> pixels;
    const std::string error = errorOf([&] {
        const ImageSeries movie(openImageFile(space.path(name), dataset));
        for (std::int64_t i = 0; i < movie.shape().count; ++i) {
            for (const float pixel : movie.image(i))
                pixels.push_back(std::isnan(pixel) ? "-" : concat(static_cast<int>(pixel)));
        }
    });
    return error.empty() ? join(pixels, " ") : error;
}

} // namespace warpfit::test
