#pragma once

#include "core/analyses/localize/calibrate/defocus_fit.h"
#include "core/analyses/localize/settings/task_specs.h"
#include "core/analyses/localize/survey/pixels.h"

namespace warpfit::localize {

/// A bead must be seen in this many slices.
constexpr std::size_t minSlices = 10;

struct BeadSlice {
    std::int64_t frame = 0;
    double stageNm = 0;
    Pixels photons; ///< a square with the bead in its middle pixel
};

/// One bead's images, cut out of its stack.
struct BeadImages {
    std::vector<BeadSlice> slices;
    std::array<double, 2> offsetPx{}; ///< of the bead from the centre of the middle pixel, along x and y
    double focusNm = 0;               ///< the stage position at which it has z = 0
    double background = 0;
    double photons = 0; ///< in focus
};

struct FoundBeads {
    std::vector<BeadImages> usable;
    std::size_t seen = 0;
};

/// Finds the beads of a stack among its `fits`, and cuts out `side` × `side` pixels of each slice around the usable
/// ones.
[[nodiscard]] FoundBeads beadsOf(const LocalizeInput& stack, const Table& fits, const ZCalibrationSpec& spec, int side,
                                 const std::stop_token& stop);

} // namespace warpfit::localize
