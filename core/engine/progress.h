#pragma once

#include "core/base/stopwatch.h"

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace warpfit {

/// A curve that grows while a run works, such as a training's loss.
struct LiveCurve {
    std::string xLabel;
    std::string yLabel; ///< empty if the run has none
    std::vector<double> x;
    std::vector<double> y;
};

/// An image that builds up while a run works.
struct LiveImage {
    int width = 0;
    int height = 0;
    double pixelUm = 1;
    std::vector<float> counts; ///< row by row
};

struct ProgressState {
    std::string stage;
    std::string unit;
    std::int64_t done = 0;
    std::int64_t total = 0;
    std::int64_t doneEarlier = 0; ///< the part of `done` that came from the run being resumed
    double seconds = 0;           ///< the time spent on the rest of `done`
    std::string device;           ///< "gpu:0"
    std::string deviceReason;
    bool isInterpreted = false; ///< if so, its pace says nothing about a real GPU
    std::vector<std::string> warnings;
    LiveCurve trace;
    std::shared_ptr<const LiveImage> image; ///< null if the run has none

    [[nodiscard]] double fraction() const;
    [[nodiscard]] std::optional<double> itemsPerSecond() const;
    /// The estimated time left. There is none in the first two seconds, when it would be unreliable.
    [[nodiscard]] std::optional<double> secondsLeft() const;
    /// "8.1 M fits/s, 4 s left"
    [[nodiscard]] std::string paceText() const;
};

/// What a run has done so far. The run writes it and the display polls it, so a fast engine cannot flood the display
/// with updates.
class Progress {
public:
    /// Starts a stage that counts its items.
    void begin(std::string stage, std::string unit, std::int64_t total);
    /// Like `begin`, for one of several stages that count as one. If the previous stage had this name, the count
    /// continues from its end.
    void carryOn(std::string stage, std::string unit, std::int64_t total);
    /// Starts a step that counts nothing. The count stays where it is.
    void announce(std::string stage);
    void setDone(std::int64_t items);
    /// Restarts the measurement of the pace, for when the items done so far came from a checkpoint.
    void restartPace();
    void setDevice(std::string device, std::string reason, bool isInterpreted = false);
    void beginTrace(std::string xLabel, std::string yLabel);
    void extendTrace(double x, double y);
    void setImage(std::shared_ptr<const LiveImage> image);
    /// Adds a warning, unless it is there already.
    void warn(std::string warning);
    void warn(const std::vector<std::string>& warnings);
    /// Later warnings begin with the name of what is being worked on, unless that is empty.
    void setSubject(std::string name);

    [[nodiscard]] ProgressState state() const;

private:
    mutable std::mutex m_mutex;
    ProgressState m_state;
    std::string m_subject;
    std::int64_t m_doneBefore = 0;
    Stopwatch m_clock;
};

/// Shows a step that interrupts a stage for as long as it lives. The stage's pace is measured afresh after it.
class Interlude {
public:
    Interlude(Progress& progress, std::string step);
    ~Interlude();
    Interlude(const Interlude&) = delete;
    Interlude& operator=(const Interlude&) = delete;

private:
    Progress& m_progress;
    std::string m_stage;
};

/// Throws Cancelled if a stop has been requested.
void throwIfStopped(const std::stop_token& stop);

} // namespace warpfit
