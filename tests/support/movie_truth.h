#pragma once

// Simulated movies of 100 nm pixels, and how a result compares with their truth.

#include "core/analyses/localize/simulation/diffraction_psf.h"
#include "core/analyses/localize/simulation/scenes.h"
#include "tests/support/workspace.h"

namespace warpfit::test {

/// Fits movie.npy, given only its pixel size.
constexpr const char* bareMovieJob = "analysis: localize\ninput: movie.npy\ncamera: {pixel_size_nm: 100}\n";

/// Spots match within 250 nm, the nearest first. Those within 4 pixels of an edge are left out.
struct Agreement {
    double jaccard = 0;  ///< in percent, as the next two are
    double surplus = 0;  ///< rows that match nothing, for each true spot
    double coverage = 0; ///< of x by 1.96 errors
    double rmseNm = 0;   ///< lateral
    Numbers trueZ;       ///< this and the next two are of each match
    Numbers z;
    Numbers zError;
};

[[nodiscard]] Agreement agreementOf(const TableRows& spots, const localize::SimulatedImages& movie);

/// One molecule in each frame, anywhere at least `margin` pixels from the edges.
[[nodiscard]] localize::MovieScene loneMolecule(int side, double margin, double photons, double zNm = 0);

/// Spreads a scene's molecules evenly in z, up to `depthNm` each way from the focus.
[[nodiscard]] localize::MovieScene withinDepth(double depthNm, localize::MovieScene scene);

[[nodiscard]] localize::Optics diffractingOptics(const localize::Aberrations& aberrations, double background);

/// Calibrates z on a simulated stack of beads, into the folder "cal".
void calibrateOnBeads(const Workspace& space, localize::Optics optics);

/// The analysis's own part of the summary.
[[nodiscard]] inline const Json& ownOf(const Result& result)
{
    return result.summary.at("result");
}

} // namespace warpfit::test
