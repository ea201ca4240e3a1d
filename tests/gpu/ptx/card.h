#pragma once

#include "tests/gpu/ptx/fault.h"
#include "tests/gpu/ptx/kernel.h"

#include <deque>
#include <list>
#include <mutex>

namespace warpfit::ptx {

/// A kernel as the host knows it.
struct KernelEntry {
    std::function<const Module&()> module; ///< which is read when it is first needed
    std::string symbol;
    std::string name; ///< for people
    bool multipliesWrongly = false;
};

class Card;

/// Work that runs only when it is waited for.
struct Stream {
    Card& card;
    std::deque<std::function<void()>> queue;
};

/// One interpreted card. Its functions throw Fault, and once it has failed they all throw that one. Any thread may call
/// them; they take turns.
class Card {
public:
    static constexpr int multiprocessors = 16;
    static constexpr int threadsPerMultiprocessor = 2048;
    static constexpr std::size_t totalBytes = std::size_t{8} << 30U;

    explicit Card(int index) : m_memory(index) {}

    [[nodiscard]] std::uint64_t allocate(std::size_t bytes);
    void free(std::uint64_t address);
    [[nodiscard]] std::size_t freeBytes();

    [[nodiscard]] Stream& createStream();
    void destroyStream(Stream& stream);
    [[nodiscard]] Stream& defaultStream() { return m_defaultStream; }
    void synchronize(Stream& stream);
    /// Runs all its streams. A fault is kept for the next call.
    void drain();

    void upload(Stream& stream, std::uint64_t to, const void* from, std::size_t bytes);
    void download(Stream& stream, void* to, std::uint64_t from, std::size_t bytes);
    void fill(Stream& stream, std::uint64_t address, int value, std::size_t bytes);
    /// If `timesOut`, the launch fails as when a display's watchdog ends it.
    void launch(Stream& stream, const KernelEntry& entry, const LaunchShape& shape, void** arguments, bool timesOut);
    [[nodiscard]] const Program& programOf(const KernelEntry& entry);

    [[noreturn]] void fail(const Fault& fault);
    /// Makes a failed card usable again, which no real one is.
    void reset();

    /// Adds its kernels' counts, by their names.
    void addCounts(std::map<std::string, KernelCounts>& counts) const;
    [[nodiscard]] std::uint64_t bytesToCard() const { return m_bytesToCard; }
    [[nodiscard]] std::uint64_t bytesFromCard() const { return m_bytesFromCard; }

private:
    using Lock = std::unique_lock<std::recursive_mutex>;

    /// Throws if the card has failed.
    [[nodiscard]] Lock takeTurn();
    /// Calls `work`, and if that throws a Fault, fails the card with `subject` before the message.
    void attempt(const std::string& subject, const std::function<void()>& work);
    void enqueue(Stream& stream, std::string subject, std::function<void()> work);
    void run(Stream& stream);
    [[nodiscard]] Kernel& kernelOf(const KernelEntry& entry);
    [[nodiscard]] std::uint64_t placeGlobal(const Declaration& variable);
    [[nodiscard]] std::byte* bytesForHost(std::uint64_t address, std::size_t bytes, Access access);

    std::recursive_mutex m_mutex;
    std::optional<Fault> m_fault;
    GlobalMemory m_memory;
    std::size_t m_localBytes = 0; ///< that a driver would have set aside for the stacks of all resident threads
    Timeline m_time;
    Stream m_defaultStream{*this};
    std::list<Stream> m_streams;
    std::map<const KernelEntry*, Kernel> m_kernels;
    std::map<const Declaration*, std::uint64_t> m_globals;
    std::uint64_t m_bytesToCard = 0;
    std::uint64_t m_bytesFromCard = 0;
};

} // namespace warpfit::ptx
