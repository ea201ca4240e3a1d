// A warp's loads, stores and atomics. Most use one address in all their lanes, and are checked once.

#include "tests/gpu/ptx/fault.h"
#include "tests/gpu/ptx/warp.h"

#include <bit>
#include <cstring>

namespace warpfit::ptx {
namespace {

bool isIn(std::uint64_t window, std::uint64_t address)
{
    return address - window < windowBytes;
}

int bytesOf(const Instruction& instruction)
{
    return instruction.type.bytes * instruction.count;
}

bool isLocal(const Instruction& instruction, std::uint64_t address)
{
    return isIn(localWindow, address) && instruction.space != Space::Global && instruction.space != Space::Shared;
}

template <class T>
std::uint64_t readAs(const std::byte* bytes)
{
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return static_cast<std::uint64_t>(value); // NOLINT(bugprone-signed-char-misuse): the sign is wanted
}

std::uint64_t read(const std::byte* bytes, ValueType type)
{
    if (type.bytes == 8)
        return readAs<std::uint64_t>(bytes);
    if (type.bytes == 4)
        return type.isSigned ? readAs<std::int32_t>(bytes) : readAs<std::uint32_t>(bytes);
    if (type.bytes == 2)
        return type.isSigned ? readAs<std::int16_t>(bytes) : readAs<std::uint16_t>(bytes);
    return type.isSigned ? readAs<std::int8_t>(bytes) : readAs<std::uint8_t>(bytes);
}

void write(std::byte* bytes, int count, std::uint64_t value)
{
    if (count == 8) // the usual sizes are constants, so that no function is called
        std::memcpy(bytes, &value, 8);
    else if (count == 4)
        std::memcpy(bytes, &value, 4);
    else
        std::memcpy(bytes, &value, count);
}

std::uint64_t floatSum(std::uint64_t a, std::uint64_t b, int bytes)
{
    if (bytes == 8)
        return std::bit_cast<std::uint64_t>(std::bit_cast<double>(a) + std::bit_cast<double>(b));
    const auto single = [](std::uint64_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); };
    return std::bit_cast<std::uint32_t>(single(a) + single(b));
}

/// What an atomic leaves in memory. The values have been widened as their type says.
std::uint64_t updated(const Instruction& instruction, std::uint64_t old, std::uint64_t value, std::uint64_t swapped)
{
    const bool isLess =
        instruction.type.isSigned ? static_cast<std::int64_t>(value) < static_cast<std::int64_t>(old) : value < old;
    switch (static_cast<AtomicOperation>(instruction.variant)) {
    case AtomicOperation::Add:
        return instruction.type.isFloat ? floatSum(old, value, instruction.type.bytes) : old + value;
    case AtomicOperation::Min:
        return isLess ? value : old;
    case AtomicOperation::Max:
        return isLess ? old : value;
    case AtomicOperation::And:
        return old & value;
    case AtomicOperation::Or:
        return old | value;
    case AtomicOperation::Xor:
        return old ^ value;
    case AtomicOperation::CompareAndSwap:
        return old == value ? swapped : old;
    case AtomicOperation::Exchange:
        break;
    }
    return value;
}

} // namespace

std::uint64_t Warp::addressIn(const Instruction& instruction, int lane)
{
    m_lastLane = lane;
    const Register& base = operand(instruction, Instruction::address);
    const std::uint64_t address =
        instruction.hasWideAddress ? base.wide[lane] + instruction.offset : base.narrow.lane[lane] + instruction.offset;
    if ((address & (bytesOf(instruction) - 1)) != 0)
        throw Fault("uses a misaligned address", cudaErrorMisalignedAddress);
    return address;
}

bool Warp::hasOneAddress(const Instruction& instruction, Mask lanes) const
{
    return std::has_single_bit(lanes) ||
           m_lanes.isUniform(operand(instruction, Instruction::address), instruction.hasWideAddress, lanes);
}

