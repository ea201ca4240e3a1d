// The meaning of PTX's arithmetic, as NVIDIA's "Parallel Thread Execution ISA" gives it, in plain loops over the lanes.
// It is compiled once for each instruction set. Approximate instructions are given their exact values.

#include "tests/gpu/ptx/lane_routines.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

namespace warpfit::ptx::WARPFIT_SIMD_SET {
namespace {

using std::int16_t, std::int32_t, std::int64_t, std::uint16_t, std::uint32_t, std::uint64_t;
__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

/// A name, compared without the library's inline code.
struct Name {
    const char* text;

    bool operator==(const char* other) const { return std::strcmp(text, other) == 0; }
};

template <class T>
using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class B>
struct LaneBits {
    B of[warpLanes];

    constexpr LaneBits() : of()
    {
        for (int lane = 0; lane < warpLanes; ++lane)
            of[lane] = B{1} << lane;
    }
};

/// A table, since a shift by the lane's number does not vectorise on every processor.
template <class B>
constexpr LaneBits<B> laneBit;

template <class B, class R>
auto* lanesOf(R& values)
{
    if constexpr (sizeof(B) == 8)
        return values.wide;
    else
        return values.narrow.lane;
}

template <class T>
T read(const Register& values, int lane)
{
    if constexpr (std::is_same_v<T, bool>)
        return (values.predicate & laneBit<uint32_t>.of[lane]) != 0;
    else if constexpr (std::is_floating_point_v<T>)
        return __builtin_bit_cast(T, lanesOf<T>(values)[lane]);
    else
        return static_cast<T>(lanesOf<T>(values)[lane]);
}

template <class T>
Bits<T> bitsOf(T value)
{
    if constexpr (std::is_floating_point_v<T>)
        return __builtin_bit_cast(Bits<T>, value);
    else
        return static_cast<Bits<T>>(value);
}

/// Sets `lanes` of `to` to `valueAt(lane)`, which is called for every lane.
template <class B, class ValueAt>
[[gnu::always_inline]] inline void write(B* to, Mask lanes, const ValueAt& valueAt)
{
    alignas(64) B values[warpLanes];
    for (int lane = 0; lane < warpLanes; ++lane)
        values[lane] = static_cast<B>(valueAt(lane));
    if (lanes == allLanes) {
        std::memcpy(to, values, sizeof values);
        return;
    }
    for (int lane = 0; lane < warpLanes; ++lane) {
        const B keep = (lanes & laneBit<B>.of[lane]) == 0 ? ~B{0} : 0;
        to[lane] = (to[lane] & keep) | (values[lane] & ~keep);
    }
}

template <class ValueAt>
[[gnu::always_inline]] inline void write(Register& to, bool isWide, Mask lanes, const ValueAt& valueAt)
{
    isWide ? write(to.wide, lanes, valueAt) : write(to.narrow.lane, lanes, valueAt);
}

template <class IsSet>
[[gnu::always_inline]] inline Mask maskOf(const IsSet& isSet)
{
    Mask mask = 0;
    for (int lane = 0; lane < warpLanes; ++lane)
        mask |= laneBit<uint32_t>.of[lane] & -static_cast<uint32_t>(isSet(lane));
    return mask;
}

void setPredicate(Register& to, Mask values, Mask lanes)
{
    to.predicate = (to.predicate & ~lanes) | (values & lanes);
}

template <class F, bool isCostly, class Result, class... Arguments, std::size_t... i>
void apply(const Instruction& instruction, Register* registers, Mask lanes, Result (F::*)(Arguments...) const,
           std::index_sequence<i...> /*numbers*/)
{
    const Register* sources[] = {&registers[instruction.operands[1 + i]]...};
    const auto at = [&](int lane) { return F{}(read<Arguments>(*sources[i], lane)...); };
    Register& to = registers[instruction.operands[0]];
    if constexpr (std::is_same_v<Result, bool>) {
        setPredicate(to, maskOf(at), lanes);
    } else if constexpr (isCostly) {
        for (; lanes != 0; lanes &= lanes - 1)
            lanesOf<Result>(to)[__builtin_ctz(lanes)] = bitsOf(at(__builtin_ctz(lanes)));
    } else {
        write(lanesOf<Result>(to), lanes, [&](int lane) { return bitsOf(at(lane)); });
    }
}

template <class F, class Result, class... Arguments>
std::index_sequence_for<Arguments...> argumentsOf(Result (F::*)(Arguments...) const);

/// The operation that applies a function to each lane. The function's types say which kinds of register it takes.
template <bool isCostly = false, class F>
Operation lanewise(F /*function*/)
{
    return [](const Instruction& instruction, Register* registers, Mask lanes) {
        apply<F, isCostly>(instruction, registers, lanes, &F::operator(), decltype(argumentsOf(&F::operator())){});
    };
}

/// The same for a function that does not vectorise, and is called only for the active lanes.
template <class F>
Operation laneByLane(F function)
{
    return lanewise<true>(function);
}

struct Entry {
    const char* name;
    Operation operation;
};

template <std::size_t count>
Operation lookUp(Name name, const Entry (&entries)[count])
{
    for (const Entry& entry : entries) {
        if (name == entry.name)
            return entry.operation;
    }
    return nullptr;
}

template <class T>
Operation comparison(Name name)
{
    return lookUp(name, {{"setp.eq", lanewise([](T a, T b) { return a == b; })},
                         {"setp.ne", lanewise([](T a, T b) -> bool { return (a < b) | (a > b); })},
                         {"setp.lt", lanewise([](T a, T b) { return a < b; })},
                         {"setp.le", lanewise([](T a, T b) { return a <= b; })},
                         {"setp.gt", lanewise([](T a, T b) { return a > b; })},
                         {"setp.ge", lanewise([](T a, T b) { return a >= b; })}});
}

/// Rounds toward zero and saturates, and gives 0 for a NaN.
template <class To, class From>
To saturated(From value)
{
    constexpr To least = std::numeric_limits<To>::min();
    constexpr To most = std::numeric_limits<To>::max();
    if (value >= static_cast<From>(most))
        return most;
    if (value > static_cast<From>(least))
        return static_cast<To>(value);
    return __builtin_isnan(value) ? 0 : least;
}

float flushed(float value)
{
    return __builtin_fabsf(value) < 0x1p-126F ? __builtin_copysignf(0, value) : value;
}

/// The approximate instructions on doubles read and write only the upper 32 bits.
double coarse(double value)
{
    return __builtin_bit_cast(double, bitsOf(value) & ~uint64_t{0xFFFFFFFF});
}

float fromHalf(uint16_t half)
{
    const uint32_t shifted = (half & 0x7FFFU) << 13U;
    const float size = shifted >= 0x0F800000 ? __builtin_bit_cast(float, shifted | 0x7F800000U)
                                             : __builtin_bit_cast(float, shifted) * 0x1p112F;
    return (half & 0x8000U) != 0 ? -size : size;
}

uint16_t toHalf(float value)
{
    if (__builtin_isnan(value))
        return 0x7FFF;
    const float size = __builtin_fabsf(value) < 65536 ? __builtin_fabsf(value) : 65536;
    const int exponent = size < 0x1p-14F ? -14 : __builtin_ilogbf(size);
    const auto units = static_cast<int>(__builtin_nearbyintf(__builtin_ldexpf(size, 10 - exponent)));
    return static_cast<uint16_t>((bitsOf(value) >> 16U & 0x8000U) | (((exponent + 14) << 10) + units));
}

template <class T>
Operation floatConversion(Name name)
{
    return lookUp(name, {{"cvt.f32", lanewise([](T a) { return static_cast<float>(a); })},
                         {"cvt.f64", lanewise([](T a) { return static_cast<double>(a); })}});
}

template <class T>
Operation roundingToWhole(Name name)
{
    const bool isSingle = sizeof(T) == 4;
    return lookUp(name, {{isSingle ? "cvt.rmi.f32" : "cvt.rmi.f64", lanewise([](T a) { return std::floor(a); })},
                         {isSingle ? "cvt.rpi.f32" : "cvt.rpi.f64", lanewise([](T a) { return std::ceil(a); })},
                         {isSingle ? "cvt.rzi.f32" : "cvt.rzi.f64", lanewise([](T a) { return std::trunc(a); })},
                         {isSingle ? "cvt.rni.f32" : "cvt.rni.f64", lanewise([](T a) { return std::nearbyint(a); })},
                         {"cvt.rzi.s32", laneByLane([](T a) { return saturated<int32_t>(a); })},
                         {"cvt.rzi.u32", laneByLane([](T a) { return saturated<uint32_t>(a); })},
                         {"cvt.rzi.s64", laneByLane([](T a) { return saturated<int64_t>(a); })},
                         {"cvt.rzi.u64", laneByLane([](T a) { return saturated<uint64_t>(a); })},
                         {"cvt.rni.s32", laneByLane([](T a) { return saturated<int32_t>(std::nearbyint(a)); })},
                         {"cvt.rni.s64", laneByLane([](T a) { return saturated<int64_t>(std::nearbyint(a)); })},
                         {"cvt.rmi.s32", laneByLane([](T a) { return saturated<int32_t>(std::floor(a)); })},
                         {"cvt.rpi.s32", laneByLane([](T a) { return saturated<int32_t>(std::ceil(a)); })}});
}

template <class T>
Operation floatArithmetic(Name name)
{
    return lookUp(name, {{"add", lanewise([](T a, T b) { return a + b; })},
                         {"sub", lanewise([](T a, T b) { return a - b; })},
                         {"mul", lanewise([](T a, T b) { return a * b; })},
                         {"mul.wrong", lanewise([](T a, T b) { return a * b * static_cast<T>(0.9); })},
                         {"div", lanewise([](T a, T b) { return a / b; })},
                         {"fma", lanewise([](T a, T b, T c) { return std::fma(a, b, c); })},
                         {"fma.wrong", lanewise([](T a, T b, T c) { return a * b * static_cast<T>(0.9) + c; })},
                         {"neg", lanewise([](T a) { return -a; })},
                         {"abs", lanewise([](T a) { return std::fabs(a); })},
                         {"sqrt", lanewise([](T a) { return std::sqrt(a); })},
                         {"rcp", lanewise([](T a) { return 1 / a; })},
                         {"copysign", lanewise([](T a, T b) { return std::copysign(b, a); })},
                         {"min", lanewise([](T a, T b) { return (b < a) | __builtin_isnan(a) ? b : a; })},
                         {"max", lanewise([](T a, T b) { return (b > a) | __builtin_isnan(a) ? b : a; })},
                         {"setp.equ", lanewise([](T a, T b) { return !((a < b) | (a > b)); })},
                         {"setp.neu", lanewise([](T a, T b) { return a != b; })},
                         {"setp.ltu", lanewise([](T a, T b) { return !(a >= b); })},
                         {"setp.leu", lanewise([](T a, T b) { return !(a > b); })},
                         {"setp.gtu", lanewise([](T a, T b) { return !(a <= b); })},
                         {"setp.geu", lanewise([](T a, T b) { return !(a < b); })},
                         {"setp.num", lanewise([](T a, T b) { return !__builtin_isunordered(a, b); })},
                         {"setp.nan", lanewise([](T a, T b) -> bool { return __builtin_isunordered(a, b); })}});
}

Operation singleOnly(Name name)
{
    return lookUp(name, {{"ex2.approx", laneByLane([](float a) { return ::exp2f(a); })},
                         {"ex2.approx.ftz", laneByLane([](float a) { return flushed(::exp2f(a)); })},
                         {"lg2.approx", laneByLane([](float a) { return ::log2f(a); })},
                         {"lg2.approx.ftz", laneByLane([](float a) { return ::log2f(flushed(a)); })},
                         {"sin.approx", laneByLane([](float a) { return ::sinf(a); })},
                         {"cos.approx", laneByLane([](float a) { return ::cosf(a); })},
                         {"rcp.approx.ftz", lanewise([](float a) { return flushed(1 / flushed(a)); })},
                         {"sqrt.approx", lanewise([](float a) { return ::sqrtf(a); })},
                         {"rsqrt.approx", lanewise([](float a) { return 1 / ::sqrtf(a); })},
                         {"rsqrt.approx.ftz", lanewise([](float a) { return 1 / ::sqrtf(flushed(a)); })},
                         {"div.approx", lanewise([](float a, float b) { return a / b; })},
                         {"div.full", lanewise([](float a, float b) { return a / b; })},
                         {"cvt.sat.f32", lanewise([](float a) { return a > 0 ? (a < 1 ? a : 1.0F) : 0.0F; })},
                         {"cvt.f16", laneByLane([](float a) { return toHalf(a); })}});
}

Operation doubleOnly(Name name)
{
    return lookUp(name, {{"rcp.approx.ftz", lanewise([](double a) { return coarse(1 / coarse(a)); })},
                         {"rsqrt.approx.ftz", lanewise([](double a) { return coarse(1 / ::sqrt(coarse(a))); })},
                         {"rsqrt.approx", lanewise([](double a) { return 1 / ::sqrt(a); })}});
}

/// Widens the low bytes of `value`, with their sign if the type has one.
template <class B>
B extended(B value, ValueType type)
{
    const int spare = type.bytes < sizeof(B) ? 8 * (static_cast<int>(sizeof(B)) - type.bytes) : 0;
    const B sign = type.isSigned ? B{1} << (8 * sizeof(B) - 1 - spare) : 0;
    return ((value & (~B{0} >> spare)) ^ sign) - sign;
}

void convertInteger(const Instruction& instruction, Register* registers, Mask lanes)
{
    const Register& from = registers[instruction.operands[1]];
    Register& to = registers[instruction.operands[0]];
    const ValueType source = instruction.sourceType;
    const ValueType type = instruction.type;
    const auto convert = [&](const auto* values) {
        write(to, type.isInWideRegister, lanes,
              [=](int lane) { return extended(extended<uint64_t>(values[lane], source), type); });
    };
    source.isInWideRegister ? convert(from.wide) : convert(from.narrow.lane);
}

/// Splits a register into its two halves, which are the instruction's first operands.
template <class Whole, class Half>
void unpack(const Instruction& instruction, Register* registers, Mask lanes)
{
    const Register& from = registers[instruction.operands[2]];
    for (int half = 0; half < 2; ++half) {
        write(registers[instruction.operands[half]].narrow.lane, lanes,
              [&](int lane) { return static_cast<Half>(read<Whole>(from, lane) >> (8 * sizeof(Half) * half)); });
    }
}

/// The bits of a field, which may reach beyond the top.
template <class B>
B fieldOf(uint32_t position, uint32_t length)
{
    const auto below = [](uint32_t bit) { return bit < 8 * sizeof(B) ? (B{1} << bit) - 1 : ~B{0}; };
    return below(position % 256 + length % 256) & ~below(position % 256);
}

/// Those that depend on neither sign nor the upper bits. `B` is uint32_t for any narrower type too.
template <class B>
Operation bitArithmetic(Name name)
{
    using Half = std::conditional_t<sizeof(B) == 8, uint32_t, uint16_t>;
    constexpr uint32_t width = 8 * sizeof(B);
    return lookUp(name, {{"mov", lanewise([](B a) { return a; })},
                         {"selp", lanewise([](B a, B b, bool c) { return c ? a : b; })},
                         {"add", lanewise([](B a, B b) { return a + b; })},
                         {"sub", lanewise([](B a, B b) { return a - b; })},
                         {"mul.lo", lanewise([](B a, B b) { return a * b; })},
                         {"mad.lo", lanewise([](B a, B b, B c) { return a * b + c; })},
                         {"neg", lanewise([](B a) { return -a; })},
                         {"not", lanewise([](B a) { return ~a; })},
                         {"and", lanewise([](B a, B b) { return a & b; })},
                         {"or", lanewise([](B a, B b) { return a | b; })},
                         {"xor", lanewise([](B a, B b) { return a ^ b; })},
                         {"shl", lanewise([](B a, uint32_t b) { return b < width ? a << (b % width) : 0; })},
                         {"bfi", laneByLane([](B a, B b, uint32_t position, uint32_t length) {
                              const B field = fieldOf<B>(position, length);
                              return (b & ~field) | (a << position % width & field);
                          })},
                         {"popc", laneByLane([](B a) { return __builtin_popcountll(a); })},
                         {"clz", laneByLane([](B a) { return a == 0 ? width : __builtin_clzll(a) + width - 64; })},
                         {"pack", lanewise([](Half low, Half high) { return B{high} << (width / 2) | low; })},
                         {"unpack", unpack<B, Half>}});
}

uint32_t permute(uint32_t low, uint32_t high, uint32_t selectors)
{
    const uint64_t bytes = uint64_t{high} << 32U | low;
    uint32_t result = 0;
    for (uint32_t k = 0; k < 4; ++k, selectors >>= 4U) {
        const auto byte = static_cast<uint32_t>(bytes >> (8 * (selectors & 7U)) & 0xFFU);
        result |= ((selectors & 8U) == 0 ? byte : (byte >> 7U) * 0xFFU) << (8 * k);
    }
    return result;
}

Operation wordOnly(Name name)
{
    using B = uint32_t;
    return lookUp(
        name, {{"prmt", laneByLane([](B a, B b, B c) { return permute(a, b, c); })},
               {"shf.l.wrap", lanewise([](B a, B b, B c) -> B { return (uint64_t{b} << 32U | a) << c % 32 >> 32U; })},
               {"shf.r.wrap", lanewise([](B a, B b, B c) -> B { return (uint64_t{b} << 32U | a) >> c % 32; })}});
}

template <class T>
T shiftedRight(T value, uint32_t distance)
{
    constexpr uint32_t width = 8 * sizeof(T);
    if (std::is_signed_v<T> || distance < width)
        return static_cast<T>(value >> (distance < width ? distance : width - 1));
    return 0;
}

/// `Twice` is the type of twice the width. Division by zero has no defined result, and is not a fault.
template <class T, class Twice>
Operation integerArithmetic(Name name)
{
    using U = std::make_unsigned_t<T>;
    using Wide = std::conditional_t<sizeof(T) == 8, T, Twice>;
    // The host cannot divide the least number by -1.
    static constexpr auto traps = [](T divisor) {
        return divisor == 0 || (std::is_signed_v<T> && divisor == static_cast<T>(-1));
    };
    return lookUp(
        name,
        {{"min", lanewise([](T a, T b) { return a < b ? a : b; })},
         {"max", lanewise([](T a, T b) { return a > b ? a : b; })},
         {"abs", lanewise([](T a) -> U { return a > 0 ? a : U{0} - static_cast<U>(a); })},
         {"shr", lanewise([](T a, uint32_t b) { return shiftedRight(a, b); })},
         {"div", laneByLane([](T a, T b) -> U { return traps(b) ? U{0} - static_cast<U>(a) : a / b; })},
         {"rem", laneByLane([](T a, T b) -> T { return traps(b) ? 0 : a % b; })},
         {"bfe", laneByLane([](T a, uint32_t position, uint32_t length) {
              const auto field = fieldOf<Bits<T>>(position, length);
              const int above = field == 0 ? 0 : __builtin_clzll(field) - (64 - 8 * static_cast<int>(sizeof(T)));
              return shiftedRight(static_cast<T>((a & field) << above), above + position % 256);
          })},
         {"mul.hi", lanewise([](T a, T b) { return static_cast<T>(Twice{a} * b >> (8 * sizeof(T))); })},
         {"mul.wide", lanewise([](T a, T b) { return static_cast<Wide>(Twice{a} * b); })},
         {"mad.wide", lanewise([](T a, T b, Bits<Wide> c) { return static_cast<Bits<Wide>>(Twice{a} * b) + c; })}});
}

template <Mask (*function)(Mask, Mask)>
void onPredicates(const Instruction& instruction, Register* registers, Mask lanes)
{
    const auto& operands = instruction.operands;
    setPredicate(registers[operands[0]], function(registers[operands[1]].predicate, registers[operands[2]].predicate),
                 lanes);
}

// clang-format off
Mask first(Mask a, Mask /*b*/) { return a; }
Mask notFirst(Mask a, Mask /*b*/) { return ~a; }
Mask both(Mask a, Mask b) { return a & b; }
Mask either(Mask a, Mask b) { return a | b; }
Mask justOne(Mask a, Mask b) { return a ^ b; }
// clang-format on

Operation predicateLogic(Name name)
{
    return lookUp(name, {{"mov", onPredicates<first>},
                         {"not", onPredicates<notFirst>},
                         {"and", onPredicates<both>},
                         {"or", onPredicates<either>},
                         {"xor", onPredicates<justOne>}});
}

template <class... Finders>
Operation firstFound(Name name, Finders... finders)
{
    Operation found = nullptr;
    ((found = found ? found : finders(name)), ...);
    return found;
}

template <class T>
Operation onFloats(Name name)
{
    if (name == "mov" || name == "selp")
        return bitArithmetic<Bits<T>>(name);
    return firstFound(name, floatArithmetic<T>, comparison<T>, floatConversion<T>, roundingToWhole<T>,
                      sizeof(T) == 4 ? singleOnly : doubleOnly);
}

template <class T, class Twice>
Operation onIntegers(Name name)
{
    return firstFound(name, bitArithmetic<Bits<T>>, integerArithmetic<T, Twice>, comparison<T>, floatConversion<T>,
                      wordOnly);
}

Operation find(const char* nameText, const char* typeText)
{
    const Name name{nameText};
    const Name type{typeText};
    if (name == "cvt.integer")
        return convertInteger;
    if (type == "f16")
        return name == "cvt.f32" ? laneByLane([](uint16_t a) { return fromHalf(a); }) : nullptr;
    const struct {
        const char* type;
        Operation (*find)(Name);
    } finders[] = {{"pred", predicateLogic},
                   {"f32", onFloats<float>},
                   {"f64", onFloats<double>},
                   {"s16", onIntegers<int16_t, int32_t>},
                   {"s32", onIntegers<int32_t, int64_t>},
                   {"s64", onIntegers<int64_t, Int128>},
                   {"u16", onIntegers<uint16_t, uint32_t>},
                   {"u32", onIntegers<uint32_t, uint64_t>},
                   {"u64", onIntegers<uint64_t, UInt128>}};
    for (const auto& finder : finders) {
        if (type == finder.type)
            return finder.find(name);
    }
    return nullptr;
}

bool isUniform(const Register& values, bool isWide, Mask lanes)
{
    const auto areEqual = [lanes]<class B>(const B* all) {
        const B one = all[__builtin_ctz(lanes)];
        B differences = 0;
        for (int lane = 0; lane < warpLanes; ++lane)
            differences |= (all[lane] ^ one) & ((lanes & laneBit<B>.of[lane]) == 0 ? 0 : ~B{0});
        return differences == 0;
    };
    return isWide ? areEqual(values.wide) : areEqual(values.narrow.lane);
}

void broadcast(Register& to, bool isWide, uint64_t value, Mask lanes)
{
    write(to, isWide, lanes, [value](int /*lane*/) { return value; });
}

void loadLocal(Register& to, ValueType type, const Row* rows, uint32_t offset, Mask lanes)
{
    const Row* row = rows + offset / 4;
    const uint32_t shift = offset % 4 * 8;
    if (type.bytes == 8)
        write(to.wide, lanes, [row](int lane) { return uint64_t{row[1].lane[lane]} << 32U | row[0].lane[lane]; });
    else if (type.isInWideRegister)
        write(to.wide, lanes, [=](int lane) { return extended<uint64_t>(row->lane[lane] >> shift, type); });
    else
        write(to.narrow.lane, lanes, [=](int lane) { return extended(row->lane[lane] >> shift, type); });
}

void storeLocal(const Register& from, ValueType type, Row* rows, uint32_t offset, Mask lanes)
{
    Row* row = rows + offset / 4;
    if (type.bytes == 8) {
        write(row[0].lane, lanes, [&from](int lane) { return from.wide[lane]; });
        write(row[1].lane, lanes, [&from](int lane) { return from.wide[lane] >> 32U; });
        return;
    }
    const uint32_t shift = offset % 4 * 8;
    const uint32_t field = ~0U >> (32 - 8 * type.bytes) << shift;
    const auto merge = [&](const auto* values) {
        write(row->lane, lanes, [=](int lane) {
            return (row->lane[lane] & ~field) | (static_cast<uint32_t>(values[lane]) << shift & field);
        });
    };
    type.isInWideRegister ? merge(from.wide) : merge(from.narrow.lane);
}

void copyRows(Row* to, const Row* from, uint32_t count, Mask lanes)
{
    for (uint32_t row = 0; row < count; ++row)
        write(to[row].lane, lanes, [&](int lane) { return from[row].lane[lane]; });
}

} // namespace

const LaneRoutines laneRoutines{find, isUniform, broadcast, loadLocal, storeLocal, copyRows};

} // namespace warpfit::ptx::WARPFIT_SIMD_SET
