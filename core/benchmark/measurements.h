#pragma once

#include "core/engine/progress.h"
#include "core/io/data/json.h"

namespace warpfit {

/// One way of running: a series on the charts.
struct Contender {
    std::string device; ///< "cpu", "gpu:0"
    int threads = 1;
    bool resident = false;      ///< with the data already on the card
    std::string machine;        ///< empty for this one
    bool isInterpreted = false; ///< if so, its timings say nothing about a real GPU

    /// "cpu, 16 threads", "gpu:0, data on the card"
    [[nodiscard]] std::string label() const;
    bool operator==(const Contender&) const = default;
};

/// The timings of one workload at one size.
struct BenchmarkPoint {
    Contender contender;
    std::int64_t items = 0;
    bool isHeadline = false;
    std::vector<double> seconds;
    bool correct = false;
    std::string note;
    /// The largest difference from the first contender's answer at this size, if it ran that.
    std::optional<double> difference;

    double yieldPerItem = 1;

    /// The amount of work that each timing produced, in the workload's unit.
    [[nodiscard]] double yield() const { return static_cast<double>(items) * yieldPerItem; }
    /// The rate, computed from the median timing.
    [[nodiscard]] double perSecond() const;
};

/// A rate at a moment.
struct RateSample {
    Contender contender;
    double atSeconds = 0;
    double perSecond = 0;
};

struct WorkloadResults {
    std::string name;
    std::string variant;
    std::string title;
    std::string unit;     ///< the unit of its rates
    std::string itemUnit; ///< the unit of its sizes
    double tolerance = 0;
    std::string differenceUnit;
    bool needsDouble = false;
    bool isJob = false; ///< a user's job, timed from file to result; its right answer is not known
    std::vector<BenchmarkPoint> points;
    std::vector<RateSample> samples;
};

struct Measurements {
    std::string date;
    bool full = false;
    Json hardware;
    std::vector<Contender> contenders; ///< the first is what the others are compared with
    std::vector<WorkloadResults> workloads;
    std::vector<std::pair<std::string, double>> startupSeconds; ///< one for each GPU
    std::vector<std::string> notes;
    std::vector<std::string> failures; ///< device failures, which are also in `notes`
};

/// A benchmark's results so far. The benchmark writes them, and whoever shows them polls.
class BenchmarkMonitor {
public:
    using Saver = std::function<void(const Measurements&)>;

    /// `save` is called after each point and each failure, on the benchmark's thread.
    explicit BenchmarkMonitor(Saver save = {}) : m_save(std::move(save)) {}

    /// Adds a point to the last workload.
    void addPoint(const BenchmarkPoint& point);
    void addFailure(const std::string& failure);
    /// Calls `change` with the measurements, while holding the lock on them.
    void update(const std::function<void(Measurements&)>& change);
    /// Records which contender is running the last workload now, or that none is.
    void setRunning(std::optional<Contender> contender, double yieldPerItem = 1);
    /// Adds a sample for the running contender.
    void addSample(double itemsPerSecond);

    /// Returns the measurements so far. It also samples the rate of a long timing that is under way.
    [[nodiscard]] Measurements poll();
    /// The progress of the timing under way, which the benchmark's engines write to.
    [[nodiscard]] Progress& timingProgress() { return m_timing; }

private:
    void save();

    Saver m_save;
    std::mutex m_mutex;
    Measurements m_measurements;
    std::optional<Contender> m_running;
    double m_yieldPerItem = 1;
    Progress m_timing;
    Stopwatch m_clock;
};

} // namespace warpfit
