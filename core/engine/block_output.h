#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace warpfit {

/// What a block returns: plain bytes, so that it can be stored or sent as it is.
using BlockOutput = std::vector<std::byte>;

/// Appends an array of plain structs, with its length.
template <class T>
void appendArray(BlockOutput& output, std::span<const T> values)
{
    static_assert(std::is_trivially_copyable_v<T>);
    const std::uint64_t length = values.size();
    const std::size_t start = output.size();
    if (const std::size_t size = start + sizeof length + values.size_bytes(); size > output.capacity())
        output.reserve(std::max(size, 2 * start));
    output.resize(start + sizeof length);
    std::memcpy(&output[start], &length, sizeof length);
    const auto bytes = std::as_bytes(values);
    output.insert(output.end(), bytes.begin(), bytes.end());
}

/// Appends one plain struct.
template <class T>
void appendValue(BlockOutput& output, const T& value)
{
    static_assert(std::is_trivially_copyable_v<T>);
    const auto bytes = std::as_bytes(std::span(&value, 1));
    output.insert(output.end(), bytes.begin(), bytes.end());
}

/// Takes the arrays and values of a BlockOutput out again, in order.
class BlockReader {
public:
    explicit BlockReader(std::span<const std::byte> output) : m_rest(output) {}

    template <class T>
    [[nodiscard]] std::vector<T> array()
    {
        std::uint64_t length = 0;
        take(&length, 1);
        std::vector<T> values(std::min<std::uint64_t>(length, m_rest.size()));
        take(values.data(), length);
        return values;
    }

    template <class T>
    void read(T& value)
    {
        take(&value, 1);
    }

private:
    template <class T>
    void take(T* values, std::uint64_t count)
    {
        if (count > m_rest.size() / sizeof(T))
            throw std::logic_error("a block's output is shorter than it says");
        if (count > 0)
            std::memcpy(values, m_rest.data(), count * sizeof(T));
        m_rest = m_rest.subspan(count * sizeof(T));
    }

    std::span<const std::byte> m_rest;
};

} // namespace warpfit
