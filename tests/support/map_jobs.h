#pragma once

#include "core/analyses/xpcs/simulation/simulator.h"
#include "tests/support/workspace.h"

namespace warpfit::test {

/// A cell of the `nth` row of an XPCS result that has this name.
[[nodiscard]] double named(const Result& result, const std::string& name, const char* column = "value", int nth = 0);
[[nodiscard]] std::string flagsOf(const Result& result, const std::string& name, int nth = 0);

/// The job that the reference data's answers are for, with `file` of those as its input.
[[nodiscard]] std::string referenceFlowJob(const std::string& file = "flow_aps_u.hdf");

/// Writes them as maps.hdf, and returns a job that fits their model.
std::string jobOnMaps(const Workspace& space, const xpcs::SimulatedMaps& maps, int filter = 0);

/// Row by row, with zeros from the diagonal down.
[[nodiscard]] Numbers wholeMap(const xpcs::SimulatedMaps& maps, int map);
/// Writes one as the float64 map.npy, and returns a job that fits the static model to it.
std::string jobOnMap(const Workspace& space, const Numbers& values, const xpcs::Experiment& experiment);

/// A dataset as any HDF5 reader sees it; nothing if there is none.
[[nodiscard]] Numbers storedNumbers(const std::filesystem::path& file, const std::string& name);

/// One static map at q = 0.0054.
[[nodiscard]] xpcs::SimulatedMaps staticMap(int frames, double noise);

} // namespace warpfit::test
