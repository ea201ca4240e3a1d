#include "core/engine/devices/device_history.h"

#include "core/base/checksum.h"
#include "core/base/system.h"
#include "core/base/text.h"

#include <algorithm>
#include <chrono>
#include <fstream>

namespace warpfit {
namespace {

constexpr const char* passed = "passed";

std::string proofKey(const std::string& device, const std::string& kernel)
{
    return concat(device, "; proof of ", kernel);
}

std::string timingKey(const std::string& device, const std::string& work)
{
    return concat(device, "; timing of ", work);
}

std::int64_t today()
{
    return std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now().time_since_epoch()).count();
}

} // namespace

std::filesystem::path DeviceHistory::usualFolder()
{
    return userFolder("XDG_CACHE_HOME", ".cache");
}

bool DeviceHistory::hasPassed(const std::string& device, const std::string& kernel)
{
    return read(proofKey(device, kernel)) == passed;
}

void DeviceHistory::notePass(const std::string& device, const std::string& kernel)
{
    write(proofKey(device, kernel), passed);
}

std::optional<Timing> DeviceHistory::timing(const std::string& device, const std::string& work)
{
    // A card that was slow once, because it was busy, is not chosen and so not timed again. Its timing must expire.
    constexpr int daysKept = 30;
    const std::vector<std::string> fields = split(read(timingKey(device, work)).value_or(""), ' ');
    if (fields.size() != 3 || parseInteger(fields[2]).value_or(0) < today() - daysKept)
        return std::nullopt;
    const Timing found{parseNumber(fields[0]).value_or(0), parseNumber(fields[1]).value_or(0)};
    return found.estimatedSeconds > 0 && found.measuredSeconds > 0 ? std::optional(found) : std::nullopt;
}

void DeviceHistory::addTiming(const std::string& device, const std::string& work, Timing timing)
{
    constexpr double maxEarlierSeconds = 5; // so that a long run outweighs all before it
    if (const std::optional<Timing> earlier = this->timing(device, work)) {
        const double weight = std::min(maxEarlierSeconds / earlier->measuredSeconds, 1.0);
        timing.estimatedSeconds += weight * earlier->estimatedSeconds;
        timing.measuredSeconds += weight * earlier->measuredSeconds;
    }
    write(timingKey(device, work), concat(timing.estimatedSeconds, " ", timing.measuredSeconds, " ", today()));
}

std::filesystem::path DeviceHistory::fileOf(const std::string& key) const
{
    return m_folder / "devices" / concat(checksumOf(std::as_bytes(std::span(key))));
}

std::optional<std::string> DeviceHistory::read(const std::string& key)
{
    const std::scoped_lock lock(m_mutex);
    if (const auto known = m_known.find(key); known != m_known.end())
        return known->second;
    if (m_folder.empty())
        return std::nullopt;
    std::ifstream file(fileOf(key));
    std::string heading;
    std::string value;
    if (!std::getline(file, heading) || heading != key || !std::getline(file, value) || file.eof())
        return std::nullopt;
    return m_known[key] = value;
}

void DeviceHistory::write(const std::string& key, const std::string& value)
{
    const std::scoped_lock lock(m_mutex);
    m_known[key] = value;
    if (m_folder.empty())
        return;
    const std::filesystem::path path = fileOf(key);
    const std::filesystem::path draft = concat(path.string(), ".", processId());
    std::error_code ignored;
    std::filesystem::create_directories(path.parent_path(), ignored);
    if (std::ofstream(draft) << key << '\n' << value << '\n' << std::flush)
        std::filesystem::rename(draft, path, ignored);
    std::filesystem::remove(draft, ignored);
}

} // namespace warpfit
