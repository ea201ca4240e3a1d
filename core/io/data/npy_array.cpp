#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/data/numeric_array.h"
#include "core/io/images/npy.h"

#include <algorithm>
#include <cmath>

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
void widen(const std::byte* from, std::int64_t count, double* to, std::int64_t stride)
{
    for (std::int64_t i = 0; i < count; ++i) {
        T value{};
        std::memcpy(&value, from + i * sizeof(T), sizeof(T));
        to[i * stride] = static_cast<double>(value);
    }
}

struct Element {
    char kind;
    std::size_t bytes;
    void (*widen)(const std::byte*, std::int64_t, double*, std::int64_t);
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

class NpyArray final : public NumericArray {
public:
    explicit NpyArray(const std::filesystem::path& path) : m_path(path), m_header(readNpyHeader(path))
    {
        const Place file{path.string()};
        const auto* found = std::ranges::find_if(elements, [this](const Element& one) {
            return one.kind == m_header.kind && one.bytes == m_header.elementBytes;
        });
        if (found == elements.end())
            throw InputError(file, concat("the array's type is ", m_header.description,
                                          ", but curves need real numbers or integers."));
        m_element = *found;
        m_info =
            curvesInfo(file, m_header.dimensions,
                       concat(found->kind == 'f' ? "float" : (found->kind == 'u' ? "uint" : "int"), 8 * found->bytes));
        const std::uint64_t held = (InputFile(path).size() - m_header.dataOffset) / found->bytes;
        const double promised = static_cast<double>(m_info.rows) * static_cast<double>(m_info.length);
        if (promised == 0)
            throw InputError(file, "the array is empty.");
        if (promised > static_cast<double>(held))
            throw InputError(file,
                             concat("the header promises ", promised, " values, but the file's size limits it to ",
                                    held, ". It may have been cut short."));
        requireWholeColumns(path, m_header);
    }

    [[nodiscard]] const Info& info() const override { return m_info; }

    void read(IndexRange rows, IndexRange part, double* out) const override
    {
        const InputFile file(m_path);
        if (m_header.fortranOrder && m_info.rows > 1) {
            for (std::int64_t i = 0; i < part.count; ++i)
                readRun(file, {(part.first + i) * m_info.rows + rows.first, rows.count}, out + i, part.count);
        } else if (part.count == m_info.length) {
            readRun(file, {rows.first * part.count, rows.count * part.count}, out, 1);
        } else {
            for (std::int64_t i = 0; i < rows.count; ++i)
                readRun(file, {(rows.first + i) * m_info.length + part.first, part.count}, out + i * part.count, 1);
        }
    }

private:
    void readRun(const InputFile& file, IndexRange values, double* out, std::int64_t stride) const
    {
        constexpr std::int64_t valuesPerRead = 1 << 14;
        std::vector<std::byte> buffer;
        for (std::int64_t done = 0; done < values.count; done += valuesPerRead) {
            const std::int64_t count = std::min(valuesPerRead, values.count - done);
            buffer.resize(count * m_element.bytes);
            file.read(m_header.dataOffset + (values.first + done) * m_element.bytes, buffer);
            for (std::size_t at = 0; m_header.swapped && at < buffer.size(); at += m_element.bytes)
                std::ranges::reverse(std::span(buffer).subspan(at, m_element.bytes));
            m_element.widen(buffer.data(), count, out + done * stride, stride);
        }
    }

    std::filesystem::path m_path;
    NpyHeader m_header;
    Element m_element{};
    Info m_info;
};

} // namespace

std::unique_ptr<NumericArray> openNpyArray(const std::filesystem::path& path)
{
    return std::make_unique<NpyArray>(path);
}

} // namespace warpfit
