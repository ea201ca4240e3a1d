#include "core/analyses/xpcs/correlate/histories.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace warpfit::xpcs {

PixelLayout::PixelLayout(const QMap& qmap, bool isByBin)
{
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<int>> pixelsOf; // by dynamic and static bin
    for (int pixel = 0; pixel < std::ssize(qmap.dynamicBins); ++pixel) {
        if (qmap.dynamicBins[pixel] != 0)
            pixelsOf[{qmap.dynamicBins[pixel], qmap.staticBins[pixel]}].push_back(pixel);
    }
    const auto endSection = [this] {
        const auto first = static_cast<int>(tilesOf({0, std::ssize(sections)}).count);
        const auto end = static_cast<int>(divideUp<std::size_t>(pixels.size(), tilePixels));
        if (end == first)
            return;
        sections.push_back({first, end - first});
        pixels.resize(std::size_t{tilePixels} * end, -1);
        staticOf.resize(pixels.size(), int{staticOf.back()});
    };
    std::vector<int> staticOfPixel(isByBin ? 0 : qmap.dynamicBins.size(), -1);
    std::uint32_t lastBin = 0;
    for (int map = -1; const auto& [bins, own] : pixelsOf) {
        if (bins.first != std::exchange(lastBin, bins.first)) {
            endSection();
            ++map;
        }
        const auto number = static_cast<int>(statics.size());
        statics.push_back({map, static_cast<int>(own.size())});
        if (isByBin) {
            pixels.insert(pixels.end(), own.begin(), own.end());
            staticOf.resize(pixels.size(), number);
        } else {
            std::ranges::for_each(own, [&](int pixel) { staticOfPixel[pixel] = number; });
        }
    }
    for (int pixel = 0; pixel < std::ssize(staticOfPixel); ++pixel) {
        if (staticOfPixel[pixel] < 0)
            continue;
        pixels.push_back(pixel);
        staticOf.push_back(staticOfPixel[pixel]);
        if (pixels.size() % (std::size_t{stretchTiles} * tilePixels) == 0)
            endSection();
    }
    endSection();
}

IndexRange PixelLayout::tilesOf(IndexRange some) const
{
    if (some.count == 0)
        return {};
    const int first = sections[some.first].firstTile;
    const Section& last = sections[some.end() - 1];
    return {first, last.firstTile + last.tiles - first};
}

Histories::Histories(const Movie& movie, const PixelLayout& layout, IndexRange tiles, int heldFrames)
    : m_movie(movie), m_layout(layout), m_tiles(tiles), m_samples{nullptr, movie.images.shape().type == SampleType::F32,
                                                                  static_cast<int>(tiles.count), heldFrames},
      m_memory(allocateUncleared(tiles.count * heldFrames * m_samples.frameBytes())), m_isConsecutive(tiles.count)
{
    m_samples.first = m_memory.get();
    for (std::int64_t tile = 0; tile < tiles.count; ++tile) {
        const std::span own = std::span(layout.pixels).subspan((tiles.first + tile) * tilePixels, tilePixels);
        m_isConsecutive[tile] = std::ranges::adjacent_find(own, [](int a, int b) { return b != a + 1; }) == own.end();
    }
}

template <class Sample>
void Histories::take(const Sample* frames, std::int64_t count, std::int64_t first)
{
    const std::size_t framePixels = m_movie.qmap.dynamicBins.size();
    for (std::int64_t tile = 0; tile < m_tiles.count; ++tile) {
        const int* pixels = &m_layout.pixels[(m_tiles.first + tile) * tilePixels];
        const auto filled =
            std::partition_point(pixels, pixels + tilePixels, [](int pixel) { return pixel >= 0; }) - pixels;
        Sample* out = reinterpret_cast<Sample*>(m_memory.get()) + (tile * m_samples.heldFrames + first) * tilePixels;
        for (std::int64_t frame = 0; frame < count; ++frame, out += tilePixels) {
            const Sample* in = frames + frame * framePixels;
            if (m_isConsecutive[tile]) {
                std::copy_n(in + pixels[0], tilePixels, out);
                continue;
            }
            WARPFIT_UNROLL
            for (std::ptrdiff_t i = 0; i < filled; ++i)
                out[i] = in[pixels[i]];
            std::fill(out + filled, out + tilePixels, 0);
        }
    }
}

FrameNotes Histories::read(IndexRange frames, const RunContext& context, bool wantsChecksums)
{
    const std::size_t imageBytes = m_movie.images.shape().imageBytes();
    const auto atOnce =
        static_cast<std::int64_t>(std::clamp<std::size_t>((1U << 19U) / imageBytes, 1, 256)); // to stay in the cache
    const std::int64_t perTask = 16 * atOnce;
    std::vector<FrameNotes> parts(divideUp(frames.count, perTask));
    // Each thread holds frames as they are stored and as they are delivered.
    const auto affordable =
        static_cast<std::int64_t>(context.performance().hostBudgetBytes / (16 * atOnce * imageBytes));
    const auto threads = static_cast<int>(std::clamp<std::int64_t>(affordable, 1, context.performance().threads));
    parallelFor(std::ssize(parts), threads, [&](std::int64_t task) {
        std::vector<std::byte> buffer(atOnce * imageBytes);
        for (std::int64_t first = task * perTask; first < std::min((task + 1) * perTask, frames.count);
             first += atOnce) {
            throwIfStopped(context.stopToken());
            const IndexRange some{m_movie.frames.first + frames.first + first, std::min(atOnce, frames.count - first)};
            m_movie.images.read(some, std::span(buffer).first(some.count * imageBytes),
                                wantsChecksums ? &parts[task].checksums : nullptr);
            m_samples.withType([&](auto type) {
                const auto* samples = reinterpret_cast<decltype(type)>(buffer.data());
                for (std::int64_t i = 0; i < some.count; ++i)
                    m_movie.examine(samples + i * m_movie.qmap.dynamicBins.size(), some.first + i, parts[task]);
                take(samples, some.count, first);
            });
        }
    });
    FrameNotes notes;
    for (const FrameNotes& part : parts)
        notes.add(part);
    return notes;
}

TileSamples Histories::samplesOf(IndexRange tiles) const
{
    return {m_samples.at(static_cast<int>(tiles.first - m_tiles.first), 0), m_samples.isFloat,
            static_cast<int>(tiles.count), m_samples.heldFrames};
}

} // namespace warpfit::xpcs
