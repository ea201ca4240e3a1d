#pragma once

#include "core/analyses/xpcs/correlate/histories.h"
#include "core/base/system.h"

namespace warpfit::xpcs {

/// The upper triangles of two-time maps, patch by patch in a nameless file.
class PatchFile {
public:
    PatchFile(int frames, const std::filesystem::path& scratchFolder);

    [[nodiscard]] static std::vector<Patch> patchesOf(int frames);
    [[nodiscard]] static double bytesPerMap(int frames);

    [[nodiscard]] const std::vector<Patch>& patches() const { return m_patches; }
    void write(std::int64_t map, std::size_t patch, std::span<const float> values);
    /// As a MapReader, with zeros below the diagonal. Threads may call it at once.
    void read(int map, IndexRange rows, IndexRange columns, double* out) const;

private:
    std::vector<Patch> m_patches;
    std::vector<std::uint64_t> m_offsets; ///< of each patch in a map, and of the map's end
    ScratchFile m_file;
};

/// The plan for the maps of so many bins.
[[nodiscard]] StagePlan twoTimePlan(const Movie& movie, std::int64_t maps, std::int64_t pixelsPerMap);

/// Computes the maps of some sections, which are bins and whose frames `histories` all holds.
void multiplyFrames(const Movie& movie, const PixelLayout& layout, const Histories& histories, IndexRange sections,
                    PatchFile& maps, const MapFactories& kernels, RunContext& context);

} // namespace warpfit::xpcs
