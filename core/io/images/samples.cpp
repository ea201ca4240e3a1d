#include "core/io/images/samples.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

namespace warpfit {
namespace {

using Converter = void (*)(std::span<const std::byte>, std::span<std::byte>);

template <class From, class To>
void convert(std::span<const std::byte> source, std::span<std::byte> target)
{
    for (std::size_t i = 0; i < source.size() / sizeof(From); ++i) {
        From value{};
        std::memcpy(&value, &source[i * sizeof(From)], sizeof(From));
        const auto converted = static_cast<To>(value);
        std::memcpy(&target[i * sizeof(To)], &converted, sizeof(To));
    }
}

struct Traits {
    std::string_view name;
    std::size_t bytes;
    double largest;
    Converter toFloat;
};

template <class T>
constexpr Traits traitsOf(std::string_view name)
{
    using Limits = std::numeric_limits<T>;
    return {name, sizeof(T), static_cast<double>(Limits::is_integer ? Limits::max() : Limits::infinity()),
            convert<T, float>};
}

/// In the order of SampleType.
constexpr std::array allTraits{
    traitsOf<std::uint8_t>("uint8"), traitsOf<std::int8_t>("int8"),     traitsOf<std::uint16_t>("uint16"),
    traitsOf<std::int16_t>("int16"), traitsOf<std::uint32_t>("uint32"), traitsOf<std::int32_t>("int32"),
    traitsOf<float>("float32"),      traitsOf<double>("float64"),
};

const Traits& traits(SampleType type)
{
    return allTraits[static_cast<std::size_t>(type)];
}

} // namespace

std::optional<SampleType> sampleType(char kind, std::size_t bytes)
{
    for (std::size_t i = 0; i < allTraits.size(); ++i) {
        if (allTraits[i].name.front() == kind && allTraits[i].bytes == bytes)
            return static_cast<SampleType>(i);
    }
    return std::nullopt;
}

std::size_t sampleBytes(SampleType type)
{
    return traits(type).bytes;
}

std::string_view sampleName(SampleType type)
{
    return traits(type).name;
}

double largestSample(SampleType type)
{
    return traits(type).largest;
}

void swapByteOrder(std::span<std::byte> samples, SampleType type)
{
    const std::size_t bytes = sampleBytes(type);
    for (std::size_t at = 0; at < samples.size(); at += bytes)
        std::ranges::reverse(samples.subspan(at, bytes));
}

void convertSamples(std::span<const std::byte> source, SampleType from, std::span<std::byte> target, SampleType to)
{
    if (from == to)
        std::ranges::copy(source, target.begin());
    else if (to == SampleType::U16)
        convert<std::uint8_t, std::uint16_t>(source, target);
    else
        traits(from).toFloat(source, target);
}

} // namespace warpfit
