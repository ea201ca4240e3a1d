#include "tests/gpu/ptx/program.h"

#include "core/base/text.h"
#include "tests/gpu/ptx/fault.h"
#include "tests/gpu/ptx/opcode.h"
#include "tests/gpu/ptx/post_dominators.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace warpfit::ptx {
namespace {

/// An operand as it is written.
struct Operand {
    std::vector<std::string_view> names; ///< several for a vector, or for the two results of "a|b"
    bool isAddress = false;
    std::int32_t offset = 0;
};

struct RegisterRef {
    std::uint32_t index = Discarded;
    bool isWide = false;
};

/// What a pair of braces declares.
struct Scope {
    std::unordered_map<std::string_view, bool> families; ///< of numbered registers such as %r<9>: whether they are wide
    std::unordered_map<std::string_view, RegisterRef> registers;
    std::unordered_map<std::string_view, Extent> variables; ///< with their generic addresses
};

std::size_t aligned(std::size_t offset, std::size_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

std::optional<std::uint32_t> specialRegister(std::string_view name)
{
    constexpr std::pair<std::string_view, FixedRegister> triples[] = {
        {"%tid.", ThreadIndex}, {"%ctaid.", BlockIndex}, {"%ntid.", BlockSize}, {"%nctaid.", GridSize}};
    for (const auto& [prefix, first] : triples) {
        if (name.starts_with(prefix))
            return first + name.back() - 'x';
    }
    if (name == "%laneid" || name == "_")
        return name == "_" ? Discarded : LaneIndex;
    return std::nullopt;
}

Operand readOperand(Tokens& tokens)
{
    Operand operand;
    if (tokens.takeIf("{") || tokens.takeIf("(")) {
        while (!tokens.takeIf("}") && !tokens.takeIf(")"))
            operand.names.push_back(tokens.take());
        return operand;
    }
    operand.isAddress = tokens.takeIf("[");
    operand.names.push_back(tokens.take());
    if (tokens.takeIf("|"))
        operand.names.push_back(tokens.take());
    if (tokens.takeIf("+"))
        operand.offset = static_cast<std::int32_t>(literalBits(tokens.take()));
    tokens.takeIf("]");
    return operand;
}

/// Whether a number in this place among an instruction's operands takes a 64-bit register.
bool isWideOperand(std::string_view opcode, const Instruction& instruction, int place)
{
    if (place >= 2 && (opcode.starts_with("shl") || opcode.starts_with("shr") || opcode.starts_with("bfe")))
        return false;
    if (place >= 3 && opcode.starts_with("bfi"))
        return false;
    if (place == 3 && opcode.starts_with("mad.wide"))
        return instruction.type.bytes == 4;
    if (opcode.starts_with("pack"))
        return false;
    return (opcode.starts_with("cvt.") ? instruction.sourceType : instruction.type).bytes == 8;
}

class Linker {
public:
    Linker(const Module& module, const LinkOptions& options) : m_module(module), m_options(options)
    {
        m_program.lanes = &WARPFIT_FOR_SIMD_SET(chosenSimdSet(), laneRoutines);
    }

    Program link(std::string_view kernel)
    {
        if (!routineOf(kernel))
            throw Fault("the PTX has no such kernel", cudaErrorInvalidDeviceFunction);
        for (m_routine = 0; m_routine < m_functions.size(); ++m_routine)
            decodeFunction(*m_functions[m_routine]);
        m_program.sharedBytes = aligned(m_program.sharedBytes, 16);
        for (Constant& constant : m_program.constants) {
            if (constant.bits == dynamicShared)
                constant.bits = sharedWindow + m_program.sharedBytes;
        }
        m_program.stackBytes = stackBytesFrom(0, 0);
        return std::move(m_program);
    }

private:
    /// Stands for the address of the shared memory that a launch adds, until all the rest has been placed.
    static constexpr std::uint64_t dynamicShared = 0x5AAED00D5AAED00D;

    Routine& routine() { return m_program.routines[m_routine]; }

    /// A function's number, by which it will be decoded in its turn.
    std::optional<int> routineOf(std::string_view name)
    {
        const Function* function = m_module.function(name);
        if (!function)
            return std::nullopt;
        const auto number = static_cast<int>(std::ranges::find(m_functions, function) - m_functions.begin());
        if (number == std::ssize(m_functions)) {
            m_functions.push_back(function);
            m_program.routines.emplace_back();
        }
        return number;
    }

    [[nodiscard]] std::size_t stackBytesFrom(int number, std::size_t depth) const
    {
        if (depth > m_functions.size())
            throw Fault("a function calls itself, which the interpreter does not support", cudaErrorInvalidPtx);
        std::size_t deepest = 0;
        for (const int callee : m_program.routines[number].callees)
            deepest = std::max(deepest, stackBytesFrom(callee, depth + 1));
        return m_program.routines[number].variables.bytes + deepest;
    }

    /// Gives a variable room in this routine's frame, after a gap that belongs to no one.
    Extent placeLocal(const Declaration& variable)
    {
        std::vector<std::uint16_t>& owners = m_program.localOwners;
        owners.resize(aligned(owners.size() + 1, std::max<std::size_t>(variable.alignment, 16)), Program::noRoutine);
        const Extent extent{static_cast<std::uint32_t>(owners.size()), static_cast<std::uint32_t>(variable.bytes)};
        owners.resize(owners.size() + variable.bytes, static_cast<std::uint16_t>(m_routine));
        m_scopes.back().variables[variable.name] = {static_cast<std::uint32_t>(localWindow + extent.offset),
                                                    extent.bytes};
        return extent;
    }

    std::uint64_t placeShared(const Declaration& variable)
    {
        if (variable.bytes == 0)
            return dynamicShared;
        const std::size_t offset = aligned(m_program.sharedBytes, variable.alignment);
        m_program.sharedBytes = offset + variable.bytes;
        return sharedWindow + offset;
    }

    void placeParameters(const Function& function)
    {
        for (const Declaration& result : function.results)
            routine().results.push_back(placeLocal(result));
        std::size_t end = 0;
        for (const Declaration& parameter : function.parameters) {
            if (m_routine > 0) {
                routine().parameters.push_back(placeLocal(parameter));
                continue;
            }
            const Extent extent{static_cast<std::uint32_t>(aligned(end, parameter.alignment)),
                                static_cast<std::uint32_t>(parameter.bytes)};
            end = extent.offset + extent.bytes;
            routine().parameters.push_back(extent);
            m_scopes.back().variables[parameter.name] = {static_cast<std::uint32_t>(parameterWindow + extent.offset)};
        }
    }

    void decodeFunction(const Function& function)
    {
        m_scopes.assign(1, {});
        m_labels.clear();
        m_branches.clear();
        placeParameters(function);
        routine().first = static_cast<std::int32_t>(m_program.code.size());
        for (Tokens tokens(function.body); !tokens.peek().empty();) {
            if (tokens.takeIf("{"))
                m_scopes.emplace_back();
            else if (tokens.takeIf("}"))
                m_scopes.pop_back();
            else if (tokens.peek().starts_with('.'))
                decodeDirective(tokens);
            else
                decodeStatement(tokens);
        }
        m_labels[{}] = routine().end = static_cast<std::int32_t>(m_program.code.size());
        for (const auto& [branch, label] : m_branches) {
            if (!m_labels.contains(label))
                throw Fault(concat("the PTX has no label ", label), cudaErrorInvalidPtx);
            m_program.code[branch].offset = m_labels[label];
        }
        findJoins(m_program.code, routine());
        // The end needs a place that is not the next routine's start.
        m_program.code.push_back({.kind = Kind::Unknown});
        m_program.origins.emplace_back();
    }

    void decodeDirective(Tokens& tokens)
    {
        const std::string_view word = tokens.peek();
        if (tokens.takeIf(".loc")) {
            m_origin.file = m_module.fileName(static_cast<int>(literalBits(tokens.take())));
            m_origin.line = static_cast<int>(literalBits(tokens.peek()));
            tokens.skipLine();
            return;
        }
        if (tokens.takeIf(".reg")) {
            declareRegisters(tokens);
        } else if (word == ".param") {
            placeLocal(Declaration::read(tokens));
        } else if (word == ".local") {
            routine().variables = placeLocal(Declaration::read(tokens));
        } else if (word == ".shared") {
            const Declaration variable = Declaration::read(tokens);
            m_scopes.back().variables[variable.name] = {static_cast<std::uint32_t>(placeShared(variable))};
        }
        tokens.skipPast(";");
    }

    void declareRegisters(Tokens& tokens)
    {
        const bool isWide = bytesOfType(tokens.take()) == 8;
        while (tokens.peek() != ";") {
            const std::string_view name = tokens.take();
            if (tokens.peek() == "<") {
                m_scopes.back().families[name] = isWide;
                tokens.skipPast(">");
            } else {
                m_scopes.back().registers[name] = {m_program.registerCount++, isWide};
            }
        }
    }

    RegisterRef constant(std::uint64_t bits, bool isWide)
    {
        const auto [place, isNew] = m_constants.try_emplace({bits, isWide}, m_program.registerCount);
        if (isNew)
            m_program.constants.push_back({m_program.registerCount++, isWide, bits});
        return {place->second, isWide};
    }

    /// The register that holds an operand. A number or an address gets a constant one, as wide as `isWide` says.
    std::optional<RegisterRef> resolve(std::string_view name, bool isWide)
    {
        if (isLiteral(name) || name == "WARP_SZ")
            return constant(name == "WARP_SZ" ? warpLanes : literalBits(name), isWide);
        const std::string_view family = name.substr(0, name.find_last_not_of("0123456789") + 1);
        for (auto& scope : std::views::reverse(m_scopes)) {
            if (const auto known = scope.registers.find(name); known != scope.registers.end())
                return known->second;
            if (const auto kind = scope.families.find(family); kind != scope.families.end())
                return scope.registers[name] = {m_program.registerCount++, kind->second};
            if (const auto variable = scope.variables.find(name); variable != scope.variables.end())
                return constant(variable->second.offset, isWide);
        }
        if (const Declaration* variable = m_module.variable(name)) {
            const auto [place, isNew] = m_moduleVariables.try_emplace(variable);
            if (isNew)
                place->second =
                    variable->space == ".shared" ? placeShared(*variable) : m_options.placeGlobal(*variable);
            return constant(place->second, isWide);
        }
        const auto special = specialRegister(name);
        return special ? std::optional(RegisterRef{*special}) : std::nullopt;
    }

    void decodeStatement(Tokens& tokens)
    {
        std::optional<RegisterRef> guard = RegisterRef{Always};
        bool isInverted = false;
        if (tokens.takeIf("@")) {
            isInverted = tokens.takeIf("!");
            guard = resolve(tokens.take(), false);
        }
        m_origin.opcode = tokens.take();
        if (tokens.takeIf(":")) {
            m_labels[m_origin.opcode] = static_cast<std::int32_t>(m_program.code.size());
            return;
        }
        std::vector<Operand> operands;
        while (!tokens.takeIf(";"))
            operands.push_back(readOperand(tokens));

        const std::string opcode = refinedOpcode(operands);
        const auto [known, isNew] = m_opcodes.try_emplace(opcode);
        if (isNew)
            known->second = decodeOpcode(opcode, *m_program.lanes, m_options.multipliesWrongly);
        Instruction instruction = known->second;
        if (!guard || !bindOperands(instruction, opcode, operands))
            instruction.kind = Kind::Unknown;
        instruction.guard = guard ? guard->index : std::uint32_t{Always};
        instruction.guardInversion = isInverted ? allLanes : 0;
        m_program.code.push_back(instruction);
        m_program.origins.push_back(m_origin);
    }

    /// A move of a vector joins or splits a register.
    [[nodiscard]] std::string refinedOpcode(const std::vector<Operand>& operands) const
    {
        const std::string_view opcode = m_origin.opcode;
        if (opcode.starts_with("mov.") && operands.size() == 2 &&
            operands[0].names.size() + operands[1].names.size() == 3)
            return concat(operands[0].names.size() == 2 ? "unpack" : "pack", opcode.substr(3));
        return std::string(opcode);
    }

    /// Returns false for operands that the interpreter does not know.
    bool bindOperands(Instruction& instruction, std::string_view opcode, std::vector<Operand>& operands)
    {
        if (instruction.kind == Kind::Branch) {
            m_branches.emplace_back(m_program.code.size(), operands.empty() ? "" : operands[0].names.at(0));
            return true;
        }
        if (instruction.kind == Kind::Call)
            return bindCall(instruction, operands);
        if (opcode.starts_with("mov.") && operands.at(1).names.at(0).starts_with("%clock")) {
            instruction.kind = Kind::Clock;
            operands.pop_back();
        } else if (opcode.starts_with("red.")) {
            operands.insert(operands.begin(), Operand{{"_"}});
        } else if (instruction.kind == Kind::Shuffle) {
            operands.at(0).names.resize(2, "_");
        } else if (opcode.ends_with(".pred") && isLiteral(operands.back().names.at(0))) {
            operands.back().names = {literalBits(operands.back().names[0]) == 0 ? "0" : "-1"};
        }
        const bool hasVectors = (instruction.kind != Kind::Arithmetic && instruction.kind != Kind::RoundedArithmetic) ||
                                opcode.find("pack") != std::string_view::npos;
        int place = 0;
        return std::ranges::all_of(operands, [&](const Operand& operand) {
            if (operand.isAddress)
                return bindAddress(instruction, operand);
            return (hasVectors || operand.names.size() == 1) &&
                   std::ranges::all_of(operand.names, [&](std::string_view name) {
                       return bindValue(instruction, opcode, place++, name);
                   });
        });
    }

    bool bindAddress(Instruction& instruction, const Operand& operand)
    {
        const std::optional<RegisterRef> base = resolve(operand.names.front(), true);
        if (!base)
            return false;
        instruction.operands[Instruction::address] = base->index;
        instruction.hasWideAddress = base->isWide;
        instruction.offset = operand.offset;
        return true;
    }

    bool bindValue(Instruction& instruction, std::string_view opcode, int place, std::string_view name)
    {
        const std::optional<RegisterRef> value = resolve(name, isWideOperand(opcode, instruction, place));
        if (!value || place >= std::ssize(instruction.operands))
            return false;
        instruction.operands[place] = value->index;
        if (name == "_" || place > 1)
            return true;
        // Loads, stores and conversions of integers may use a register that is wider than their type.
        const bool isConversion = opcode.starts_with("cvt.");
        ValueType& type = isConversion && place == 1 ? instruction.sourceType : instruction.type;
        if (isConversion && (instruction.type.isFloat || instruction.sourceType.isFloat))
            return type.isInWideRegister == value->isWide;
        if (isConversion || instruction.kind == Kind::Load || instruction.kind == Kind::Store)
            type.isInWideRegister = value->isWide;
        return true;
    }

    bool bindCall(Instruction& instruction, const std::vector<Operand>& operands)
    {
        const auto extentsOf = [this](const Operand& list) {
            std::vector<Extent> extents;
            for (const std::string_view name : list.names) {
                const Extent variable = m_scopes.back().variables.at(name);
                extents.push_back({static_cast<std::uint32_t>(variable.offset - localWindow), variable.bytes});
            }
            return extents;
        };
        const bool hasResult = m_scopes.back().variables.contains(operands.at(0).names.at(0));
        const std::size_t name = hasResult ? 1 : 0;
        const std::optional<int> callee = routineOf(operands.at(name).names.at(0));
        if (!callee) // it is indirect, or one of the runtime's own, such as printf
            return false;
        if (std::ranges::count(routine().callees, *callee) == 0)
            routine().callees.push_back(*callee);
        instruction.offset = static_cast<std::int32_t>(m_program.calls.size());
        m_program.calls.push_back({*callee, hasResult ? extentsOf(operands[0]) : std::vector<Extent>(),
                                   name + 1 < operands.size() ? extentsOf(operands[name + 1]) : std::vector<Extent>()});
        return true;
    }

    const Module& m_module;
    const LinkOptions& m_options;
    Program m_program;
    std::vector<const Function*> m_functions; ///< by routine
    std::map<std::pair<std::uint64_t, bool>, std::uint32_t> m_constants;
    std::map<const Declaration*, std::uint64_t> m_moduleVariables;
    std::unordered_map<std::string, Instruction> m_opcodes;

    // These are of the function that is being decoded.
    std::size_t m_routine = 0;
    std::vector<Scope> m_scopes;
    std::unordered_map<std::string_view, std::int32_t> m_labels; ///< the empty one is the end
    std::vector<std::pair<std::size_t, std::string_view>> m_branches;
    Origin m_origin;
};

} // namespace

Program link(const Module& module, std::string_view kernel, const LinkOptions& options)
{
    try {
        return Linker(module, options).link(kernel);
    } catch (const std::out_of_range&) {
        throw Fault("the PTX has an instruction with too few operands", cudaErrorInvalidPtx);
    }
}

} // namespace warpfit::ptx
