#include "core/io/data/npy_array.h"

#include "core/base/system.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace warpfit {
namespace {

/// IEEE half precision.
struct Half {
    std::uint16_t bits;

    explicit operator double() const
    {
        const auto exponent = static_cast<int>(bits >> 10U & 31U);
        const auto fraction = static_cast<double>(bits & 1023U);
        const double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
        return (exponent == 31 ? notANumber : size) * (bits >> 15U == 0 ? 1 : -1);
    }
};

template <class T>
void widen(const std::byte* from, std::int64_t count, double* to)
{
    for (std::int64_t i = 0; i < count; ++i) {
        T value{};
        std::memcpy(&value, from + i * sizeof(T), sizeof(T));
        to[i] = static_cast<double>(value);
    }
}

struct Element {
    char kind;
    std::size_t bytes;
    void (*widen)(const std::byte*, std::int64_t, double*);
};

template <class T>
constexpr Element element(char kind)
{
    return {kind, sizeof(T), widen<T>};
}

constexpr std::array elements{
    element<std::int8_t>('i'),  element<std::int16_t>('i'),  element<std::int32_t>('i'),  element<std::int64_t>('i'),
    element<std::uint8_t>('u'), element<std::uint16_t>('u'), element<std::uint32_t>('u'), element<std::uint64_t>('u'),
    element<Half>('f'),         element<float>('f'),         element<double>('f'),        element<long double>('f'),
};

const Element* elementOf(const NpyHeader& header)
{
    const auto* found = std::ranges::find_if(
        elements, [&](const Element& one) { return one.kind == header.kind && one.bytes == header.elementBytes; });
    return found == elements.end() ? nullptr : found;
}

/// An array in C order.
class NpyArray final : public NumericArray {
public:
    NpyArray(Info info, const NpyHeader& header, ByteReader read)
        : m_info(std::move(info)), m_element(*elementOf(header)), m_isSwapped(header.swapped),
          m_dataOffset(header.dataOffset), m_read(std::move(read))
    {
    }

    [[nodiscard]] const Info& info() const override { return m_info; }

    void read(IndexRange rows, IndexRange part, double* out) const override
    {
        constexpr std::int64_t valuesPerRead = 1 << 16;
        const std::int64_t rowsPerRead = valuesPerRead / std::clamp<std::int64_t>(part.count, 1, valuesPerRead);
        const std::size_t size = m_element.bytes;
        std::vector<std::byte> buffer;
        for (std::int64_t row = rows.first; row < rows.end(); row += rowsPerRead) {
            for (std::int64_t point = part.first; point < part.end(); point += valuesPerRead) {
                const std::int64_t length = std::min(valuesPerRead, part.end() - point);
                const std::int64_t count = std::min(rowsPerRead, rows.end() - row) * length;
                buffer.resize(count * size);
                readRuns(m_read, m_dataOffset + (row * m_info.length + point) * size, length * size,
                         m_info.length * size, buffer);
                for (std::size_t at = 0; m_isSwapped && at < buffer.size(); at += size)
                    std::ranges::reverse(std::span(buffer).subspan(at, size));
                m_element.widen(buffer.data(), count, out);
                out += count;
            }
        }
    }

private:
    Info m_info;
    Element m_element;
    bool m_isSwapped;
    std::uint64_t m_dataOffset;
    ByteReader m_read;
};

} // namespace

std::string npyTypeName(const NpyHeader& header)
{
    if (!elementOf(header))
        return concat("NumPy ", header.description);
    return concat(header.kind == 'f' ? "float" : (header.kind == 'u' ? "uint" : "int"), 8 * header.elementBytes);
}

std::unique_ptr<NumericArray> numbersOfNpy(const Place& source, std::string name, const NpyHeader& header,
                                           std::uint64_t size, ByteReader read)
{
    if (!elementOf(header))
        throw InputError(
            source, concat("the array's type is ", header.description, ", but curves need real numbers or integers."));
    NumericArray::Info info = curvesInfo(source, header.dimensions, npyTypeName(header));
    info.name = std::move(name);
    const std::uint64_t held = (size - header.dataOffset) / header.elementBytes;
    const double promised = static_cast<double>(info.rows) * static_cast<double>(info.length);
    if (promised == 0)
        throw InputError(source, "the array is empty.");
    if (promised > static_cast<double>(held))
        throw InputError(source, concat("the header promises ", promised, " values, but the file's size limits it to ",
                                        held, ". It may have been cut short."));
    if (!header.fortranOrder || info.rows == 1)
        return std::make_unique<NpyArray>(std::move(info), header, std::move(read));
    std::swap(info.rows, info.length);
    return transposed(std::make_unique<NpyArray>(std::move(info), header, std::move(read)));
}

std::unique_ptr<NumericArray> openNpyArray(const std::filesystem::path& path)
{
    const auto file = std::make_shared<const InputFile>(path);
    return numbersOfNpy({path.string()}, {}, readNpyHeader(path), file->size(),
                        std::bind_front(&InputFile::read, file));
}

} // namespace warpfit
