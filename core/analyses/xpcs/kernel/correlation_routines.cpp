// Compiled once for each instruction set.

#include "core/analyses/xpcs/kernel/simd_routines.h"

#include "core/math/simd_lanes.h"

namespace warpfit::xpcs::WARPFIT_SIMD_SET {
namespace {

using warpfit::WARPFIT_SIMD_SET::Floats;
constexpr int floatLanes = Lanes<Floats>::width;

template <class Sample>
WARPFIT_NOINLINE void advanceAs(const Sample* samples, int frames, std::int64_t before, int levels, float* state)
{
    constexpr std::ptrdiff_t spellSamples = std::ptrdiff_t{spellFrames} * tilePixels;
    constexpr int lineSamples = 64 / sizeof(Sample);
    for (int first = 0; first < frames; first += spellFrames, samples += spellSamples) {
        for (int pixel = 0; pixel < tilePixels; pixel += floatLanes) {
            // A lane's samples lie far apart, so the next spell is fetched in order, a part at a time.
            for (int next = 0; first + spellFrames < frames && next < floatLanes * spellFrames; next += lineSamples)
                __builtin_prefetch(samples + spellSamples + std::ptrdiff_t{pixel} * spellFrames + next, 0, 2);
            advanceSpell<Floats>(samples + pixel, minOf(spellFrames, frames - first), before + first, levels,
                                 state + pixel);
        }
    }
}

void advanceTile(const void* samples, bool isFloat, int frames, std::int64_t before, int levels, float* state)
{
    if (isFloat)
        advanceAs(static_cast<const float*>(samples), frames, before, levels, state);
    else
        advanceAs(static_cast<const std::uint16_t*>(samples), frames, before, levels, state);
}

template <class Sample>
WARPFIT_NOINLINE void listAs(const Sample* samples, int frames, const int* staticOf, const float* scales, int statics,
                             PhotonLists lists)
{
    lists.firsts[0] = 0;
    for (int frame = 0; frame < frames; ++frame, samples += tilePixels, scales += statics)
        lists.firsts[frame + 1] =
            lists.firsts[frame] + listPhotons(samples, staticOf, scales, lists.photons + lists.firsts[frame]);
}

void listTile(const void* samples, bool isFloat, int frames, const int* staticOf, const float* scales, int statics,
              PhotonLists lists)
{
    if (isFloat)
        listAs(static_cast<const float*>(samples), frames, staticOf, scales, statics, lists);
    else
        listAs(static_cast<const std::uint16_t*>(samples), frames, staticOf, scales, statics, lists);
}

WARPFIT_NOINLINE void multiplyTile(const Patch& patch, PhotonLists rows, PhotonLists columns, float* panel,
                                   float* values)
{
    constexpr int ways = 8; // enough independent sums to hide the latency of a multiply-add
    constexpr int width = ways * floatLanes;
    for (int left = 0; left < patch.columns; left += width) {
        std::memset(panel, 0, sizeof(float) * width * tilePixels);
        for (int column = left; column < minOf(left + width, patch.columns); ++column) {
            for (int i = columns.firsts[column]; i < columns.firsts[column + 1]; ++i)
                panel[columns.photons[i].pixel * width + column - left] = columns.photons[i].value;
        }
        const int strip = left / Patch::stripWidth;
        float* sums = values + patch.offsetOf(strip) + left % Patch::stripWidth;
        for (int row = 0, end = patch.rowsOf(strip); row < end; ++row, sums += Patch::stripWidth) {
            if (const int count = rows.firsts[row + 1] - rows.firsts[row]; count > 0)
                addPhotons<Floats, ways>(rows.photons + rows.firsts[row], count, panel, width, floatLanes, sums);
        }
    }
}

} // namespace

const CorrelationRoutines correlationRoutines{advanceTile, listTile, multiplyTile};

} // namespace warpfit::xpcs::WARPFIT_SIMD_SET
