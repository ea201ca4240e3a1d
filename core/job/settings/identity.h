#pragma once

// Whether a job and its input are those of an earlier run.

#include "core/io/data/json.h"
#include "core/job/settings/settings.h"

namespace warpfit {

/// The first key at which a job differs, in a way that could change the result, from an earlier one that is given with
/// all its defaults. Files count by name, not by folder.
[[nodiscard]] std::optional<std::string> firstDifference(const Node& earlier, const Settings& job);
/// The same, but for defaults that have changed since. `given` is the earlier job without its defaults, if that is
/// known; otherwise only the keys that `job` gives are compared.
[[nodiscard]] std::optional<std::string> firstChange(const Node& earlier, const std::optional<Node>& given,
                                                     const Settings& job);

/// What `firstDifference` compares, as one text.
[[nodiscard]] std::string decisiveSettings(const Settings& settings);
/// A checksum of that, and of the sizes and times of the files that the job names.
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
    [[nodiscard]] std::vector<std::filesystem::path> paths() const;
    /// Throws an InputError that names a file whose size or time is no longer what it was.
    void requireUnchanged() const;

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
