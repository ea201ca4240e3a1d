#pragma once

#include "core/analyses/xpcs/input/map_file.h"
#include "core/analyses/xpcs/kernel/interface.h"
#include "core/analyses/xpcs/settings/xpcs_spec.h"
#include "core/job/task.h"

namespace warpfit::xpcs {

/// A file of correlations, or those that were computed from frames.
struct MapSource {
    std::string name;
    std::function<MapFile()> open;
    std::string path; ///< for the result's record of its inputs; empty if it is not one
};

/// Throws InputError unless the job can be applied to the file. Returns how many bins it selects.
std::size_t checkSelection(const XpcsSpec& spec, const MapFile& file);

/// Tabulates the g2 of each source, and fits the job's model if it has one. Throws InputError, DeviceError or
/// Cancelled.
[[nodiscard]] AnalysisOutput analyseMaps(const XpcsSpec& spec, const std::vector<MapSource>& sources,
                                         const MapFactories& kernels, RunContext& context);

} // namespace warpfit::xpcs
