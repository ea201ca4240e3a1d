#include "core/engine/progress.h"

#include "core/base/errors.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace warpfit {

double ProgressState::fraction() const
{
    return total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 0;
}

std::optional<double> ProgressState::itemsPerSecond() const
{
    if (done <= doneEarlier || seconds <= 0 || unit.empty())
        return std::nullopt;
    return static_cast<double>(done - doneEarlier) / seconds;
}

std::optional<double> ProgressState::secondsLeft() const
{
    if (done <= doneEarlier || done == total || seconds < 2)
        return std::nullopt;
    return seconds * static_cast<double>(total - done) / static_cast<double>(done - doneEarlier);
}

std::string ProgressState::paceText() const
{
    std::vector<std::string> parts;
    if (const auto rate = itemsPerSecond())
        parts.push_back(concat(scaledNumber(*rate), " ", unit, isInterpreted ? "/s (interpreted)" : "/s"));
    if (const auto left = secondsLeft())
        parts.push_back(concat(duration(std::ceil(*left)), " left"));
    return join(parts, ", ");
}

void Progress::begin(std::string stage, std::string unit, std::int64_t total)
{
    const std::scoped_lock lock(m_mutex);
    m_state.stage = std::move(stage);
    m_state.unit = std::move(unit);
    m_state.total = total;
    m_state.done = m_state.doneEarlier = m_doneBefore = 0;
    m_state.seconds = 0;
    m_clock = {};
}

void Progress::carryOn(std::string stage, std::string unit, std::int64_t total)
{
    if (const std::scoped_lock lock(m_mutex); m_state.stage == stage) {
        m_doneBefore = m_state.done;
        return;
    }
    begin(std::move(stage), std::move(unit), total);
}

void Progress::announce(std::string stage)
{
    const std::scoped_lock lock(m_mutex);
    m_state.stage = std::move(stage);
}

void Progress::setDone(std::int64_t items)
{
    const std::scoped_lock lock(m_mutex);
    m_state.done = m_doneBefore + items;
    m_state.seconds = m_clock.seconds();
}

void Progress::restartPace()
{
    const std::scoped_lock lock(m_mutex);
    m_state.doneEarlier = m_state.done;
    m_state.seconds = 0;
    m_clock = {};
}

void Progress::setDevice(std::string device, std::string reason, bool isInterpreted)
{
    const std::scoped_lock lock(m_mutex);
    m_state.device = std::move(device);
    m_state.deviceReason = std::move(reason);
    m_state.isInterpreted = isInterpreted;
}

void Progress::beginTrace(std::string xLabel, std::string yLabel)
{
    const std::scoped_lock lock(m_mutex);
    m_state.trace = {std::move(xLabel), std::move(yLabel)};
}

void Progress::extendTrace(double x, double y)
{
    const std::scoped_lock lock(m_mutex);
    m_state.trace.x.push_back(x);
    m_state.trace.y.push_back(y);
}

void Progress::setImage(std::shared_ptr<const LiveImage> image)
{
    const std::scoped_lock lock(m_mutex);
    m_state.image = std::move(image);
}

void Progress::warn(std::string warning)
{
    const std::scoped_lock lock(m_mutex);
    if (!m_subject.empty())
        warning.insert(0, m_subject + ": ");
    if (std::ranges::count(m_state.warnings, warning) == 0)
        m_state.warnings.push_back(std::move(warning));
}

void Progress::warn(const std::vector<std::string>& warnings)
{
    for (const std::string& warning : warnings)
        warn(warning);
}

void Progress::setSubject(std::string name)
{
    const std::scoped_lock lock(m_mutex);
    m_subject = std::move(name);
}

ProgressState Progress::state() const
{
    const std::scoped_lock lock(m_mutex);
    return m_state;
}

Interlude::Interlude(Progress& progress, std::string step) : m_progress(progress), m_stage(progress.state().stage)
{
    m_progress.announce(std::move(step));
}

Interlude::~Interlude()
{
    m_progress.announce(std::move(m_stage));
    m_progress.restartPace();
}

void throwIfStopped(const std::stop_token& stop)
{
    if (stop.stop_requested())
        throw Cancelled();
}

} // namespace warpfit
