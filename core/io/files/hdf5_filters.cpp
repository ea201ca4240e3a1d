// The layouts are those that the plugins write: H5Zlz4.c, bshuf_h5filter.c, blosc_filter.c and zstd_h5plugin.c.
//
// LZ4 and compressed bitshuffle chunks start with their unpacked size (8 bytes) and that of a block (4 bytes). Each
// block then has its packed size (4 bytes) and its data. All sizes are big-endian. A zstd or blosc chunk is one frame
// of that library.

#include "core/io/files/hdf5_filters.h"

#include "core/base/text.h"
#include "core/io/files/hdf5.h"

#include <algorithm>
#include <blosc.h>
#include <climits>
#include <cstring>
#include <lz4.h>
#include <memory>
#include <zstd.h>

namespace warpfit::h5 {
namespace {

enum class Codec : std::uint8_t { None = 0, Lz4 = 2, Zstd = 3 }; // as bitshuffle numbers them

std::size_t& expectedChunkBytes()
{
    thread_local std::size_t bytes = 0;
    return bytes;
}

void requireOfChunk(bool isSound)
{
    if (!isSound)
        throw Error("a compressed chunk is damaged");
}

/// Takes a chunk's bytes in order.
class ChunkCursor {
public:
    explicit ChunkCursor(std::span<const char> bytes) : m_rest(bytes) {}

    std::span<const char> take(std::size_t length)
    {
        requireOfChunk(length <= m_rest.size());
        return std::exchange(m_rest, m_rest.subspan(length)).first(length);
    }

    std::size_t takeNumber(std::size_t length)
    {
        std::size_t number = 0;
        for (const char byte : take(length))
            number = number << 8U | static_cast<unsigned char>(byte);
        return number;
    }

private:
    std::span<const char> m_rest;
};

void decompress(Codec codec, std::span<const char> packed, std::span<char> out)
{
    if (codec == Codec::Zstd) {
        requireOfChunk(ZSTD_decompress(out.data(), out.size(), packed.data(), packed.size()) == out.size());
        return;
    }
    requireOfChunk(packed.size() <= INT_MAX && out.size() <= INT_MAX &&
                   LZ4_decompress_safe(packed.data(), out.data(), static_cast<int>(packed.size()),
                                       static_cast<int>(out.size())) == std::ssize(out));
}

void unpackLz4(ChunkCursor chunk, std::span<char> out)
{
    chunk.take(8);
    const std::size_t blockBytes = chunk.takeNumber(4);
    requireOfChunk(blockBytes > 0);
    for (std::size_t at = 0; at < out.size(); at += blockBytes) {
        const std::span<char> block = out.subspan(at, std::min(blockBytes, out.size() - at));
        const std::span<const char> packed = chunk.take(chunk.takeNumber(4));
        if (packed.size() == block.size()) // a block that would not shrink is stored as it is
            std::ranges::copy(packed, block.begin());
        else
            decompress(Codec::Lz4, packed, block);
    }
}

/// Transposes a matrix of 8 × 8 bits, with a row in each byte, by swapping ever larger squares across its diagonal.
std::uint64_t transposedBits(std::uint64_t bits)
{
    const auto swap = [&bits](unsigned distance, std::uint64_t mask) {
        const std::uint64_t differing = (bits ^ bits >> distance) & mask;
        bits ^= differing ^ differing << distance;
    };
    swap(7, 0x00AA00AA00AA00AA);
    swap(14, 0x0000CCCC0000CCCC);
    swap(28, 0x00000000F0F0F0F0);
    return bits;
}

/// A shuffled block has a row for each bit of a value, and that holds this bit of all the values.
void unshuffleBits(std::span<const char> rows, std::size_t valueBytes, char* out)
{
    const std::size_t rowBytes = rows.size() / valueBytes / 8;
    for (std::size_t byte = 0; byte < valueBytes; ++byte) {
        const char* own = rows.data() + 8 * byte * rowBytes;
        for (std::size_t group = 0; group < rowBytes; ++group) {
            std::uint64_t bits = 0;
#pragma GCC unroll 8
            for (std::size_t bit = 0; bit < 8; ++bit)
                bits |= std::uint64_t{static_cast<unsigned char>(own[bit * rowBytes + group])} << 8 * bit;
            bits = transposedBits(bits);
#pragma GCC unroll 8
            for (std::size_t value = 0; value < 8; ++value)
                out[(8 * group + value) * valueBytes + byte] = static_cast<char>(bits >> 8 * value);
        }
    }
}

/// Bitshuffle's settings are two of its version, the bytes in a value, the values in a block, and the codec.
Codec bitshuffleCodec(std::span<const unsigned> settings)
{
    requireOfChunk(settings.size() >= 3 && settings[2] > 0);
    const unsigned codec = settings.size() > 4 ? settings[4] : 0;
    if (codec == 1 || codec > 3)
        throw Error(concat("it has bitshuffle's compression number ", codec, ", but only LZ4 and zstd are read"));
    return static_cast<Codec>(codec);
}

void unpackBitshuffle(std::span<const unsigned> settings, ChunkCursor chunk, std::span<char> out)
{
    const Codec codec = bitshuffleCodec(settings);
    const std::size_t valueBytes = settings[2];
    std::size_t blockValues = settings.size() > 3 ? settings[3] : 0;
    if (codec != Codec::None) {
        chunk.take(8);
        blockValues = chunk.takeNumber(4) / valueBytes;
    }
    if (blockValues == 0)
        blockValues = std::max<std::size_t>(8192 / valueBytes / 8 * 8, 128);
    requireOfChunk(blockValues % 8 == 0 && out.size() % valueBytes == 0);
    std::vector<char> shuffled;
    while (const std::size_t bytes = std::min(blockValues, out.size() / valueBytes / 8 * 8) * valueBytes) {
        if (codec != Codec::None) {
            const std::span<const char> packed = chunk.take(chunk.takeNumber(4));
            decompress(codec, packed, out.first(bytes));
            shuffled.assign(out.data(), out.data() + bytes);
        }
        unshuffleBits(codec == Codec::None ? chunk.take(bytes) : shuffled, valueBytes, out.data());
        out = out.subspan(bytes);
    }
    std::ranges::copy(chunk.take(out.size()), out.begin()); // up to seven last values are stored as they are
}

std::size_t claimedSize(int filter, std::span<const unsigned> settings, std::span<const char> chunk)
{
    if (filter == bloscFilter) {
        std::size_t bytes = 0;
        requireOfChunk(blosc_cbuffer_validate(chunk.data(), chunk.size(), &bytes) == 0);
        return bytes;
    }
    if (filter == zstdFilter) {
        const unsigned long long bytes = ZSTD_getFrameContentSize(chunk.data(), chunk.size());
        return bytes == ZSTD_CONTENTSIZE_UNKNOWN ? expectedChunkBytes() : bytes;
    }
    if (filter == bitshuffleFilter && bitshuffleCodec(settings) == Codec::None)
        return chunk.size();
    return ChunkCursor(chunk).takeNumber(8);
}

/// Replaces `*buffer` and returns its new length, or 0 for failure.
template <int Filter>
std::size_t applyFilter(unsigned flags, std::size_t settingCount, const unsigned* settings, std::size_t length,
                        std::size_t* capacity, void** buffer)
{
    if ((flags & H5Z_FLAG_REVERSE) == 0)
        return 0;
    try {
        const std::span chunk(static_cast<const char*>(*buffer), length);
        const std::size_t bytes = unpackedSize(Filter, {settings, settingCount}, chunk);
        std::unique_ptr<void, decltype(&H5free_memory)> result(H5allocate_memory(bytes, false), H5free_memory);
        if (!result)
            throw Error("there is no memory to unpack a chunk");
        unpackChunk(Filter, {settings, settingCount}, chunk, {static_cast<char*>(result.get()), bytes});
        H5free_memory(std::exchange(*buffer, result.release()));
        return *capacity = bytes;
    } catch (const std::exception& error) {
        H5Epush2(H5E_DEFAULT, "", "", 0, H5E_ERR_CLS, H5E_PLINE, H5E_CANTFILTER, "%s", error.what());
        return 0;
    }
}

template <int Filter>
bool registerFilter(const char* name)
{
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, Filter, 0, 1, name, nullptr, nullptr, applyFilter<Filter>};
    return H5Zregister(&filter) >= 0;
}

} // namespace

