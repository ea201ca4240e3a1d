#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace warpfit {

/// How one pixel is stored.
enum class SampleType : std::uint8_t { U8, I8, U16, I16, U32, I32, F32, F64 };

/// The type with NumPy's `kind` (u, i or f) and this many bytes, if we read it.
[[nodiscard]] std::optional<SampleType> sampleType(char kind, std::size_t bytes);
constexpr std::string_view readableSampleTypes = "8-, 16- and 32-bit integers, float32 and float64";

[[nodiscard]] std::size_t sampleBytes(SampleType type);
/// "uint16"
[[nodiscard]] std::string_view sampleName(SampleType type);
/// The largest value of an integer type; infinity for the others.
[[nodiscard]] double largestSample(SampleType type);

void swapByteOrder(std::span<std::byte> samples, SampleType type);
/// To F32, from U8 to U16, or to the same type.
void convertSamples(std::span<const std::byte> source, SampleType from, std::span<std::byte> target, SampleType to);

} // namespace warpfit
