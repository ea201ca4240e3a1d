// NVIDIA documents only the wrapper (fatbinary_section.h). The rest is the layout that CUDA 12 and 13 write: a header,
// and then an entry for each architecture, which holds machine code or PTX.

#include "tests/gpu/ptx/fat_binary.h"

#include "tests/gpu/ptx/fault.h"

#include <cstdint>
#include <cstring>

#include <lz4.h>
#include <zstd.h>

namespace warpfit::ptx {
namespace {

struct Wrapper {
    std::uint32_t magic;
    std::uint32_t version;
    const char* data;
};

struct Header {
    static constexpr std::uint32_t expectedMagic = 0xBA55ED50;

    std::uint32_t magic;
    std::uint16_t version;
    std::uint16_t headerBytes;
    std::uint64_t entryBytes;
};

struct Entry {
    static constexpr std::uint16_t ptxKind = 1;
    static constexpr std::uint64_t lz4Flag = 0x2000;
    static constexpr std::uint64_t zstdFlag = 0x8000;

    std::uint16_t kind;
    std::uint16_t version;
    std::uint32_t headerBytes;
    std::uint64_t paddedBytes;
    std::uint32_t compressedBytes;
    std::uint32_t unused[5];
    std::uint64_t flags;
    std::uint64_t reserved;
    std::uint64_t uncompressedBytes;
};

template <class T>
T structAt(const void* bytes)
{
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

std::string textOf(const Entry& entry, const char* payload)
{
    std::string text(entry.uncompressedBytes, '\0');
    if ((entry.flags & Entry::zstdFlag) != 0)
        ZSTD_decompress(text.data(), text.size(), payload, entry.compressedBytes);
    else if ((entry.flags & Entry::lz4Flag) != 0)
        LZ4_decompress_safe(payload, text.data(), static_cast<int>(entry.compressedBytes),
                            static_cast<int>(text.size()));
    else
        text.assign(payload, entry.paddedBytes);
    text.resize(std::strlen(text.c_str()));
    return text;
}

} // namespace

std::string ptxOf(const void* wrapper)
{
    const char* data = structAt<Wrapper>(wrapper).data;
    const auto header = structAt<Header>(data);
    const char* next = data + header.headerBytes;
    for (const char* end = next + header.entryBytes; header.magic == Header::expectedMagic && next < end;) {
        const auto entry = structAt<Entry>(next);
        if (entry.kind == Entry::ptxKind)
            return textOf(entry, next + entry.headerBytes);
        next += entry.headerBytes + entry.paddedBytes;
    }
    throw Fault("this build holds no PTX; add 75-virtual to CMAKE_CUDA_ARCHITECTURES", cudaErrorNoKernelImageForDevice);
}

} // namespace warpfit::ptx
