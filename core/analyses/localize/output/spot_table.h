#pragma once

#include "core/analyses/localize/settings/spot_spec.h"
#include "core/engine/typed_stage.h"
#include "core/io/data/table.h"
#include "core/io/images/image_series.h"

#include <array>

namespace warpfit::localize {

/// In the order of SpotStatus.
constexpr std::array<const char*, 6> statusNames{"ok",       "max_iterations", "at_bound",
                                                 "singular", "saturated",      "bad_data"};

/// The memory that one fit takes, in the table and in the block that the table is made from.
constexpr std::size_t tableBytesPerRow = 22 * sizeof(double) + sizeof(SpotRow);

/// A block of fits: the checksums of what it read, a movie's one noise ratio, the rows' placements (none if all are
/// zero), and the rows.
using SpotBlock = TypedBlock<ChecksumPart, float, Placement, SpotRow>;

/// What a SpotStage found.
struct SpotFindings {
    Table table;                          ///< every fit, in nm
    std::vector<std::uint64_t> checksums; ///< of each file that was read, by its number
    std::vector<float> noiseRatios;       ///< of each block of a movie
};

/// Turns a SpotStage's blocks into the table, and frees them as it goes.
[[nodiscard]] SpotFindings tabulate(std::vector<SpotBlock> blocks, const Psf& psf, double pixelNm,
                                    const DepthCurve& depthCurve = {});

/// The numbers in a column of the table. Throws std::out_of_range if there is none.
[[nodiscard]] Numbers& numbersIn(Table& table, std::string_view column);
[[nodiscard]] bool hasColumn(const Table& table, std::string_view name);

/// A spot table with no rows.
[[nodiscard]] inline Table emptySpotTable()
{
    return tabulate({}, {}, 1).table;
}

/// The rows of a spot table whose status is `ok`.
[[nodiscard]] Integers okRows(const Table& table);

} // namespace warpfit::localize
