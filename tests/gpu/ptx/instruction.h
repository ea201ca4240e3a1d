#pragma once

// Decoded PTX, and the registers that it works on.

#include <cstdint>

namespace warpfit::ptx {

constexpr int warpLanes = 32;

/// A bit for each lane.
using Mask = std::uint32_t;
constexpr Mask allLanes = 0xFFFFFFFF;

/// A value of up to 32 bits in each lane.
struct alignas(64) Row {
    std::uint32_t lane[warpLanes];
};

/// One register of all a warp's threads. Its declared type says which member it uses.
union Register {
    Row narrow;
    std::uint64_t wide[warpLanes];
    Mask predicate;
};

/// The registers that every program has, in the first places of its register file.
enum FixedRegister : std::uint8_t {
    Discarded, ///< for the operand "_"
    Always,    ///< the guard of an instruction that has none
    Carry,
    ThreadIndex, ///< each of these four has an x, a y and a z
    BlockIndex = ThreadIndex + 3,
    BlockSize = BlockIndex + 3,
    GridSize = BlockSize + 3,
    LaneIndex = GridSize + 3,
    FixedRegisterCount,
};

enum class Kind : std::uint8_t {
    Arithmetic,
    RoundedArithmetic, ///< in the direction that `variant` gives, as <cfenv> numbers them
    CarryArithmetic,
    Load,
    Store,
    Atomic,
    Branch,
    Call,
    Exit,
    Barrier,
    WarpBarrier,
    Shuffle,
    Vote,
    ActiveMask,
    Clock,
    Fence,
    Trap,
    Unknown,
};

enum class Space : std::uint8_t { Generic, Global, Shared, Local, Parameter };

// What `Instruction::variant` holds for some kinds.
enum class AtomicOperation : std::uint8_t { Add, Min, Max, And, Or, Xor, Exchange, CompareAndSwap };
enum class ShuffleMode : std::uint8_t { Up, Down, Butterfly, Index };
enum class VoteMode : std::uint8_t { Ballot, All, Any };
enum class CarryOperation : std::uint8_t { Add, Subtract, MultiplyLow, MultiplyHigh };

/// The type of an operand, which a load, a store or a conversion may keep in a wider register.
struct ValueType {
    std::uint8_t bytes = 4;
    bool isSigned = false;
    bool isFloat = false;
    bool isInWideRegister = false;
};

struct Instruction;
using Operation = void (*)(const Instruction& instruction, Register* registers, Mask lanes);

struct Instruction {
    Operation operation = nullptr;
    /// In PTX's order, but for those of an access to memory: its values come first, and its address last.
    std::uint32_t operands[6] = {};
    std::uint32_t guard = Always;
    Mask guardInversion = 0;
    std::int32_t offset = 0; ///< from the address; for a branch its target, and for a call its number
    std::int32_t join = 0;   ///< of a branch: its immediate post-dominator
    Kind kind = Kind::Arithmetic;
    Space space = Space::Generic;
    std::uint8_t count = 1; ///< of a vector's elements
    bool hasWideAddress = true;
    bool takesCarry = false;
    bool setsCarry = false;
    std::uint16_t variant = 0;
    ValueType type;
    ValueType sourceType; ///< of a conversion

    static constexpr int address = 5;
};

// The state spaces lie in windows of the generic one, so converting an address changes nothing.
constexpr std::uint64_t windowBytes = 1U << 24U;
constexpr std::uint64_t sharedWindow = windowBytes;
constexpr std::uint64_t localWindow = 2 * windowBytes;
constexpr std::uint64_t parameterWindow = 3 * windowBytes;

} // namespace warpfit::ptx
