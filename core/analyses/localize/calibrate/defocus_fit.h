#pragma once

// The astigmatic model's curves, fitted to the widths of beads.

#include <array>
#include <cstdint>
#include <vector>

namespace warpfit::localize {

/// One bead in one slice. All lengths are in nm.
struct BeadWidths {
    std::int64_t frame = 0;
    double stageNm = 0;
    std::array<double, 2> width{}; ///< along x and y
    std::array<double, 2> error{};
};

struct Bead {
    std::vector<BeadWidths> slices;
    double focusNm = 0; ///< the stage position at which this bead has z = 0
};

/// The keys of psf.astigmatism, in the order of `Defocus`.
constexpr std::array<const char*, 8> defocusKeys{"sigma_x_nm", "sigma_y_nm", "ax",       "ay",
                                                 "bx",         "by",         "gamma_nm", "depth_nm"};
using Defocus = std::array<double, defocusKeys.size()>;

/// The curves' width at `zNm`, along x (axis 0) or y (axis 1).
[[nodiscard]] double defocusedWidth(const Defocus& curves, std::size_t axis, double zNm);

/// Fits the curves, and each bead's own focus, to the slices within `rangeNm` of that focus. The foci must be roughly
/// right to begin with. Outlying widths are down-weighted.
[[nodiscard]] Defocus fitDefocus(std::vector<Bead>& beads, double rangeNm);

} // namespace warpfit::localize
