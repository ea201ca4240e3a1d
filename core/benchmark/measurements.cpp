#include "core/benchmark/measurements.h"

#include "core/base/text.h"
#include "core/math/statistics.h"

namespace warpfit {

std::string Contender::label() const
{
    const std::string own =
        device == "cpu" ? concat("cpu, ", counted(threads, "thread"))
                        : concat(device, isInterpreted ? " (interpreted)" : "", resident ? ", data on the card" : "");
    return machine.empty() ? own : concat(machine, ": ", own);
}

double BenchmarkPoint::perSecond() const
{
    return yield() / median(seconds);
}

void BenchmarkMonitor::addPoint(const BenchmarkPoint& point)
{
    update([&point](Measurements& all) { all.workloads.back().points.push_back(point); });
    save();
}

void BenchmarkMonitor::addFailure(const std::string& failure)
{
    setRunning(std::nullopt);
    update([&failure](Measurements& all) {
        all.failures.push_back(failure);
        all.notes.push_back(failure);
    });
    save();
}

void BenchmarkMonitor::save()
{
    if (m_save)
        m_save(poll());
}

void BenchmarkMonitor::update(const std::function<void(Measurements&)>& change)
{
    const std::scoped_lock lock(m_mutex);
    change(m_measurements);
}

void BenchmarkMonitor::setRunning(std::optional<Contender> contender, double yieldPerItem)
{
    m_timing.begin("", "", 0);
    const std::scoped_lock lock(m_mutex);
    m_running = std::move(contender);
    m_yieldPerItem = yieldPerItem;
}

void BenchmarkMonitor::addSample(double itemsPerSecond)
{
    const std::scoped_lock lock(m_mutex);
    if (m_running)
        m_measurements.workloads.back().samples.push_back(
            {*m_running, m_clock.seconds(), itemsPerSecond * m_yieldPerItem});
}

Measurements BenchmarkMonitor::poll()
{
    const ProgressState timing = m_timing.state();
    if (const auto rate = timing.itemsPerSecond(); rate && timing.seconds > 0.1 && timing.done < timing.total)
        addSample(*rate);
    const std::scoped_lock lock(m_mutex);
    return m_measurements;
}

} // namespace warpfit
