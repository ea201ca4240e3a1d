#pragma once

#include "core/analyses/xpcs/kernel/model.h"
#include "core/engine/stage.h"
#include "core/io/data/input.h"

#include <filesystem>
#include <functional>
#include <optional>

namespace warpfit::xpcs {

/// Fills `out` with a rectangle of one map, row by row. It is for one thread, and throws InputError.
using MapReader = std::function<void(IndexRange rows, IndexRange columns, double* out)>;

enum class MapLayout : std::uint8_t { ApsU, ApsOld, Npz, Npy, Array, PyChx, Nexus };
/// The layout's name in a summary, such as "aps_u".
[[nodiscard]] std::string layoutName(MapLayout layout);

constexpr int maxMapFrames = 200'000;

/// Where the q of a file's bins comes from.
enum class Placing : std::uint8_t {
    Stored,
    Listed, ///< each map is a ring, whose q the job gives
    NotByQ, ///< the q-map is cut along other axes, so all maps take the job's q
};

/// A one-time correlation on lags that grow in steps.
struct MultiTau {
    Numbers lags;                ///< in frames, rising
    std::vector<Numbers> g2;     ///< by bin and lag
    std::vector<Numbers> errors; ///< the same
};

/// The two-time maps of a file or an array, or else its multi-tau result.
struct MapFile {
    std::filesystem::path path;
    MapLayout layout = MapLayout::Npy;
    int frames = 0;        ///< 0 where a multi-tau result does not say
    bool isDouble = false; ///< whether float would lose digits
    std::vector<Bin> bins; ///< with phi as it is stored. q is NaN where the file has none
    std::optional<double> dt;
    /// Several threads may call it at once.
    std::function<MapReader(int map)> open;
    /// What a reader holds of large compressed chunks, which it unpacks anew each time that it is opened.
    std::size_t readerBytes = 0;
    /// Where that is not 0, a substitute for `open` that unpacks each map once, into a nameless file.
    std::function<MapReader(int map)> openUnpacked;

    Placing placing = Placing::Stored;
    std::string axes;     ///< the q-map's, if they are not q and phi: "x and y"
    MultiTau multiTau;    ///< empty if there are maps
    int framesBefore = 0; ///< of the movie that it was correlated from, which a job's numbers count too

    [[nodiscard]] bool hasMaps() const { return open != nullptr; }
};

/// The shape of an array of one map, or of a map for each ring.
struct MapStack {
    int rings = 1;
    int frames = 0;
    std::optional<std::size_t> ringAxis; ///< 0 or 2; none if there are only two axes

    /// Throws InputError. `usualRingAxis` decides where all three axes have the same length.
    [[nodiscard]] static MapStack of(const std::filesystem::path& path, const std::string& name,
                                     std::span<const std::uint64_t> dimensions,
                                     std::optional<std::size_t> usualRingAxis = {});
    /// A file of these maps, which still needs its `open`.
    [[nodiscard]] MapFile file(const std::filesystem::path& path, MapLayout layout, bool isDouble) const;
};

/// Opens a file of maps, judging its format by its content. What must be unpacked goes into a nameless file in
/// `scratchFolder` when it is first read. Throws InputError.
[[nodiscard]] MapFile openMapFile(const Input& input, const std::filesystem::path& scratchFolder);

/// Whether it is meant to hold maps, even if it is damaged.
[[nodiscard]] bool mayHoldMaps(const std::filesystem::path& path);

// The readers for each format, which `openMapFile` chooses from.
[[nodiscard]] MapFile openNpyMaps(const std::filesystem::path& path);
[[nodiscard]] MapFile openNpzMaps(const std::filesystem::path& path, const std::filesystem::path& scratchFolder);
[[nodiscard]] bool isZipFile(const std::filesystem::path& path);

} // namespace warpfit::xpcs
