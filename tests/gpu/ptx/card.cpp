#include "tests/gpu/ptx/card.h"

#include "core/base/checksum.h"
#include "core/base/text.h"

#include <algorithm>
#include <cstring>

namespace warpfit::ptx {
namespace {

constexpr const char* aCopy = "a copy ";

std::string subjectOf(const KernelEntry& entry)
{
    return concat("kernel ", entry.name, ": ");
}

void requireOnHost(const void* pointer)
{
    if (GlobalMemory::cardOf(reinterpret_cast<std::uint64_t>(pointer)))
        throw Fault("uses a card's pointer on the host");
}

std::vector<std::byte> packedArguments(const Program& program, void** arguments)
{
    std::vector<std::byte> packed;
    for (const Extent& parameter : program.routines.front().parameters) {
        packed.resize(parameter.offset + parameter.bytes);
        std::memcpy(&packed[parameter.offset], *arguments++, parameter.bytes);
    }
    return packed;
}

} // namespace

Card::Lock Card::takeTurn()
{
    Lock lock(m_mutex);
    if (m_fault)
        throw Fault(*m_fault);
    return lock;
}

void Card::fail(const Fault& fault)
{
    const Lock lock = takeTurn();
    m_fault = fault;
    throw Fault(fault);
}

void Card::reset()
{
    const Lock lock(m_mutex);
    m_fault.reset();
}

void Card::attempt(const std::string& subject, const std::function<void()>& work)
{
    try {
        work();
    } catch (const Fault& fault) {
        fail(Fault(subject + fault.what(), fault.status));
    }
}

std::uint64_t Card::allocate(std::size_t bytes)
{
    const Lock lock = takeTurn();
    if (bytes > freeBytes())
        throw std::bad_alloc();
    return m_memory.allocate(bytes);
}

void Card::free(std::uint64_t address)
{
    const Lock lock(m_mutex);
    drain();
    attempt("cudaFree ", [&] { m_memory.free(address); });
}

std::size_t Card::freeBytes()
{
    const Lock lock = takeTurn();
    return totalBytes - m_memory.usedBytes() - m_localBytes;
}

Stream& Card::createStream()
{
    const Lock lock = takeTurn();
    return m_streams.emplace_back(Stream{*this});
}

void Card::destroyStream(Stream& stream)
{
    const Lock lock(m_mutex);
    run(stream);
    m_streams.remove_if([&stream](const Stream& one) { return &one == &stream; });
}

void Card::synchronize(Stream& stream)
{
    const Lock lock(m_mutex);
    run(stream);
    static_cast<void>(takeTurn());
}

void Card::drain()
{
    const Lock lock(m_mutex);
    run(m_defaultStream);
    for (Stream& stream : m_streams)
        run(stream);
}

void Card::run(Stream& stream)
{
    try {
        for (; !stream.queue.empty() && !m_fault; stream.queue.pop_front())
            stream.queue.front()();
    } catch (const Fault& fault) {
        m_fault = fault;
    }
    stream.queue.clear();
}

void Card::enqueue(Stream& stream, std::string subject, std::function<void()> work)
{
    const Lock lock = takeTurn();
    stream.queue.emplace_back([this, subject = std::move(subject), work = std::move(work)] { attempt(subject, work); });
}

std::byte* Card::bytesForHost(std::uint64_t address, std::size_t bytes, Access access)
{
    const auto [memory, offset] = m_memory.locate(address);
    return memory.forHost(offset, bytes, access);
}

void Card::upload(Stream& stream, std::uint64_t to, const void* from, std::size_t bytes)
{
    attempt(aCopy, [from] { requireOnHost(from); });
    const std::span source(static_cast<const std::byte*>(from), bytes);
    enqueue(stream, aCopy, [this, to, source, checksum = checksumOf(source)] {
        if (checksumOf(source) != checksum)
            throw Fault("reads host memory that was changed or freed before its stream was waited for");
        std::ranges::copy(source, bytesForHost(to, source.size(), Access::Write));
        m_bytesToCard += source.size();
    });
}

void Card::download(Stream& stream, void* to, std::uint64_t from, std::size_t bytes)
{
    enqueue(stream, aCopy, [=, this] {
        requireOnHost(to);
        std::memcpy(to, bytesForHost(from, bytes, Access::Read), bytes);
        m_bytesFromCard += bytes;
    });
}

void Card::fill(Stream& stream, std::uint64_t address, int value, std::size_t bytes)
{
    enqueue(stream, "a memset ", [=, this] { std::memset(bytesForHost(address, bytes, Access::Write), value, bytes); });
}

void Card::launch(Stream& stream, const KernelEntry& entry, const LaunchShape& shape, void** arguments, bool timesOut)
{
    const Lock lock = takeTurn();
    Kernel& kernel = kernelOf(entry);
    const std::size_t localBytes = kernel.program().stackBytes * multiprocessors * threadsPerMultiprocessor;
    if (localBytes > m_localBytes + freeBytes())
        throw std::bad_alloc();
    m_localBytes = std::max(m_localBytes, localBytes);
    enqueue(stream, subjectOf(entry),
            [this, &kernel, shape, timesOut, parameters = packedArguments(kernel.program(), arguments)] {
                if (timesOut)
                    throw Fault("the launch timed out and was terminated", cudaErrorLaunchTimeout);
                kernel.run(shape, parameters, m_memory, m_time);
            });
}

const Program& Card::programOf(const KernelEntry& entry)
{
    const Lock lock = takeTurn();
    return kernelOf(entry).program();
}

Kernel& Card::kernelOf(const KernelEntry& entry)
{
    if (!m_kernels.contains(&entry)) {
        const LinkOptions options{[this](const Declaration& variable) { return placeGlobal(variable); },
                                  entry.multipliesWrongly};
        attempt(subjectOf(entry), [&] { m_kernels.try_emplace(&entry, link(entry.module(), entry.symbol, options)); });
    }
    return m_kernels.at(&entry);
}

std::uint64_t Card::placeGlobal(const Declaration& variable)
{
    const auto [place, isNew] = m_globals.try_emplace(&variable);
    if (isNew) {
        place->second = m_memory.allocate(variable.bytes);
        std::ranges::copy(variable.initialValue, bytesForHost(place->second, variable.bytes, Access::Write));
    }
    return place->second;
}

void Card::addCounts(std::map<std::string, KernelCounts>& counts) const
{
    for (const auto& [entry, kernel] : m_kernels) {
        if (kernel.counts().launches > 0)
            counts[entry->name].add(kernel.counts());
    }
}

} // namespace warpfit::ptx
