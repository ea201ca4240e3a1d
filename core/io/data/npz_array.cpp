// A .npz is a zip archive with a member NAME.npy for each array.

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/arrays/read_limits.h"
#include "core/io/data/array_archive.h"
#include "core/io/data/npy_array.h"
#include "core/io/files/zip_archive.h"

#include <cstring>
#include <mutex>

namespace warpfit {
namespace {

constexpr std::string_view npySuffix = ".npy";

struct SharedZip {
    explicit SharedZip(const std::filesystem::path& path) : archive(path) {}

    ZipArchive archive;
    std::mutex mutex;
};

/// A deflated member can only be read from its start, so it is unpacked when it is first read: into memory if that is
/// small beside the budget, and else into a nameless file.
class UnpackedMember {
public:
    UnpackedMember(std::shared_ptr<SharedZip> zip, std::string member, std::uint64_t size)
        : m_zip(std::move(zip)), m_member(std::move(member)), m_size(size)
    {
    }

    void read(std::uint64_t offset, std::span<std::byte> out)
    {
        if (const std::scoped_lock lock(m_zip->mutex); !m_isUnpacked)
            unpack();
        if (m_file)
            m_file->read(offset, out);
        else
            std::memcpy(out.data(), &m_bytes[offset], out.size());
    }

private:
    void unpack()
    {
        const ReadLimits limits = ReadLimits::current();
        m_bytes.clear();
        if (m_size > limits.cacheBytes() / 4 && !limits.scratchFolder.empty())
            m_file.emplace(limits.scratchFolder);
        else
            m_bytes.reserve(m_size);
        std::uint64_t written = 0;
        m_zip->archive.read(m_member, [&](std::string_view part) {
            if (m_file)
                m_file->write(written, std::as_bytes(std::span(part)));
            else
                m_bytes += part;
            written += part.size();
            return true;
        });
        m_isUnpacked = true;
    }

    std::shared_ptr<SharedZip> m_zip;
    std::string m_member;
    std::uint64_t m_size;
    bool m_isUnpacked = false;
    std::string m_bytes;
    std::optional<ScratchFile> m_file;
};

class NpzArchive final : public ArrayArchive {
public:
    explicit NpzArchive(const std::filesystem::path& file)
        : ArrayArchive(file), m_zip(std::make_shared<SharedZip>(file))
    {
    }

    [[nodiscard]] std::vector<DatasetInfo> list() const override
    {
        const std::scoped_lock lock(m_zip->mutex);
        std::vector<DatasetInfo> arrays;
        for (const std::string& member : m_zip->archive.members()) {
            if (member.ends_with(npySuffix))
                arrays.push_back(describe(member.substr(0, member.size() - npySuffix.size())));
        }
        return arrays;
    }

    [[nodiscard]] std::optional<DatasetInfo> find(const std::string& name) const override
    {
        const std::scoped_lock lock(m_zip->mutex);
        return m_zip->archive.sizeOf(concat(name, npySuffix)) ? std::optional(describe(name)) : std::nullopt;
    }

    [[nodiscard]] std::unique_ptr<NumericArray> open(const DatasetInfo& array) const override
    {
        const std::scoped_lock lock(m_zip->mutex);
        const std::string member = concat(array.path, npySuffix);
        const NpyHeader header = headerOf(array.path);
        const std::uint64_t size = m_zip->archive.sizeOf(member).value_or(0);
        auto promised = static_cast<double>(header.elementBytes);
        for (const std::uint64_t length : header.dimensions)
            promised *= static_cast<double>(length);
        constexpr std::uint64_t bestRatio = 1032; // of deflate, which is what NumPy compresses with
        if (size < header.dataOffset || static_cast<double>(size - header.dataOffset) > promised ||
            size / bestRatio > InputFile(path()).size()) {
            throw InputError(placeOf(array.path),
                             concat("the archive lists it with ", size, " bytes, but the limit is what its header ",
                                    "promises, and ", bestRatio, " times the archive's size. It is damaged."));
        }
        return numbersOfNpy(
            placeOf(array.path), array.path, header, size,
            std::bind_front(&UnpackedMember::read, std::make_shared<UnpackedMember>(m_zip, member, size)));
    }

private:
    [[nodiscard]] Place placeOf(const std::string& name) const { return {concat(path().string(), " [", name, "]")}; }

    [[nodiscard]] NpyHeader headerOf(const std::string& name) const
    {
        return parseNpyHeader(m_zip->archive.head(concat(name, npySuffix), longestNpyHeader), placeOf(name));
    }

    [[nodiscard]] DatasetInfo describe(const std::string& name) const
    {
        try {
            const NpyHeader header = headerOf(name);
            return {name, header.dimensions, npyTypeName(header)};
        } catch (const InputError& error) {
            return {.path = name, .type = "unknown", .problem = error.cause().substr(0, error.cause().size() - 1)};
        }
    }

    std::shared_ptr<SharedZip> m_zip;
};

} // namespace

bool isNpzFile(const std::filesystem::path& path)
{
    // The first member's header has the length of its name at byte 26, and the name at byte 30.
    const std::string head = InputFile(path).head(1024);
    if (head.size() < 30 || !head.starts_with("PK\3\4"))
        return false;
    const std::size_t length = static_cast<unsigned char>(head[26]) + 256U * static_cast<unsigned char>(head[27]);
    return std::string_view(head).substr(30, length).ends_with(npySuffix);
}

std::unique_ptr<ArrayArchive> openNpzArchive(const std::filesystem::path& path)
{
    return std::make_unique<NpzArchive>(path);
}

} // namespace warpfit
