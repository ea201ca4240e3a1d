#pragma once

// A lane type of two batches, each of whose operations is done to both. Where a kernel is a long chain of steps that
// wait for each other, the processor then has two such chains to work on. Every lane's result stays the same.

#include "core/math/simd_lanes.h"

namespace warpfit {

/// A pair of batches, which may hold floats, integer words or truth values.
template <class Half>
struct Paired {
    Half low;
    Half high;

    Paired() = default;
    Paired(Half lowLanes, Half highLanes) : low(lowLanes), high(highLanes) {}
    template <class Number>
    explicit Paired(Number value) : low(value), high(value)
    {
    }

    Paired& operator+=(const Paired& other) { return *this = *this + other; }
    Paired& operator-=(const Paired& other) { return *this = *this - other; }
    Paired& operator*=(const Paired& other) { return *this = *this * other; }
    Paired& operator/=(const Paired& other) { return *this = *this / other; }
    Paired operator-() const { return {-low, -high}; }
    Paired operator!() const { return {!low, !high}; }
    Paired operator>>(int bits) const { return {low >> bits, high >> bits}; }
    Paired operator^(std::uint32_t word) const { return {low ^ word, high ^ word}; }

    friend bool any(const Paired& mask) { return any(mask.low || mask.high); }
    friend bool all(const Paired& mask) { return all(mask.low && mask.high); }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and operators
#define WARPFIT_PAIRED_OPERATOR(symbol)                                                                                \
    template <class Half>                                                                                              \
    auto operator symbol(const Paired<Half>& a, const Paired<Half>& b)                                                 \
    {                                                                                                                  \
        return Paired{a.low symbol b.low, a.high symbol b.high};                                                       \
    }
#define WARPFIT_PAIRED_FUNCTION(name)                                                                                  \
    template <class... Halves>                                                                                         \
    auto name(const Paired<Halves>&... values)                                                                         \
    {                                                                                                                  \
        return Paired{name(values.low...), name(values.high...)};                                                      \
    }
// NOLINTEND(bugprone-macro-parentheses)

WARPFIT_PAIRED_OPERATOR(+)
WARPFIT_PAIRED_OPERATOR(-)
WARPFIT_PAIRED_OPERATOR(*)
WARPFIT_PAIRED_OPERATOR(/)
WARPFIT_PAIRED_OPERATOR(^)
WARPFIT_PAIRED_OPERATOR(<)
WARPFIT_PAIRED_OPERATOR(<=)
WARPFIT_PAIRED_OPERATOR(>)
WARPFIT_PAIRED_OPERATOR(>=)
WARPFIT_PAIRED_OPERATOR(==)
WARPFIT_PAIRED_OPERATOR(!=)
WARPFIT_PAIRED_OPERATOR(&&)
WARPFIT_PAIRED_OPERATOR(||)
WARPFIT_PAIRED_FUNCTION(select)
WARPFIT_PAIRED_FUNCTION(abs)
WARPFIT_PAIRED_FUNCTION(min)
WARPFIT_PAIRED_FUNCTION(max)
WARPFIT_PAIRED_FUNCTION(fma)
WARPFIT_PAIRED_FUNCTION(sqrt)
WARPFIT_PAIRED_FUNCTION(exp)
WARPFIT_PAIRED_FUNCTION(expm1)
WARPFIT_PAIRED_FUNCTION(log)
WARPFIT_PAIRED_FUNCTION(log1p)
WARPFIT_PAIRED_FUNCTION(atan)

#undef WARPFIT_PAIRED_OPERATOR
#undef WARPFIT_PAIRED_FUNCTION

template <class Half>
struct Lanes<Paired<Half>> {
    using Of = Lanes<Half>;
    using Value = Paired<Half>;
    using Mask = Paired<typename Of::Mask>;
    using Bits = Paired<typename Of::Bits>;
    using Factors = Paired<typename Of::Factors>;
    static constexpr int width = 2 * Of::width;

    static Value load(const float* from) { return {Of::load(from), Of::load(from + Of::width)}; }

    static void store(float* to, const Value& value)
    {
        Of::store(to, value.low);
        Of::store(to + Of::width, value.high);
    }

    static Bits sequence(std::uint32_t first) { return {Of::sequence(first), Of::sequence(first + Of::width)}; }
    static Value toFloat(const Bits& bits) { return {Of::toFloat(bits.low), Of::toFloat(bits.high)}; }
    static Value logOfPositive(const Value& x) { return {Of::logOfPositive(x.low), Of::logOfPositive(x.high)}; }
    static Value expOfModerate(const Value& x) { return {Of::expOfModerate(x.low), Of::expOfModerate(x.high)}; }
    static Value takeExponent(Value& x) { return {Of::takeExponent(x.low), Of::takeExponent(x.high)}; }
    static float total(const Value& x) { return Of::total(x.low + x.high); }
    static int count(const Mask& mask) { return Of::count(mask.low) + Of::count(mask.high); }
    static Factors toFactors(const Bits& bits) { return {Of::toFactors(bits.low), Of::toFactors(bits.high)}; }
    static Bits toBits(const Factors& factors) { return {Of::toBits(factors.low), Of::toBits(factors.high)}; }

    static void multiply(const Factors& bits, std::uint32_t factor, Factors& high, Factors& low)
    {
        Of::multiply(bits.low, factor, high.low, low.low);
        Of::multiply(bits.high, factor, high.high, low.high);
    }
};

} // namespace warpfit
