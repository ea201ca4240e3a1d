#include "core/io/data/input.h"

#include "core/base/errors.h"
#include "core/base/text.h"

#include <cstring>

namespace warpfit {

void ArrayView::read(std::size_t first, std::size_t count, double* out) const
{
    const auto widen = [&]<class Number>(Number value) {
        for (std::size_t i = 0; i < count; ++i) {
            std::memcpy(&value, &bytes[(first + i) * sizeof value], sizeof value);
            out[i] = static_cast<double>(value);
        }
    };
    // clang-format off
    switch (type) {
    case SampleType::U8: return widen(std::uint8_t{});
    case SampleType::I8: return widen(std::int8_t{});
    case SampleType::U16: return widen(std::uint16_t{});
    case SampleType::I16: return widen(std::int16_t{});
    case SampleType::U32: return widen(std::uint32_t{});
    case SampleType::I32: return widen(std::int32_t{});
    case SampleType::F32: return widen(float{});
    case SampleType::F64: return widen(double{});
    }
    // clang-format on
}

void requireWholeArray(const std::string& name, const ArrayView& array)
{
    auto promised = static_cast<double>(sampleBytes(array.type));
    for (const std::uint64_t length : array.dimensions)
        promised *= static_cast<double>(length);
    if (promised != static_cast<double>(array.bytes.size()))
        throw InputError({name}, concat("the array has ", array.bytes.size(),
                                        " bytes, but its dimensions and type need ", promised, "."));
    if (array.bytes.empty())
        throw InputError({name}, "the array is empty.");
}

} // namespace warpfit
