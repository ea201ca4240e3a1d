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

enum class MapLayout : std::uint8_t { ApsU, ApsOld, Npz, Npy, Array };
/// The layout's name in a summary, such as "aps_u".
[[nodiscard]] std::string layoutName(MapLayout layout);

/// The two-time maps of a file, or the one of an array.
struct MapFile {
    std::filesystem::path path;
    MapLayout layout = MapLayout::Npy;
    int frames = 0;
    bool isDouble = false; ///< whether float would lose digits
    std::vector<Bin> bins; ///< with phi as it is stored. q is NaN where the file has none
    std::optional<double> dt;
    /// Several threads may call it at once.
    std::function<MapReader(int map)> open;
    /// What a reader holds of large compressed chunks, which it unpacks anew each time that it is opened.
    std::size_t readerBytes = 0;
    /// Where that is not 0, a substitute for `open` that unpacks each map once, into a nameless file.
    std::function<MapReader(int map)> openUnpacked;

    /// Whether it is one map, with no q and no phi.
    [[nodiscard]] bool isBare() const { return layout == MapLayout::Npy || layout == MapLayout::Array; }
};

/// Opens a file of maps, judging its format by its content. What must be unpacked goes into a nameless file in
/// `scratchFolder` when it is first read. Throws InputError.
[[nodiscard]] MapFile openMapFile(const Input& input, const std::filesystem::path& scratchFolder);

/// Whether it is meant to hold maps, even if it is damaged.
[[nodiscard]] bool mayHoldMaps(const std::filesystem::path& path);

// The readers for each format, which `openMapFile` chooses from.
[[nodiscard]] MapFile openApsFile(const std::filesystem::path& path, const std::filesystem::path& scratchFolder);
[[nodiscard]] MapFile openNpyMap(const std::filesystem::path& path);
[[nodiscard]] MapFile openNpzMaps(const std::filesystem::path& path, const std::filesystem::path& scratchFolder);
[[nodiscard]] bool isZipFile(const std::filesystem::path& path);
/// The side of a map with these dimensions. Throws InputError unless it is square.
[[nodiscard]] int sideOf(const std::filesystem::path& path, const std::string& name,
                         std::span<const std::uint64_t> dimensions);

} // namespace warpfit::xpcs
