#include "tests/gpu/ptx/opcode.h"

#include "core/base/text.h"
#include "tests/gpu/ptx/module.h"

#include <algorithm>
#include <cfenv>

namespace warpfit::ptx {
namespace {

using Words = std::vector<std::string>;
using Choices = std::initializer_list<std::string_view>;

constexpr Instruction unknown{.kind = Kind::Unknown};

/// Removes one of `choices` from the words, and returns its number.
std::optional<std::uint16_t> takeOneOf(Words& words, Choices choices)
{
    for (std::uint16_t number = 0; const std::string_view choice : choices) {
        if (std::erase(words, choice) > 0)
            return number;
        ++number;
    }
    return std::nullopt;
}

ValueType typeOf(std::string_view word)
{
    const auto bytes = static_cast<std::uint8_t>(bytesOfType(word));
    return {bytes, word.starts_with('s'), word.starts_with('f'), bytes == 8};
}

/// Of a kind that has nothing left to say but its first word and its type.
Instruction complete(Instruction instruction, const Words& words, std::optional<std::uint16_t> variant = 0)
{
    instruction.type = typeOf(words.back());
    instruction.variant = variant.value_or(0);
    return variant && words.size() <= 2 && instruction.type.bytes <= 8 ? instruction : unknown;
}

Instruction memoryAccess(Kind kind, Words words)
{
    // Blocks and warps run one at a time, so neither caches nor the order of accesses matter.
    while (takeOneOf(words, {"nc", "volatile", "weak", "relaxed", "ca", "cg", "cs", "wb", "wt", "cta", "gpu", "sys"})) {
    }
    constexpr Space spaces[] = {Space::Global, Space::Global, Space::Shared, Space::Local, Space::Parameter};
    const auto space = takeOneOf(words, {"global", "const", "shared", "local", "param"});
    const auto vector = takeOneOf(words, {"v2", "v4"});
    const Instruction instruction{.kind = kind,
                                  .space = space ? spaces[*space] : Space::Generic,
                                  .count = static_cast<std::uint8_t>(vector ? 2 << *vector : 1)};
    if (kind != Kind::Atomic)
        return complete(instruction, words);
    const auto operation = takeOneOf(words, {"add", "min", "max", "and", "or", "xor", "exch", "cas"});
    return complete(instruction, words, operation);
}

Instruction carryArithmetic(Words words)
{
    const Instruction instruction{.kind = Kind::CarryArithmetic,
                                  .takesCarry = words.front().ends_with('c'),
                                  .setsCarry = std::erase(words, "cc") > 0};
    auto operation = words.front().starts_with("add") ? CarryOperation::Add : CarryOperation::Subtract;
    if (const auto half = takeOneOf(words, {"lo", "hi"}))
        operation = *half == 0 ? CarryOperation::MultiplyLow : CarryOperation::MultiplyHigh;
    if (operation == CarryOperation::MultiplyHigh && words.back().starts_with('s'))
        return unknown;
    return complete(instruction, words, static_cast<std::uint16_t>(operation));
}

Instruction arithmetic(Words words, const LaneRoutines& lanes, bool multipliesWrongly)
{
    Instruction instruction;
    constexpr int directions[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    if (const int rounding = takeOneOf(words, {"rn", "rz", "rm", "rp"}).value_or(0); rounding > 0) {
        instruction.kind = Kind::RoundedArithmetic;
        instruction.variant = static_cast<std::uint16_t>(directions[rounding]);
    }
    std::string type = words.back();
    words.pop_back();
    instruction.type = instruction.sourceType = typeOf(type);
    std::string name = join(words, ".");
    if (name.starts_with("cvt.")) {
        instruction.type = typeOf(words.back());
        if (words.size() == 2 && !instruction.type.isFloat && !instruction.sourceType.isFloat)
            name = "cvt.integer";
    } else if (name.starts_with("cvta")) {
        name = "mov";
    } else if ((name == "mul" || name == "fma") && multipliesWrongly) {
        name += ".wrong";
    }
    if (type.starts_with('b'))
        type.front() = 'u';
    instruction.operation = lanes.find(name.c_str(), type.c_str());
    return instruction.operation ? instruction : unknown;
}

} // namespace

Instruction decodeOpcode(std::string_view opcode, const LaneRoutines& lanes, bool multipliesWrongly)
{
    Words words = split(opcode, '.');
    const std::string head = words.front();
    const auto isOneOf = [&head](Choices choices) { return std::ranges::count(choices, head) > 0; };
    constexpr std::pair<std::string_view, Kind> plainKinds[] = {
        {"bra", Kind::Branch}, {"ret", Kind::Branch},   {"call", Kind::Call},   {"exit", Kind::Exit},
        {"trap", Kind::Trap},  {"membar", Kind::Fence}, {"fence", Kind::Fence}, {"activemask", Kind::ActiveMask}};
    for (const auto& [word, kind] : plainKinds) {
        if (head == word)
            return {.kind = kind};
    }
    if (opcode == "bar.sync" || opcode == "barrier.sync" || opcode == "barrier.sync.aligned")
        return {.kind = Kind::Barrier};
    if (opcode == "bar.warp.sync")
        return {.kind = Kind::WarpBarrier};
    if (isOneOf({"ld", "st", "atom", "red"}))
        return memoryAccess(head == "ld" ? Kind::Load : (head == "st" ? Kind::Store : Kind::Atomic), words);
    if (isOneOf({"shfl", "vote"}) && std::erase(words, "sync") > 0) {
        const auto mode = head == "shfl" ? takeOneOf(words, {"up", "down", "bfly", "idx"})
                                         : takeOneOf(words, {"ballot", "all", "any"});
        return complete({.kind = head == "shfl" ? Kind::Shuffle : Kind::Vote}, words, mode);
    }
    if (isOneOf({"addc", "subc", "madc"}) || std::ranges::count(words, "cc") > 0)
        return carryArithmetic(words);
    return arithmetic(words, lanes, multipliesWrongly);
}

} // namespace warpfit::ptx
