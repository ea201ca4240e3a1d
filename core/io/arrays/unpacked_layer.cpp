#include "core/io/arrays/unpacked_layer.h"

#include "core/io/arrays/stack_axes.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <zlib.h>

namespace warpfit::h5 {
namespace {

constexpr std::size_t pieceBytes = std::size_t{1} << 20U;

} // namespace

bool UnpackedLayer::canStream(hid_t dataset, const Storage& storage)
{
    // A chunk may reach beyond the one index of a spare axis, and then holds more than its tile.
    const hsize_t valueBytes = H5Tget_size(Handle(H5Dget_type(dataset)));
    if (std::accumulate(storage.chunk.begin(), storage.chunk.end(), valueBytes, std::multiplies()) !=
        storage.chunkBytes)
        return false;
    std::span filters(storage.filters);
    if (!filters.empty() && filters.front() == H5Z_FILTER_SHUFFLE)
        filters = filters.subspan(1);
    if (!filters.empty() && filters.back() == H5Z_FILTER_FLETCHER32) // zlib has a checksum of its own
        filters = filters.first(filters.size() - 1);
    // Versions of HDF5 differ in whether a chunk's address counts the user block.
    hsize_t userBytes = 0;
    checked(H5Pget_userblock(Handle(H5Fget_create_plist(Handle(H5Iget_file_id(dataset)))), &userBytes));
    return filters.size() == 1 && filters.front() == H5Z_FILTER_DEFLATE && storage.mappings == 0 && userBytes == 0;
}

UnpackedLayer::UnpackedLayer(hid_t file, const std::string& name, const Storage& storage, std::int64_t layer,
                             const std::filesystem::path& scratchFolder)
    : m_file(scratchFolder)
{
    std::optional<Handle> dataset = openDataset(file, name, storage.chunkBytes);
    m_shape = stackShape(shapeOf(*dataset));
    m_valueBytes = H5Tget_size(Handle(H5Dget_type(*dataset)));
    const bool isLarge = storage.chunkBytes > 4 * pieceBytes;
    const bool streams = isLarge && canStream(*dataset, storage);
    const std::vector<hsize_t>& chunk = storage.chunk;
    for (hsize_t row = 0; row < m_shape.at(1); row += chunk[1]) {
        for (hsize_t column = 0; column < m_shape.at(2); column += chunk[2]) {
            Box box{{layer * chunk[0], row, column}, chunk};
            for (std::size_t i = 0; i < chunk.size(); ++i)
                box.count[i] = std::min(chunk[i], m_shape[i] - box.start[i]);
            Tile tile{box, box.count, m_tiles.size() * storage.chunkBytes};
            if (!streams || !inflate(*dataset, storage, tile))
                copy(*dataset, storage, tile);
            m_tiles.push_back(std::move(tile));
            if (isLarge) { // HDF5 would keep this chunk until it had unpacked the next
                dataset.reset();
                dataset.emplace(openDataset(file, name, storage.chunkBytes));
            }
        }
    }
}

void UnpackedLayer::copy(hid_t dataset, const Storage& storage, const Tile& tile)
{
    const Handle type(H5Dget_type(dataset));
    const std::size_t bytesEach = tile.shape[1] * tile.shape[2] * m_valueBytes;
    std::vector<std::byte> values;
    Box piece = tile.box;
    for (hsize_t done = 0; done < tile.shape[0]; done += piece.count[0]) {
        piece.start[0] = tile.box.start[0] + done;
        piece.count[0] = std::clamp<hsize_t>(pieceBytes / bytesEach, 1, tile.shape[0] - done);
        values.resize(piece.count[0] * bytesEach);
        readBox(dataset, storage, piece, type, values.data());
        m_file.write(tile.offset + done * bytesEach, values);
    }
}

bool UnpackedLayer::inflate(hid_t dataset, const Storage& storage, Tile& tile)
{
    unsigned skippedFilters = 0;
    haddr_t address = HADDR_UNDEF;
    hsize_t left = 0;
    checked(H5Dget_chunk_info_by_coord(dataset, storage.onAllAxes(tile.box.start, 0).data(), &skippedFilters, &address,
                                       &left));
    if (skippedFilters != 0 || left == 0)
        return false;
    const InputFile source(fileNameOf(dataset));
    z_stream stream{};
    if (inflateInit(&stream) != Z_OK)
        throw std::bad_alloc();
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
    std::vector<std::byte> packed(pieceBytes);
    std::vector<std::byte> values(pieceBytes);
    std::size_t written = 0;
    for (int status = Z_OK; status != Z_STREAM_END;) {
        if (stream.avail_in == 0) {
            stream.next_in = reinterpret_cast<Bytef*>(packed.data());
            stream.avail_in = static_cast<uInt>(std::min<hsize_t>(left, pieceBytes));
            source.read(address, std::span(packed).first(stream.avail_in));
            address += stream.avail_in;
            left -= stream.avail_in;
        }
        stream.next_out = reinterpret_cast<Bytef*>(values.data());
        stream.avail_out = pieceBytes;
        status = ::inflate(&stream, Z_NO_FLUSH);
        const std::span made = std::span(values).first(pieceBytes - stream.avail_out);
        const std::size_t total = written + made.size();
        if (status == Z_OK ? total > storage.chunkBytes : status != Z_STREAM_END || total != storage.chunkBytes)
            throw Error("a compressed chunk is damaged");
        m_file.write(tile.offset + std::exchange(written, total), made);
    }
    tile.shape = storage.chunk;
    tile.isShuffled = storage.filters.front() == H5Z_FILTER_SHUFFLE;
    return true;
}

void UnpackedLayer::readTile(const Tile& tile, IndexRange images, std::vector<std::byte>& values) const
{
    const std::size_t pixels = tile.shape[1] * tile.shape[2];
    values.resize(images.count * pixels * m_valueBytes);
    if (!tile.isShuffled) {
        m_file.read(tile.offset + images.first * pixels * m_valueBytes, values);
        return;
    }
    std::vector<std::byte> plane(images.count * pixels);
    for (std::size_t byte = 0; byte < m_valueBytes; ++byte) {
        m_file.read(tile.offset + (byte * tile.shape[0] + images.first) * pixels, plane);
        for (std::size_t i = 0; i < plane.size(); ++i)
            values[i * m_valueBytes + byte] = plane[i];
    }
}

void UnpackedLayer::read(IndexRange images, std::byte* out) const
{
    std::vector<std::byte> values;
    for (const Tile& tile : m_tiles) {
        const std::size_t rowBytes = tile.shape[2] * m_valueBytes;
        const auto atOnce = static_cast<std::int64_t>(pieceBytes / (tile.shape[1] * rowBytes) + 1);
        for (std::int64_t image = 0; image < images.count; ++image) {
            if (image % atOnce == 0)
                readTile(tile, {images.first + image, std::min(atOnce, images.count - image)}, values);
            for (hsize_t row = 0; row < tile.box.count[1]; ++row) {
                const std::size_t pixel =
                    (image * m_shape[1] + tile.box.start[1] + row) * m_shape[2] + tile.box.start[2];
                std::memcpy(out + pixel * m_valueBytes, &values[(image % atOnce * tile.shape[1] + row) * rowBytes],
                            tile.box.count[2] * m_valueBytes);
            }
        }
    }
}

} // namespace warpfit::h5
