#pragma once

#include "core/base/system.h"
#include "core/io/data/numeric_array.h"

namespace warpfit::dsp {

/// Where stores keep what does not fit in memory.
struct Storage {
    std::filesystem::path folder;
    std::size_t maxBytes = SIZE_MAX; ///< the most that each store holds in memory
};

/// A long run of floats or doubles, in memory or in a scratch file. Threads may read and write different parts at once.
class Store final : public NumericArray {
public:
    Store(Storage storage, bool isSingle, std::int64_t size = 0);

    [[nodiscard]] const Info& info() const override { return m_info; }
    [[nodiscard]] std::int64_t size() const { return m_info.length; }
    [[nodiscard]] bool isSingle() const { return m_valueBytes == sizeof(float); }
    [[nodiscard]] std::size_t valueBytes() const { return m_valueBytes; }
    [[nodiscard]] bool isInMemory() const { return !m_file; }

    void read(IndexRange rows, IndexRange part, double* out) const override;
    [[nodiscard]] Numbers values(IndexRange part) const;
    void write(std::int64_t first, std::span<const double> values);
    void append(std::span<const double> values);

    // The values as they are stored.

    /// The address of a value, or null if the store is in a file.
    [[nodiscard]] std::byte* address(std::int64_t index) const
    {
        return m_file ? nullptr : m_memory.get() + index * m_valueBytes;
    }
    void readBytes(IndexRange part, std::byte* out) const;
    void writeBytes(IndexRange part, const std::byte* bytes);

private:
    void resize(std::int64_t size);

    Storage m_storage;
    std::size_t m_valueBytes;
    Info m_info;
    std::shared_ptr<std::byte> m_memory;
    std::size_t m_capacity = 0;
    std::unique_ptr<ScratchFile> m_file;
};

} // namespace warpfit::dsp