bool registerFilters()
{
    return registerFilter<bloscFilter>("blosc") && registerFilter<lz4Filter>("lz4") &&
           registerFilter<bitshuffleFilter>("bitshuffle") && registerFilter<zstdFilter>("zstd");
}

ExpectedChunkSize::ExpectedChunkSize(std::size_t bytes)
{
    expectedChunkBytes() = bytes;
}

ExpectedChunkSize::~ExpectedChunkSize()
{
    expectedChunkBytes() = 0;
}

std::size_t unpackedSize(int filter, std::span<const unsigned> settings, std::span<const char> chunk)
{
    const std::size_t bytes = claimedSize(filter, settings, chunk);
    const std::size_t expected = expectedChunkBytes();
    constexpr std::size_t checksumBytes = 4;
    requireOfChunk(bytes > 0 && (expected == 0 || bytes == expected || bytes == expected + checksumBytes));
    // A byte of LZ4 stands for at most 255, and four of zstd for a block of 128 KiB.
    const std::size_t bestRatio = filter == lz4Filter ? 255 : 32768;
    if (bytes > UINT32_MAX || (filter != bloscFilter && bytes / bestRatio > chunk.size())) {
        throw Error(concat("a chunk of ", chunk.size(), " bytes claims to hold ", bytes,
                           ", but the limit is what its compression can reach, and 4 GiB"));
    }
    return bytes;
}

void unpackChunk(int filter, std::span<const unsigned> settings, std::span<const char> chunk, std::span<char> out)
{
    if (filter == bloscFilter)
        requireOfChunk(blosc_decompress_ctx(chunk.data(), out.data(), out.size(), 1) == std::ssize(out));
    else if (filter == zstdFilter)
        decompress(Codec::Zstd, chunk, out);
    else if (filter == lz4Filter)
        unpackLz4(ChunkCursor(chunk), out);
    else
        unpackBitshuffle(settings, ChunkCursor(chunk), out);
}

} // namespace warpfit::h5
