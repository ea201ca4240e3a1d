#include "core/analyses/localize/input/static_background.h"

#include <algorithm>

namespace warpfit::localize {

std::vector<float> StaticBackground::at(double frame) const
{
    if (frames.size() == 1)
        return images.front();
    const std::size_t next = std::upper_bound(frames.begin() + 1, frames.end() - 1, frame) - frames.begin();
    const auto share =
        static_cast<float>(std::clamp((frame - frames[next - 1]) / (frames[next] - frames[next - 1]), 0.0, 1.0));
    std::vector<float> image(images[next].size());
    std::ranges::transform(images[next - 1], images[next], image.begin(),
                           [share](float before, float after) { return before + share * (after - before); });
    return image;
}

} // namespace warpfit::localize
