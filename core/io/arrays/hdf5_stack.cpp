#include "core/io/arrays/hdf5_stack.h"

#include "core/io/arrays/read_limits.h"
#include "core/io/arrays/recent_cache.h"
#include "core/io/arrays/stack_axes.h"
#include "core/io/arrays/unpacked_layer.h"

namespace warpfit::h5 {
namespace {

/// HDF5 reads a plain chunk that does not fit its cache row by row, which is slow only if the chunk is small.
constexpr std::size_t largestCachedChunk = std::size_t{1} << 20U;

RecentCache<Handle>& openStacks()
{
    static RecentCache<Handle> datasets;
    return datasets;
}

RecentCache<std::unique_ptr<UnpackedLayer>>& unpackedLayers()
{
    static RecentCache<std::unique_ptr<UnpackedLayer>> layers;
    return layers;
}

} // namespace

StackReader::StackReader(std::filesystem::path path, std::string name, hid_t dataset)
    : m_path(std::move(path)), m_name(std::move(name)), m_shape(stackShape(shapeOf(dataset))),
      m_storage(storageOfStack(dataset)),
      m_images(m_shape.size() == 3 ? static_cast<std::int64_t>(m_shape.front()) : 1),
      m_imageBytes(m_shape.at(m_shape.size() - 2) * m_shape.back() * H5Tget_size(Handle(H5Dget_type(dataset)))),
      m_scratchFolder(hasHugeChunks() ? ReadLimits::current().scratchFolder : std::filesystem::path()),
      m_slabs(m_images, m_imageBytes, m_scratchFolder.empty() ? layerDepth() : 1,
              [this](IndexRange images, std::span<std::byte> out) {
                  m_scratchFolder.empty() ? readFromFile(images, out.data()) : readFromLayers(images, out.data());
              })
{
    // Unpacking a chunk twice costs about as much as writing it to disk and reading it back.
    if (m_slabs.slabsPerLayer() > 2)
        m_scratchFolder = ReadLimits::current().scratchFolder;
    if (m_scratchFolder.empty() || !UnpackedLayer::canStream(dataset, m_storage)) {
        requireRoomForChunk(m_path, m_name, m_storage);
        m_slabs.reserveForLoading(m_storage.unpackingBytes());
    }
}

StackReader::~StackReader()
{
    openStacks().forget(this);
    unpackedLayers().forget(this);
}

std::int64_t StackReader::layerDepth() const
{
    const bool isReadWhole = m_storage.isFiltered() || m_storage.chunkBytes <= largestCachedChunk;
    return m_storage.chunk.size() == 3 && isReadWhole ? static_cast<std::int64_t>(m_storage.chunk.front()) : 1;
}

bool StackReader::hasHugeChunks() const
{
    return layerDepth() > 1 && m_storage.chunkBytes > ReadLimits::current().cacheBytes() / 4;
}

void StackReader::readFromFile(IndexRange images, std::byte* out) const
{
    // A virtual dataset keeps open every source that it has read, so it is opened anew for each stretch of them.
    constexpr std::size_t maxOpenFiles = 64;
    constexpr std::size_t sourcesPerStretch = 30;
    const bool hasManySources = m_storage.mappings > sourcesPerStretch;
    const std::int64_t stretch =
        hasManySources ? static_cast<std::int64_t>(m_images * sourcesPerStretch / m_storage.mappings) + 1 : m_images;
    // The last stretch must be closed first, since HDF5 would share its sources with the next.
    const std::size_t weight = hasManySources ? maxOpenFiles : std::max<std::size_t>(m_storage.mappings, 16);
    for (std::int64_t next = images.first; next < images.end();) {
        const std::int64_t end = std::min((next / stretch + 1) * stretch, images.end());
        Box box{std::vector<hsize_t>(m_shape.size()), m_shape};
        if (m_shape.size() == 3) {
            box.start.front() = next;
            box.count.front() = end - next;
        }
        openStacks().use(
            {this, next / stretch}, weight, maxOpenFiles,
            [this] { return openDataset(openFile(m_path), m_name, m_storage.isFiltered() ? 0 : largestCachedChunk); },
            [&](const Handle& dataset) {
                const Handle type(H5Dget_type(dataset));
                if (shapeOf(dataset) != m_storage.onAllAxes(m_shape, 1) ||
                    m_shape[m_shape.size() - 2] * m_shape.back() * H5Tget_size(type) != m_imageBytes)
                    throw Error("it has changed since it was opened");
                readBox(dataset, m_storage, box, type, out + (next - images.first) * m_imageBytes);
            });
        next = end;
    }
}

void StackReader::readFromLayers(IndexRange images, std::byte* out) const
{
    const std::int64_t depth = layerDepth();
    const std::size_t weight = std::max<std::size_t>(depth, 32); // in images, and each layer is an open file
    for (std::int64_t next = images.first; next < images.end();) {
        const std::int64_t end = std::min((next / depth + 1) * depth, images.end());
        unpackedLayers().use(
            {this, next / depth}, weight, std::max<std::size_t>(2 * weight, 512),
            [&] {
                return std::make_unique<UnpackedLayer>(openFile(m_path), m_name, m_storage, next / depth,
                                                       m_scratchFolder);
            },
            [&](const std::unique_ptr<UnpackedLayer>& layer) {
                if (layer->imageBytes() != m_imageBytes)
                    throw Error("it has changed since it was opened");
                layer->read({next % depth, end - next}, out + (next - images.first) * m_imageBytes);
            });
        next = end;
    }
}

} // namespace warpfit::h5
