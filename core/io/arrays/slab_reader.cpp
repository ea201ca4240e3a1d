#include "core/io/arrays/slab_reader.h"

#include "core/base/system.h"
#include "core/io/arrays/read_limits.h"
#include "core/io/arrays/recent_cache.h"

#include <cstring>
#include <set>
#include <utility>

namespace warpfit {
namespace {

struct SharedSlabs {
    RecentCache<std::shared_ptr<std::byte>> cache;
    std::mutex mutex; ///< for the sizes below, of which each reader has one
    std::multiset<std::size_t> cacheBytes;
    std::multiset<std::size_t> loadingBytes;
};

SharedSlabs& sharedSlabs()
{
    static SharedSlabs slabs;
    return slabs;
}

/// Twice what the neediest reader wants, for where one file ends and the next begins.
std::size_t slabCapacity()
{
    SharedSlabs& shared = sharedSlabs();
    const std::scoped_lock lock(shared.mutex);
    return shared.cacheBytes.empty() ? 0
                                     : std::min(2 * *shared.cacheBytes.rbegin(), ReadLimits::current().cacheBytes());
}

} // namespace

SlabReader::SlabReader(std::int64_t images, std::size_t imageBytes, std::int64_t depth, Load load)
    : m_images(images), m_imageBytes(imageBytes), m_depth(std::max<std::int64_t>(std::min(depth, images), 1)),
      m_load(std::move(load))
{
    if (m_depth > 1) {
        // Two slabs must fit, since some threads are still in one when others have reached the next.
        const std::size_t limit = ReadLimits::current().cacheBytes();
        m_slabImages = std::clamp<std::int64_t>(static_cast<std::int64_t>(limit / 2 / imageBytes), 1, m_depth);
        m_slabImages = (m_depth + slabsPerLayer() - 1) / slabsPerLayer();
        // Where slabs are thin, the threads are spread over more of them.
        const std::int64_t held = std::max<std::int64_t>(2 * m_slabImages, std::min<std::int64_t>(16 * m_depth, 256));
        m_cacheBytes = std::min(limit, std::min(held, images) * imageBytes);
    }
    const std::scoped_lock lock(sharedSlabs().mutex);
    sharedSlabs().cacheBytes.insert(m_cacheBytes);
    sharedSlabs().loadingBytes.insert(m_loadingBytes);
}

SlabReader::~SlabReader()
{
    SharedSlabs& shared = sharedSlabs();
    if (m_depth > 1)
        shared.cache.forget(this);
    const std::scoped_lock lock(shared.mutex);
    shared.cacheBytes.erase(shared.cacheBytes.find(m_cacheBytes));
    shared.loadingBytes.erase(shared.loadingBytes.find(m_loadingBytes));
}

void SlabReader::reserveForLoading(std::size_t bytes)
{
    SharedSlabs& shared = sharedSlabs();
    const std::scoped_lock lock(shared.mutex);
    shared.loadingBytes.insert(bytes);
    shared.loadingBytes.erase(shared.loadingBytes.find(std::exchange(m_loadingBytes, bytes)));
}

std::size_t SlabReader::reservedBytes()
{
    const std::size_t capacity = slabCapacity();
    SharedSlabs& shared = sharedSlabs();
    const std::scoped_lock lock(shared.mutex);
    return capacity + (shared.loadingBytes.empty() ? 0 : *shared.loadingBytes.rbegin());
}

void SlabReader::read(IndexRange images, std::span<std::byte> out) const
{
    const std::int64_t endOfLayers = images.end() == m_images ? m_images : images.end() / m_depth * m_depth;
    for (std::int64_t next = images.first; next < images.end();) {
        const std::span<std::byte> rest = out.subspan((next - images.first) * m_imageBytes);
        if (next % m_depth == 0 && next < endOfLayers) {
            m_load({next, endOfLayers - next}, rest.first((endOfLayers - next) * m_imageBytes));
            next = endOfLayers;
            continue;
        }
        const std::int64_t first = next - next % m_depth % m_slabImages;
        const std::int64_t end = std::min({first + m_slabImages, (next / m_depth + 1) * m_depth, m_images});
        const std::size_t bytes = (end - first) * m_imageBytes;
        const std::int64_t count = std::min(end, images.end()) - next;
        sharedSlabs().cache.use(
            {this, first}, bytes, slabCapacity(),
            [&] {
                std::shared_ptr<std::byte> slab = allocateUncleared(bytes);
                m_load({first, end - first}, {slab.get(), bytes});
                return slab;
            },
            [&](const std::shared_ptr<std::byte>& slab) {
                std::memcpy(rest.data(), slab.get() + (next - first) * m_imageBytes, count * m_imageBytes);
            });
        next += count;
    }
}

} // namespace warpfit
