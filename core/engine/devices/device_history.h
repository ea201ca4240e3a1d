#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace warpfit {

/// How long some work took on a device, beside what was estimated.
struct Timing {
    double estimatedSeconds = 0;
    double measuredSeconds = 0;
};

/// Which kernels each card has proved, and how fast each device has been. A `device` is any text that changes with the
/// hardware, its driver and our build. Any thread may call any function, and none fails: it is only a cache.
class DeviceHistory {
public:
    /// If there is no folder, or it cannot be written, the history is kept only for the life of this object.
    explicit DeviceHistory(std::filesystem::path folder = {}) : m_folder(std::move(folder)) {}

    /// $XDG_CACHE_HOME/warpfit, or ~/.cache/warpfit.
    [[nodiscard]] static std::filesystem::path usualFolder();

    [[nodiscard]] bool hasPassed(const std::string& device, const std::string& kernel);
    void notePass(const std::string& device, const std::string& kernel);

    /// The sum of the latest timings of this kind of work; nothing if there has been none for a month.
    [[nodiscard]] std::optional<Timing> timing(const std::string& device, const std::string& work);
    void addTiming(const std::string& device, const std::string& work, Timing timing);

private:
    /// Each fact has a file of its own, so that processes that run at once need no lock.
    [[nodiscard]] std::filesystem::path fileOf(const std::string& key) const;
    [[nodiscard]] std::optional<std::string> read(const std::string& key);
    void write(const std::string& key, const std::string& value);

    std::filesystem::path m_folder;
    std::mutex m_mutex;
    std::map<std::string, std::string> m_known;
};

} // namespace warpfit
