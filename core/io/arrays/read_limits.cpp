#include "core/io/arrays/read_limits.h"

#include "core/base/system.h"

#include <algorithm>
#include <mutex>
#include <vector>

namespace warpfit {
namespace {

struct GuardedLimits {
    std::mutex mutex;
    std::vector<const ReadLimits*> all;
};

GuardedLimits& guardedLimits()
{
    static GuardedLimits limits;
    return limits;
}

} // namespace

ReadLimits ReadLimits::current()
{
    static const std::size_t defaultBudget = availableMemoryBytes() / 2;
    auto& [mutex, all] = guardedLimits();
    const std::scoped_lock lock(mutex);
    return all.empty() ? ReadLimits{defaultBudget} : *std::ranges::min(all, {}, &ReadLimits::budgetBytes);
}

ReadLimitsGuard::ReadLimitsGuard(ReadLimits limits) : m_limits(std::move(limits))
{
    const std::scoped_lock lock(guardedLimits().mutex);
    guardedLimits().all.push_back(&m_limits);
}

ReadLimitsGuard::~ReadLimitsGuard()
{
    const std::scoped_lock lock(guardedLimits().mutex);
    std::erase(guardedLimits().all, &m_limits);
}

} // namespace warpfit