std::uint32_t Warp::localOffset(const Instruction& instruction, std::uint64_t address) const
{
    const auto offset = static_cast<std::uint32_t>(address - localWindow);
    const std::vector<std::uint16_t>& owners = m_program.localOwners;
    const std::size_t last = offset + bytesOf(instruction) - 1;
    if (last >= owners.size() || owners[offset] == Program::noRoutine || owners[last] != owners[offset])
        throw Fault("is out of bounds of its local memory");
    if (m_isRunning[owners[offset]] == 0)
        throw Fault("uses the local memory of a function that has returned");
    return offset;
}

std::byte* Warp::localBytes(std::uint32_t offset, int lane)
{
    return reinterpret_cast<std::byte*>(&m_local[offset / 4].lane[lane]) + offset % 4;
}

std::byte* Warp::bytesAt(const Instruction& instruction, std::uint64_t address, Access access, int lane)
{
    const Space space = instruction.space;
    if (space == Space::Shared || (space == Space::Generic && isIn(sharedWindow, address)))
        return m_context->shared.access(address - sharedWindow, bytesOf(instruction), access, lane, m_context->time);
    if (space == Space::Local || space == Space::Parameter || (address >= sharedWindow && address < 4 * windowBytes))
        throw Fault("is out of bounds of its state space", cudaErrorInvalidAddressSpace);
    const auto [memory, offset] = m_context->global.locate(address);
    return memory.access(offset, bytesOf(instruction), access, lane, m_context->time);
}

std::byte* Warp::inOneAllocation(const Instruction& instruction, Mask lanes, Access access, std::uint64_t* offsets)
{
    const std::uint64_t first = addressIn(instruction, std::countr_zero(lanes));
    const bool mayBeGlobal = instruction.space == Space::Global || instruction.space == Space::Generic;
    if (instruction.count > 1 || !mayBeGlobal || !GlobalMemory::cardOf(first))
        return nullptr;
    const auto [memory, offset] = m_context->global.locate(first);
    const std::uint64_t start = first - offset - instruction.offset;
    const Register& addresses = operand(instruction, Instruction::address);
    std::uint64_t bits = 0;
    forEachLane(lanes, [&](int lane) { bits |= offsets[lane] = addresses.wide[lane] - start; });
    if (bits >> 32U != 0 || bits % instruction.type.bytes != 0)
        return nullptr;
    return memory.accessAll(offsets, lanes, instruction.type.bytes, access, m_context->time, m_lastLane);
}

const std::byte* Warp::readable(const Instruction& instruction, std::uint64_t address, int lane)
{
    if (!isIn(parameterWindow, address) ||
        (instruction.space != Space::Generic && instruction.space != Space::Parameter))
        return bytesAt(instruction, address, Access::Read, lane);
    if (address - parameterWindow + bytesOf(instruction) > m_context->parameters.size())
        throw Fault("is out of bounds of the kernel's parameters");
    return &m_context->parameters[address - parameterWindow];
}

