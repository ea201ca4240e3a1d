#include "core/analyses/localize/survey/pixels.h"

#include "core/analyses/localize/tasks/spot_stage.h"
#include "core/math/statistics.h"

#include <numeric>

namespace warpfit::localize {

SampledImage::SampledImage(const LocalizeInput& input, std::int64_t index)
    : m_shape(input.series.shape()), m_samples(m_shape.imageBytes())
{
    input.series.read({index, 1}, m_samples);
    if (!input.isMovie && input.setup.camera.hasMaps())
        m_onMaps = input.series.placements({index, 1}).front();
    input.setup.camera.requireCovers(m_onMaps.x, m_onMaps.y, m_shape.width, m_shape.height);
}

ImageBatch SampledImage::batch() const
{
    return batchOf(m_shape, 1, m_samples.data());
}

Pixels SampledImage::photons(const Camera& camera) const
{
    return photonsOf(batch(), 0, camera, m_onMaps);
}

std::int64_t spreadOut(std::int64_t turn, std::int64_t count)
{
    auto stride = static_cast<std::int64_t>(0.618 * static_cast<double>(count)); // the golden ratio spreads best
    while (std::gcd(stride, count) != 1)
        ++stride;
    return (count / 2 + turn * stride) % count;
}

Pixels blurred(const Pixels& image, float sigma)
{
    const int radius = static_cast<int>(std::ceil(3 * sigma - 0.5F));
    Eigen::ArrayXf taps =
        Eigen::ArrayXf::LinSpaced(2 * radius + 1, static_cast<float>(-radius), static_cast<float>(radius));
    taps = (-taps.square() / (2 * sigma * sigma)).exp();
    taps /= taps.sum();
    const Eigen::Index width = image.cols();
    Pixels result(image.rows(), width);
    Eigen::Array<float, 1, Eigen::Dynamic> line(width + 2 * Eigen::Index{radius});
    for (Eigen::Index y = 0; y < image.rows(); ++y) {
        auto middle = line.segment(radius, width);
        middle = taps[radius] * image.row(y);
        for (int k = 1; k <= radius; ++k) {
            middle += taps[radius + k] *
                      (image.row(std::max<Eigen::Index>(y - k, 0)) + image.row(std::min(y + k, image.rows() - 1)));
        }
        line.head(radius) = middle[0];
        line.tail(radius) = middle[width - 1];
        result.row(y) = taps[radius] * middle;
        for (int k = 1; k <= radius; ++k)
            result.row(y) += taps[radius + k] * (line.segment(radius - k, width) + line.segment(radius + k, width));
    }
    return result;
}

float pixelQuantile(const Pixels& image, double share)
{
    std::vector<float> some;
    for (Eigen::Index i = 0; i < image.size(); i += image.size() / 10'000 | 1)
        some.push_back(image.data()[i]);
    return static_cast<float>(quantile(std::move(some), share));
}

} // namespace warpfit::localize
