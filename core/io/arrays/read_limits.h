#pragma once

#include <cstddef>
#include <filesystem>

namespace warpfit {

/// What the readers of arrays may use to hold data that they had to unpack before it was asked for.
struct ReadLimits {
    std::size_t budgetBytes = 0;         ///< the job's whole budget of memory
    std::filesystem::path scratchFolder; ///< empty if nothing may be unpacked to disk

    /// The part of the budget for the caches of all open files together.
    [[nodiscard]] std::size_t cacheBytes() const { return budgetBytes / 4; }

    /// Those of the running job with the smallest budget. With no job, they are the default budget and no folder.
    [[nodiscard]] static ReadLimits current();
};

/// Holds the readers to a job's limits while it lives. The caches belong to the process, because one for each of a
/// job's files would grow with their number.
class ReadLimitsGuard {
public:
    explicit ReadLimitsGuard(ReadLimits limits);
    ~ReadLimitsGuard();
    ReadLimitsGuard(const ReadLimitsGuard&) = delete;
    ReadLimitsGuard& operator=(const ReadLimitsGuard&) = delete;

private:
    ReadLimits m_limits;
};

} // namespace warpfit
