#pragma once

#include "core/analyses/xpcs/kernel/model.h"

#include <functional>

namespace warpfit::xpcs {

/// The rows of a map that are kept whole, to show against the lag.
constexpr int cutCount = 3;
[[nodiscard]] int cutRow(int cut, int frames);

/// A map for showing: averaged down to squares of frames and mirrored, with a few rows in full. NaN is no value.
struct MapPicture {
    int frames = 0;
    int framesPerCell = 1;
    Numbers cells; ///< row by row
    Numbers cuts;  ///< by cut and lag

    [[nodiscard]] int side() const { return (frames + framesPerCell - 1) / framesPerCell; }
};

class MapPainter {
public:
    MapPainter(int frames, int maxSide);

    /// Takes `values[j]` for the frames j after `row`.
    void addRow(int row, const double* values);
    /// Completes the picture. A diagonal cell that has no points gets the mean of its neighbours.
    [[nodiscard]] MapPicture finish() &&;

private:
    MapPicture m_picture;
    std::vector<int> m_counts;
};

/// Sets `values[j]` for the frames j after `row`.
using RowFiller = std::function<void(int row, double* values)>;

[[nodiscard]] RowFiller rowsOf(MapModel model);
/// The picture of a model, on the same frames and cells as `other`.
[[nodiscard]] MapPicture pictureLike(const MapPicture& other, const RowFiller& model);

} // namespace warpfit::xpcs
