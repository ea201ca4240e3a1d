#pragma once

// Whether a job and its input are those of an earlier run.

#include "core/io/json.h"
#include "core/job/settings.h"

namespace warpfit {

/// The first key at which two jobs differ in a way that could change the result. Files count by name, not by folder.
[[nodiscard]] std::optional<std::string> firstDifference(const Settings& a, const Settings& b);

/// A checksum of what `firstDifference` compares, and of the sizes and times of the files that the job names.
[[nodiscard]] std::string jobDigest(const Settings& settings);

/// The files that a run reads, as they were when it began.
class InputStamps {
public:
    /// Those that the job names.
    explicit InputStamps(const Settings& settings);

    void add(const std::filesystem::path& path);
    /// Their names, sizes and times, and checksums of as many as can be read in a moment.
    [[nodiscard]] Json json() const;
    /// How they differ from an earlier `json`, if they do.
    [[nodiscard]] std::optional<std::string> changeSince(const Json& earlier) const;
    [[nodiscard]] std::string sizesAndTimes() const;

private:
    struct Stamp {
        std::filesystem::path path;
        std::uint64_t bytes = 0;
        std::int64_t modified = 0; ///< in nanoseconds

        bool operator==(const Stamp&) const = default;
    };

    [[nodiscard]] static Stamp stampOf(const std::filesystem::path& path);

    std::map<std::filesystem::path, Stamp> m_stamps;
};

} // namespace warpfit
