#pragma once

#include "tests/gpu/ptx/card.h"

#include <atomic>

namespace warpfit::ptx {

/// The PTX of one of nvcc's objects, or some that was made at run time.
class Library {
public:
    explicit Library(std::function<std::string()> text) : m_text(std::move(text)) {}

    [[nodiscard]] const Module& module();

private:
    std::function<std::string()> m_text;
    std::mutex m_mutex;
    std::optional<Module> m_module;
};

/// The process's interpreted cards and the kernels that they can run, set up by the WARPFIT_PTX_ variables.
class Machine {
public:
    [[nodiscard]] static Machine& instance();
    Machine(const Machine&) = delete;
    Machine& operator=(const Machine&) = delete;

    [[nodiscard]] std::deque<Card>& cards() { return m_cards; }
    [[nodiscard]] Library& addLibrary(std::function<std::string()> text);
    /// Makes a kernel known by `handle`, or by the handle that this returns if that is null.
    const void* addKernel(Library& library, const char* symbol, const void* handle);
    /// Throws Fault for an unknown handle.
    [[nodiscard]] const KernelEntry& kernel(const void* handle);
    /// Counts a launch, and says whether it is the one that is to fail.
    [[nodiscard]] bool nextLaunchTimesOut() { return ++m_launches == m_failingLaunch; }

    /// What WARPFIT_PTX_STATS gets at exit, as JSON.
    [[nodiscard]] std::string counts() const;

private:
    Machine();
    ~Machine();

    std::deque<Card> m_cards;
    std::optional<std::string> m_wrongKernels; ///< what the names of those that multiply wrongly contain
    std::int64_t m_failingLaunch = 0;
    std::atomic<std::int64_t> m_launches = 0;
    std::mutex m_mutex;
    std::deque<Library> m_libraries;
    std::deque<KernelEntry> m_kernels;
    std::map<const void*, const KernelEntry*> m_handles;
};

} // namespace warpfit::ptx
