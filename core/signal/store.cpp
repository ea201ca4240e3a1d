#include "core/signal/store.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace warpfit::dsp {
namespace {

/// Floats are converted this many at a time.
constexpr std::int64_t atOnce = 16384;

} // namespace

Store::Store(Storage storage, bool isSingle, std::int64_t size)
    : m_storage(std::move(storage)),
      m_valueBytes(isSingle ? sizeof(float) : sizeof(double)), m_info{.type = isSingle ? "float32" : "float64"}
{
    resize(size);
}

void Store::read(IndexRange /*rows*/, IndexRange part, double* out) const
{
    if (!isSingle()) {
        readBytes(part, reinterpret_cast<std::byte*>(out));
        return;
    }
    std::array<float, atOnce> floats;
    for (std::int64_t done = 0; done < part.count; done += atOnce) {
        const std::int64_t count = std::min(atOnce, part.count - done);
        readBytes({part.first + done, count}, reinterpret_cast<std::byte*>(floats.data()));
        std::copy_n(floats.begin(), count, out + done);
    }
}

Numbers Store::values(IndexRange part) const
{
    Numbers all(part.count);
    read({0, 1}, part, all.data());
    return all;
}

void Store::write(std::int64_t first, std::span<const double> values)
{
    if (!isSingle()) {
        writeBytes({first, std::ssize(values)}, std::as_bytes(values).data());
        return;
    }
    std::array<float, atOnce> floats;
    for (std::int64_t done = 0; done < std::ssize(values); done += atOnce) {
        const std::int64_t count = std::min(atOnce, std::ssize(values) - done);
        std::copy_n(values.begin() + done, count, floats.begin());
        writeBytes({first + done, count}, reinterpret_cast<const std::byte*>(floats.data()));
    }
}

void Store::append(std::span<const double> values)
{
    resize(size() + std::ssize(values));
    write(size() - std::ssize(values), values);
}

void Store::readBytes(IndexRange part, std::byte* out) const
{
    if (m_file)
        m_file->read(part.first * m_valueBytes, {out, part.count * m_valueBytes});
    else
        std::copy_n(address(part.first), part.count * m_valueBytes, out);
}

void Store::writeBytes(IndexRange part, const std::byte* bytes)
{
    if (m_file)
        m_file->write(part.first * m_valueBytes, {bytes, part.count * m_valueBytes});
    else
        std::copy_n(bytes, part.count * m_valueBytes, address(part.first));
}

void Store::resize(std::int64_t size)
{
    const std::size_t held = std::exchange(m_info.length, size) * m_valueBytes;
    const std::size_t needed = size * m_valueBytes;
    if (m_file || (m_memory && needed <= m_capacity))
        return;
    const std::shared_ptr<std::byte> old = std::move(m_memory);
    if (needed > m_storage.maxBytes) {
        m_file = std::make_unique<ScratchFile>(m_storage.folder);
        m_file->write(0, {old.get(), held});
        return;
    }
    m_capacity = std::clamp(2 * m_capacity, needed, m_storage.maxBytes);
    m_memory = allocateUncleared(m_capacity);
    std::copy_n(old.get(), held, m_memory.get());
}

} // namespace warpfit::dsp
