#include "core/analyses/localize/postprocess/spot_places.h"

#include "core/math/lanes.h"

namespace warpfit::localize {

std::vector<SpotPlace> placesOf(const TableRows& spots, int axes)
{
    std::vector<SpotPlace> places(spots.size());
    const auto& frames = std::get<Integers>(spots.table().column("frame").values);
    for (int axis = 0; axis < axes; ++axis) {
        const auto& values = std::get<Numbers>(spots.table().column(placeColumns[axis]).values);
        const auto& errors = std::get<Numbers>(spots.table().column(errorColumns[axis]).values);
        for (std::size_t i = 0; i < places.size(); ++i) {
            places[i].frame = frames[spots[i]];
            places[i].place[axis] = values[spots[i]];
            places[i].variance[axis] =
                errors[spots[i]] > 0 ? square(errors[spots[i]]) : square(2.5) * places[i].variance[0];
        }
    }
    return places;
}

} // namespace warpfit::localize
