#include "tests/gpu/ptx/warp.h"

#include "core/base/text.h"
#include "tests/gpu/ptx/fault.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cstring>

namespace warpfit::ptx {
namespace {

__extension__ using UInt128 = unsigned __int128;

/// The lane that a shuffle reads, if that is within its segment. `limits` is the instruction's operand c.
std::optional<int> shuffleSource(ShuffleMode mode, int lane, int distance, int limits)
{
    const int segment = limits >> 8 & 31;
    const int first = lane & segment;
    const int limit = first | (limits & 31 & ~segment);
    int source = first | (distance & ~segment);
    if (mode == ShuffleMode::Up)
        return lane - distance >= limit ? std::optional(lane - distance) : std::nullopt;
    if (mode != ShuffleMode::Index)
        source = mode == ShuffleMode::Down ? lane + distance : lane ^ distance;
    return source <= limit ? std::optional(source) : std::nullopt;
}

void setPredicate(Register& to, Mask values, Mask lanes)
{
    to.predicate = (to.predicate & ~lanes) | (values & lanes);
}

} // namespace

Warp::Warp(const Program& program)
    : m_program(program), m_lanes(*program.lanes),
      m_registers(std::make_unique_for_overwrite<Register[]>(program.registerCount)),
      m_local(std::make_unique_for_overwrite<Row[]>(program.localOwners.size() / 4 + 1))
{
    for (const Constant& constant : program.constants)
        m_lanes.broadcast(m_registers[constant.index], constant.isWide, constant.bits, allLanes);
    m_registers[Always].predicate = allLanes;
    forEachLane(allLanes, [this](int lane) { setValue(m_registers[LaneIndex], false, lane, lane); });
}

void Warp::start(LaunchContext& context, uint3 block, unsigned firstThread)
{
    const auto setAll = [this](FixedRegister first, uint3 value) {
        for (int axis = 0; const unsigned part : {value.x, value.y, value.z})
            m_lanes.broadcast(m_registers[first + axis++], false, part, allLanes);
    };
    setAll(BlockIndex, block);
    setAll(BlockSize, context.block);
    setAll(GridSize, context.grid);
    const dim3 size = context.block;
    m_living = 0;
    for (unsigned lane = 0, thread = firstThread; lane < warpLanes && thread < size.x * size.y * size.z;
         ++lane, ++thread) {
        m_living |= 1U << lane;
        for (int axis = 0; const unsigned part : {thread % size.x, thread / size.x % size.y, thread / size.x / size.y})
            m_registers[ThreadIndex + axis++].narrow.lane[lane] = part;
    }
    m_context = &context;
    m_counts = {};
    m_waiting.clear();
    m_isRunning.assign(m_program.routines.size(), 0);
    m_path.lanes = m_living;
    enter(0);
}

bool Warp::run()
{
    try {
        return runPaths();
    } catch (const Fault& fault) {
        const Origin& origin = m_program.origins[m_path.next - 1];
        const int lane = (m_path.lanes >> m_lastLane & 1U) != 0 ? m_lastLane : std::countr_zero(m_path.lanes);
        throw Fault(concat("thread ", m_registers[ThreadIndex].narrow.lane[lane], " of block ",
                           m_registers[BlockIndex].narrow.lane[lane], " ", fault.what(), " (", origin.opcode,
                           origin.file.empty() ? "" : concat(" at ", origin.file, ":", origin.line), ")"),
                    fault.status);
    }
}

bool Warp::runPaths()
{
    const Instruction* code = m_program.code.data();
    Register* registers = m_registers.get();
    for (;;) {
        while (m_path.next == m_path.join || m_path.lanes == 0) {
            if (!resume())
                return true;
        }
        // The path's lanes stay the same up to its next instruction of control, so they are counted in one go.
        const std::uint64_t before = m_counts.instructions;
        const Mask active = m_path.lanes;
        const Instruction* instruction = nullptr;
        Mask lanes = 0;
        do {
            instruction = &code[m_path.next++];
            ++m_counts.instructions;
            lanes = (registers[instruction->guard].predicate ^ instruction->guardInversion) & active;
            if (lanes != 0 && instruction->kind == Kind::Arithmetic)
                instruction->operation(*instruction, registers, lanes);
            else if (lanes != 0)
                execute(*instruction, lanes);
        } while (m_path.lanes == active && m_path.next != m_path.join && instruction->kind != Kind::Barrier);
        m_counts.activeLanes += (m_counts.instructions - before) * std::popcount(active);
        if (instruction->kind == Kind::Barrier && lanes != 0)
            return false;
    }
}

bool Warp::resume()
{
    if (m_waiting.empty())
        return false;
    m_path = m_waiting.back();
    m_waiting.pop_back();
    m_path.lanes &= m_living;
    if (const CallSite* site = m_path.call) {
        copyAll(site->results, m_program.routines[site->routine].results, m_path.callers);
        m_isRunning[site->routine] = 0;
    }
    return true;
}

void Warp::execute(const Instruction& instruction, Mask lanes)
{
    switch (instruction.kind) {
    case Kind::Arithmetic:
    case Kind::RoundedArithmetic:
        std::fesetround(instruction.variant);
        instruction.operation(instruction, m_registers.get(), lanes);
        std::fesetround(FE_TONEAREST);
        return;
    case Kind::CarryArithmetic:
        return addWithCarry(instruction, lanes);
    case Kind::Load:
        return load(instruction, lanes);
    case Kind::Store:
        return store(instruction, lanes);
    case Kind::Atomic:
        return atomic(instruction, lanes);
    case Kind::Branch:
        return branch(instruction, lanes);
    case Kind::Call:
        return call(m_program.calls[instruction.offset], lanes);
    case Kind::Exit:
        m_living &= ~lanes;
        m_path.lanes &= ~lanes;
        return;
    case Kind::Barrier:
        return requireTogether(allLanes, lanes, "barrier");
    case Kind::WarpBarrier:
        requireTogether(operand(instruction, 0).narrow.lane[std::countr_zero(lanes)], lanes, "barrier");
        ++m_context->time.now;
        return;
    case Kind::Shuffle:
        return shuffle(instruction, lanes);
    case Kind::Vote:
        return vote(instruction, lanes);
    case Kind::ActiveMask:
        return m_lanes.broadcast(operand(instruction, 0), false, lanes, lanes);
    case Kind::Clock:
        return m_lanes.broadcast(operand(instruction, 0), instruction.type.isInWideRegister,
                                 m_counts.instructions * cyclesPerInstruction, lanes);
    case Kind::Fence:
        return;
    case Kind::Trap:
        throw Fault("traps", cudaErrorLaunchFailure);
    case Kind::Unknown:
        throw Fault("meets an unknown instruction", cudaErrorIllegalInstruction);
    }
}

void Warp::branch(const Instruction& instruction, Mask taken)
{
    if (taken == m_path.lanes) {
        m_path.next = instruction.offset;
        return;
    }
    if (instruction.join != m_path.join)
        m_waiting.push_back({instruction.join, m_path.join, m_path.lanes});
    m_waiting.push_back({instruction.offset, instruction.join, taken});
    m_path = {m_path.next, instruction.join, m_path.lanes & ~taken};
}

void Warp::call(const CallSite& site, Mask lanes)
{
    copyAll(m_program.routines[site.routine].parameters, site.arguments, lanes);
    m_waiting.push_back({m_path.next, m_path.join, m_path.lanes, &site, lanes});
    m_path.lanes = lanes;
    enter(site.routine);
}

void Warp::enter(int routine)
{
    const Routine& entered = m_program.routines[routine];
    // Copying a struct with unset members is no fault, so local memory is not checked. It starts as NaN instead.
    std::memset(&m_local[entered.variables.offset / 4], 0xFF, (entered.variables.bytes + 3) / 4 * sizeof(Row));
    m_isRunning[routine] = 1;
    m_path = {entered.first, entered.end, m_path.lanes};
}

void Warp::copyAll(std::span<const Extent> to, std::span<const Extent> from, Mask lanes)
{
    for (std::size_t i = 0; i < std::min(to.size(), from.size()); ++i)
        m_lanes.copyRows(&m_local[to[i].offset / 4], &m_local[from[i].offset / 4], (to[i].bytes + 3) / 4, lanes);
}

void Warp::requireTogether(Mask expected, Mask present, const char* what) const
{
    const std::int32_t end = m_program.routines.front().end;
    Mask absent = expected & m_living & ~present;
    bool isAnyElsewhere = (absent & m_path.lanes) != 0 || (present & ~expected) != 0;
    for (auto path = m_waiting.rbegin(); path != m_waiting.rend() && absent != 0; ++path) {
        const Instruction& next = m_program.code[path->next];
        const bool isLeaving =
            path->next == end || (next.kind == Kind::Branch && next.guard == Always && next.offset == end);
        isAnyElsewhere = isAnyElsewhere || ((path->lanes & absent) != 0 && !isLeaving);
        absent &= ~path->lanes;
    }
    if (isAnyElsewhere)
        throw Fault(concat("comes to a ", what, " that other threads of its warp miss"), cudaErrorLaunchFailure);
}

void Warp::shuffle(const Instruction& instruction, Mask lanes)
{
    requireTogether(operand(instruction, 5).narrow.lane[std::countr_zero(lanes)], lanes, "shuffle");
    const Row values = operand(instruction, 2).narrow;
    Mask inRange = 0;
    forEachLane(lanes, [&](int lane) {
        const std::optional<int> source =
            shuffleSource(static_cast<ShuffleMode>(instruction.variant), lane,
                          static_cast<int>(operand(instruction, 3).narrow.lane[lane] & 31U),
                          static_cast<int>(operand(instruction, 4).narrow.lane[lane]));
        // What a lane that is not there gives is undefined. It is made a NaN.
        const int from = source.value_or(lane);
        operand(instruction, 0).narrow.lane[lane] = (lanes >> from & 1U) != 0 ? values.lane[from] : ~0U;
        inRange |= source ? 1U << lane : 0;
    });
    setPredicate(operand(instruction, 1), inRange, lanes);
}

void Warp::vote(const Instruction& instruction, Mask lanes)
{
    requireTogether(operand(instruction, 2).narrow.lane[std::countr_zero(lanes)], lanes, "vote");
    const Mask ayes = operand(instruction, 1).predicate & lanes;
    const auto mode = static_cast<VoteMode>(instruction.variant);
    if (mode == VoteMode::Ballot)
        m_lanes.broadcast(operand(instruction, 0), false, ayes, lanes);
    else
        setPredicate(operand(instruction, 0), (mode == VoteMode::All ? ayes == lanes : ayes != 0) ? allLanes : 0,
                     lanes);
}

void Warp::addWithCarry(const Instruction& instruction, Mask lanes)
{
    const bool isWide = instruction.type.isInWideRegister;
    const unsigned width = isWide ? 64 : 32;
    const auto operation = static_cast<CarryOperation>(instruction.variant);
    Mask carries = 0;
    forEachLane(lanes, [&](int lane) {
        const auto value = [&](int place) -> UInt128 { return valueIn(operand(instruction, place), isWide, lane); };
        const unsigned carry = instruction.takesCarry ? m_registers[Carry].predicate >> lane & 1U : 0;
        UInt128 sum = 0;
        if (operation == CarryOperation::Add)
            sum = value(1) + value(2) + carry;
        else if (operation == CarryOperation::Subtract)
            sum = value(1) - value(2) - carry;
        else if (operation == CarryOperation::MultiplyLow)
            sum = value(1) * value(2) % (UInt128{1} << width) + value(3) + carry;
        else
            sum = (value(1) * value(2) >> width) + value(3) + carry;
        setValue(operand(instruction, 0), isWide, lane, static_cast<std::uint64_t>(sum));
        carries |= static_cast<Mask>(sum >> width & 1U) << lane;
    });
    if (instruction.setsCarry)
        setPredicate(m_registers[Carry], carries, lanes);
}

} // namespace warpfit::ptx