void Warp::load(const Instruction& instruction, Mask lanes)
{
    const ValueType type = instruction.type;
    if (hasOneAddress(instruction, lanes)) {
        const int first = std::countr_zero(lanes);
        const std::uint64_t address = addressIn(instruction, first);
        if (isLocal(instruction, address)) {
            const std::uint32_t offset = localOffset(instruction, address);
            for (int i = 0; i < instruction.count; ++i)
                m_lanes.loadLocal(operand(instruction, i), type, m_local.get(), offset + i * type.bytes, lanes);
            return;
        }
        const std::byte* bytes = readable(instruction, address, std::has_single_bit(lanes) ? first : severalLanes);
        for (int i = 0; i < instruction.count; ++i, bytes += type.bytes)
            m_lanes.broadcast(operand(instruction, i), type.isInWideRegister, read(bytes, type), lanes);
        return;
    }
    std::uint64_t offsets[warpLanes];
    if (const std::byte* bytes = inOneAllocation(instruction, lanes, Access::Read, offsets)) {
        Register& to = operand(instruction, 0);
        return forEachLane(
            lanes, [&](int lane) { setValue(to, type.isInWideRegister, lane, read(bytes + offsets[lane], type)); });
    }
    forEachLane(lanes, [&](int lane) {
        const std::uint64_t address = addressIn(instruction, lane);
        const std::byte* bytes = isLocal(instruction, address) ? nullptr : readable(instruction, address, lane);
        std::uint32_t offset = bytes ? 0 : localOffset(instruction, address);
        for (int i = 0; i < instruction.count; ++i, offset += type.bytes) {
            std::uint64_t value = 0;
            if (bytes)
                value = read(bytes + offset, type);
            else if (type.bytes == 8)
                value = read(localBytes(offset, lane), {}) | read(localBytes(offset + 4, lane), {}) << 32U;
            else
                value = read(localBytes(offset, lane), type);
            setValue(operand(instruction, i), type.isInWideRegister, lane, value);
        }
    });
}

void Warp::store(const Instruction& instruction, Mask lanes)
{
    const ValueType type = instruction.type;
    const std::uint64_t first = addressIn(instruction, std::countr_zero(lanes));
    m_counts.localStores += isLocal(instruction, first) && instruction.space != Space::Parameter ? 1 : 0;
    if (isLocal(instruction, first) && hasOneAddress(instruction, lanes)) {
        const std::uint32_t offset = localOffset(instruction, first);
        for (int i = 0; i < instruction.count; ++i)
            m_lanes.storeLocal(operand(instruction, i), type, m_local.get(), offset + i * type.bytes, lanes);
        return;
    }
    std::uint64_t offsets[warpLanes];
    if (std::byte* bytes = inOneAllocation(instruction, lanes, Access::Write, offsets)) {
        const Register& from = operand(instruction, 0);
        return forEachLane(lanes, [&](int lane) {
            write(bytes + offsets[lane], type.bytes, valueIn(from, type.isInWideRegister, lane));
        });
    }
    forEachLane(lanes, [&](int lane) {
        const std::uint64_t address = addressIn(instruction, lane);
        std::byte* bytes = isLocal(instruction, address) ? nullptr : bytesAt(instruction, address, Access::Write, lane);
        std::uint32_t offset = bytes ? 0 : localOffset(instruction, address);
        for (int i = 0; i < instruction.count; ++i, offset += type.bytes) {
            const std::uint64_t value = valueIn(operand(instruction, i), type.isInWideRegister, lane);
            if (bytes) {
                write(bytes + offset, type.bytes, value);
            } else if (type.bytes == 8) {
                write(localBytes(offset, lane), 4, value);
                write(localBytes(offset + 4, lane), 4, value >> 32U);
            } else {
                write(localBytes(offset, lane), type.bytes, value);
            }
        }
    });
}

void Warp::atomic(const Instruction& instruction, Mask lanes)
{
    const ValueType type = instruction.type;
    // The lanes go from the highest, so that a kernel that counts on their order shows it.
    for (int lane = warpLanes - 1; lane >= 0; --lane) {
        if ((lanes >> lane & 1U) == 0)
            continue;
        const auto widened = [&](int place) {
            const std::uint64_t bits = valueIn(operand(instruction, place), type.isInWideRegister, lane);
            return read(reinterpret_cast<const std::byte*>(&bits), type);
        };
        std::byte* bytes = bytesAt(instruction, addressIn(instruction, lane), Access::Atomic, lane);
        const std::uint64_t old = read(bytes, type);
        write(bytes, type.bytes, updated(instruction, old, widened(1), widened(2)));
        setValue(operand(instruction, 0), type.isInWideRegister, lane, old);
    }
}

} // namespace warpfit::ptx
