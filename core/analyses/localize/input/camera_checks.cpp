#include "core/analyses/localize/input/camera_checks.h"

#include "core/base/text.h"
#include "core/math/statistics.h"
#include <algorithm>

namespace warpfit::localize {
namespace {

/// The numbers of up to `most` images from all through the input.
std::vector<std::int64_t> someImages(const LocalizeInput& input, std::int64_t most)
{
    std::vector<std::int64_t> numbers(std::min(input.images.count, most));
    for (std::int64_t i = 0; i < std::ssize(numbers); ++i)
        numbers[i] = input.images.first + i * input.images.count / std::ssize(numbers);
    return numbers;
}

double medianPhotons(const LocalizeInput& input)
{
    const ImageShape shape = input.series.shape();
    std::vector<float> photons;
    for (const std::int64_t index : someImages(input, input.isMovie ? 3 : 32)) {
        const Placement at = input.isMovie ? Placement{} : input.series.placements({index, 1}).front();
        input.setup.camera.requireCovers(at.x, at.y, shape.width, shape.height);
        const std::vector<float> pixels = input.series.image(index);
        for (int pixel = 0; pixel < std::ssize(pixels); ++pixel)
            photons.push_back(
                input.setup.camera.photons(pixels[pixel], at.x + pixel % shape.width, at.y + pixel / shape.width));
    }
    return median(std::move(photons));
}

/// The mean square by which each pixel stands out from its four neighbours; 0 at the edges.
std::vector<float> restlessness(const LocalizeInput& input)
{
    const ImageShape shape = input.series.shape();
    const std::vector<std::int64_t> numbers = someImages(input, 8);
    std::vector<float> squares(shape.pixels());
    for (const std::int64_t index : numbers) {
        const std::vector<float> adu = input.series.image(index);
        for (std::size_t y = 1; y + 1 < static_cast<std::size_t>(shape.height); ++y) {
            for (std::size_t at = y * shape.width + 1; at + 1 < (y + 1) * shape.width; ++at) {
                const float around = (adu[at - 1] + adu[at + 1] + adu[at - shape.width] + adu[at + shape.width]) / 4;
                squares[at] += square(adu[at] - around) / static_cast<float>(numbers.size());
            }
        }
    }
    return squares;
}

/// Whether the pixels that a map marks as noisy, or else as hot, stand out far more with its axes swapped.
bool matchesTransposedMaps(const LocalizeInput& input)
{
    const Camera& camera = input.setup.camera;
    const std::vector<float>& map = camera.varianceMap.empty() ? camera.offsetMap : camera.varianceMap;
    if (!input.isMovie || map.empty())
        return false;
    const ImageShape shape = input.series.shape();
    const std::vector<float> seen = restlessness(input);
    const auto atMarkedPixels = [&](bool swapped) {
        std::vector<std::pair<float, float>> pixels; // the map's value, and the movie's
        for (int y = 1; y + 1 < shape.height; ++y) {
            for (int x = 1; x + 1 < shape.width; ++x) {
                const std::array onMap{x + camera.numbers.originX, y + camera.numbers.originY};
                const int column = onMap[swapped ? 1 : 0];
                const int row = onMap[swapped ? 0 : 1];
                if (column < camera.numbers.mapWidth && row < camera.mapHeight) {
                    pixels.emplace_back(map[static_cast<std::size_t>(row) * camera.numbers.mapWidth + column],
                                        seen[static_cast<std::size_t>(y) * shape.width + x]);
                }
            }
        }
        std::vector<float> marked(std::min(std::max<std::size_t>(pixels.size() / 500, 15), pixels.size()));
        const auto end = pixels.begin() + std::ssize(marked);
        std::ranges::nth_element(pixels, end, std::greater(), &std::pair<float, float>::first);
        std::transform(pixels.begin(), end, marked.begin(), [](const auto& pixel) { return pixel.second; });
        return median(std::move(marked));
    };
    return atMarkedPixels(true) > 2 * std::max(atMarkedPixels(false), median(seen));
}

} // namespace

std::vector<std::string> cameraWarnings(const LocalizeInput& input)
{
    std::vector<std::string> warnings;
    if (const double photons = medianPhotons(input); photons < -1) {
        warnings.push_back(concat("The median pixel is ", roundedNumber(-photons),
                                  " photons below the offset. camera.offset_adu is probably too high."));
    }
    if (matchesTransposedMaps(input)) {
        warnings.push_back(concat("The movie's noisy pixels match the camera's maps better when those are transposed. "
                                  "Set camera.transpose_maps to ",
                                  input.spec.camera.transposesMaps ? "false." : "true."));
    }
    return warnings;
}

} // namespace warpfit::localize
