// A .npy of maps, and the .npz files of homodyne and dynamix.

#include "core/analyses/xpcs/input/map_file.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/arrays/strided.h"
#include "core/io/files/zip_archive.h"
#include "core/io/images/npy.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <mutex>
#include <utility>

namespace warpfit::xpcs {
namespace {

/// Every `stride`th element of some bytes, to every `outStride`th of `out`.
void convert(const NpyHeader& header, std::span<const std::byte> bytes, std::size_t stride, double* out,
             std::size_t outStride)
{
    const auto as = [&]<class Number> {
        for (std::size_t at = 0; at < bytes.size(); at += stride * sizeof(Number), out += outStride) {
            std::array<std::byte, sizeof(Number)> own{};
            std::memcpy(own.data(), &bytes[at], sizeof own);
            if (header.swapped)
                std::ranges::reverse(own);
            *out = static_cast<double>(std::bit_cast<Number>(own));
        }
    };
    if (header.kind == 'f')
        header.elementBytes == 4 ? as.operator()<float>() : as.operator()<double>();
    else
        header.elementBytes == 4 ? as.operator()<std::int32_t>() : as.operator()<std::int64_t>();
}

void checkArray(const std::filesystem::path& path, const std::string& name, const NpyHeader& header,
                std::uint64_t bytes)
{
    if ((header.kind != 'f' && header.kind != 'i') || (header.elementBytes != 4 && header.elementBytes != 8))
        throw InputError({path.string()},
                         concat(name, " has the type ", header.description, ", but must be float32 or float64."));
    auto promised = static_cast<double>(header.elementBytes);
    for (const std::uint64_t length : header.dimensions)
        promised *= static_cast<double>(length);
    if (promised > static_cast<double>(bytes - header.dataOffset))
        throw InputError({path.string()}, concat(name, " should have ", promised, " bytes of values, but has ",
                                                 bytes - header.dataOffset, ". It may have been cut short."));
}

MapReader npyReader(const NpyHeader& header, const MapStack& stack, ByteReader read, std::size_t map)
{
    return [=, read = std::move(read)](IndexRange rows, IndexRange columns, double* out) {
        // In Fortran order a column lies together, and the order of the axes is reversed.
        const bool isTurned = header.fortranOrder;
        const bool isInterleaved = stack.ringAxis == (isTurned ? 0 : 2);
        const std::size_t side = stack.frames;
        const std::size_t stride = isInterleaved ? stack.rings : 1;
        const IndexRange lines = isTurned ? columns : rows;
        const IndexRange along = isTurned ? rows : columns;
        std::vector<std::byte> bytes(((along.count - 1) * stride + 1) * header.elementBytes);
        for (std::int64_t line = 0; line < lines.count; ++line) {
            const std::size_t element =
                ((lines.first + line) * side + along.first) * stride + map * (isInterleaved ? 1 : side * side);
            read(header.dataOffset + element * header.elementBytes, bytes);
            convert(header, bytes, stride, out + line * (isTurned ? 1 : columns.count), isTurned ? columns.count : 1);
        }
    };
}

MapFile fileOf(const std::filesystem::path& path, MapLayout layout, const NpyHeader& header, const MapStack& stack,
               const ByteReader& read)
{
    MapFile file = stack.file(path, layout, header.elementBytes == 8 || header.kind != 'f');
    file.open = [=](int map) { return npyReader(header, stack, read, map); };
    return file;
}

class Npz {
public:
    Npz(const std::filesystem::path& path, std::filesystem::path scratchFolder)
        : m_path(path), m_scratchFolder(std::move(scratchFolder)), m_archive(path),
          m_maps(!m_archive.sizeOf("c2_exp.npy") && m_archive.sizeOf("data.npy") ? "data" : "c2_exp")
    {
    }

    /// The name of the array of maps.
    [[nodiscard]] const std::string& mapsName() const { return m_maps; }

    [[nodiscard]] NpyHeader header(const std::string& name) const
    {
        const std::optional<std::uint64_t> size = m_archive.sizeOf(name + ".npy");
        if (!size)
            throw InputError(
                {m_path.string()},
                concat("it has no array ", name,
                       ". A .npz of maps needs c2_exp, phi_angles_list and wavevector_q_list, or else data."));
        NpyHeader parsed =
            parseNpyHeader(m_archive.head(name + ".npy", longestNpyHeader), {concat(m_path.string(), " [", name, "]")});
        checkArray(m_path, name, parsed, *size);
        return parsed;
    }

    /// Reads a list with one value for each map or, if `mayBeShared`, one value for all.
    [[nodiscard]] Numbers list(const std::string& name, std::size_t maps, bool mayBeShared) const
    {
        const NpyHeader own = header(name);
        std::size_t count = 1;
        for (const std::uint64_t length : own.dimensions)
            count *= length;
        if (count != maps && (count != 1 || !mayBeShared))
            throw InputError({m_path.string()},
                             concat(name, " has ", count, " values, but c2_exp has ", maps, " maps."));
        const std::string bytes = m_archive.head(name + ".npy", own.dataOffset + count * own.elementBytes + 1);
        Numbers values(count);
        convert(own, std::as_bytes(std::span(bytes)).subspan(own.dataOffset, count * own.elementBytes), 1,
                values.data(), 1);
        values.resize(maps, double{values.front()});
        return values;
    }

    /// A deflated member can only be read from its start, so it is unpacked once.
    void readMaps(std::uint64_t offset, std::span<std::byte> out)
    {
        if (const std::scoped_lock lock(m_mutex); !m_unpacked) {
            auto file = std::make_unique<ScratchFile>(m_scratchFolder);
            std::uint64_t written = 0;
            m_archive.read(m_maps + ".npy", [&](std::string_view part) {
                file->write(std::exchange(written, written + part.size()), std::as_bytes(std::span(part)));
                return true;
            });
            m_unpacked = std::move(file);
        }
        m_unpacked->read(offset, out);
    }

private:
    std::filesystem::path m_path;
    std::filesystem::path m_scratchFolder;
    ZipArchive m_archive;
    std::string m_maps;
    std::mutex m_mutex;
    std::unique_ptr<ScratchFile> m_unpacked;
};

} // namespace

MapFile openNpyMaps(const std::filesystem::path& path)
{
    const NpyHeader header = readNpyHeader(path);
    const MapStack stack = MapStack::of(path, "the array", header.dimensions);
    const auto file = std::make_shared<const InputFile>(path);
    checkArray(path, "the array", header, file->size());
    return fileOf(path, MapLayout::Npy, header, stack, std::bind_front(&InputFile::read, file));
}

MapFile openNpzMaps(const std::filesystem::path& path, const std::filesystem::path& scratchFolder)
{
    const auto npz = std::make_shared<Npz>(path, scratchFolder);
    const NpyHeader header = npz->header(npz->mapsName());
    const MapStack stack = MapStack::of(path, npz->mapsName(), header.dimensions, 0);
    MapFile file = fileOf(path, MapLayout::Npz, header, stack, std::bind_front(&Npz::readMaps, npz));
    if (npz->mapsName() != "c2_exp")
        return file;
    if (stack.ringAxis != 0)
        throw InputError({path.string()}, "c2_exp must have three dimensions, of maps, frames and frames.");
    file.placing = Placing::Stored;
    std::ranges::transform(npz->list("wavevector_q_list", header.dimensions.front(), true),
                           npz->list("phi_angles_list", header.dimensions.front(), false), file.bins.begin(),
                           [](double q, double phi) {
                               return Bin{q, phi};
                           });
    return file;
}

} // namespace warpfit::xpcs
