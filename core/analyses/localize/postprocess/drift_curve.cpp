#include "core/analyses/localize/postprocess/drift_curve.h"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <utility>

// Smooths one axis of the drift with a Kalman filter and the backward pass of Rauch, Tung and Striebel (1965). The
// state is position and velocity, and each takes a random walk. Over t frames,
//   transition = [1 t; 0 1],   process noise = [q·t + r·t³/3, r·t²/2; r·t²/2, r·t].
// A measurement is the position plus noise of f times its stated variance. q, r and f are estimated by minimising Σ ln
// S + e²/S over the innovations e and their variances S, which is maximum likelihood. The search is over logarithmic
// grids, first of q and r together and then of one parameter at a time.
//
// The grids' ranges are tuning choices: q from 1e-5 to 1e4 nm²/frame, r from 1e-13 to 1 nm²/frame³, and f from 1 to 10.
// So are the broad initial standard deviations of 1,000 nm and 1 nm/frame.

namespace warpfit::localize {
namespace {

using Eigen::Matrix2d;
using Eigen::Vector2d;

/// The mean and covariance of the state: position and velocity.
struct Belief {
    Vector2d mean;
    Matrix2d covariance;
};

/// The base-10 logarithms of the process noise q of the position, the process noise r of the velocity, and the factor f
/// on the measurements' variances.
using Liveliness = std::array<double, 3>;

Matrix2d carried(double frames)
{
    return (Matrix2d() << 1, frames, 0, 1).finished();
}

/// The Kalman filter's forward pass.
struct Filtered {
    std::vector<Belief> before; ///< the predicted state at each measurement; `after` is the updated one
    std::vector<Belief> after;
    double cost = 0; ///< −2 × the logarithm of the likelihood

    Filtered(const std::vector<Reading>& readings, const Liveliness& logs)
    {
        const double walk = std::pow(10, logs[0]);
        const double turn = std::pow(10, logs[1]);
        const double factor = std::pow(10, logs[2]);
        Belief belief{{readings.front().value, 0}, Vector2d(1e6, 1).asDiagonal()};
        double time = readings.front().time;
        for (const Reading& reading : readings) {
            const double t = reading.time - std::exchange(time, reading.time);
            const Matrix2d added =
                (Matrix2d() << walk * t + turn * t * t * t / 3, turn * t * t / 2, turn * t * t / 2, turn * t)
                    .finished();
            belief = {carried(t) * belief.mean, carried(t) * belief.covariance * carried(t).transpose() + added};
            before.push_back(belief);
            if (std::isfinite(reading.variance)) {
                const double variance = belief.covariance(0, 0) + factor * reading.variance;
                const double surprise = reading.value - belief.mean[0];
                const Vector2d gain = belief.covariance.col(0) / variance;
                belief = {belief.mean + gain * surprise, belief.covariance - variance * gain * gain.transpose()};
                cost += std::log(variance) + surprise * surprise / variance;
            }
            after.push_back(belief);
        }
    }
};

Liveliness likeliestLiveliness(const std::vector<Reading>& readings)
{
    constexpr Liveliness lowest{-5, -13, 0};
    constexpr Liveliness highest{4, 0, 1};
    Liveliness best{-2, -6, 0};
    double least = Filtered(readings, best).cost;
    const auto offer = [&](const Liveliness& trial) {
        if (const double cost = Filtered(readings, trial).cost; cost < least) {
            least = cost;
            best = trial;
        }
    };
    const auto gridPoint = [&](std::size_t which, int step, int steps) {
        return std::lerp(lowest[which], highest[which], 1.0 * step / steps);
    };
    // Either kind of process noise can stand in for the other, so they are first searched together.
    for (int walk = 0; walk <= 4; ++walk) {
        for (int turn = 0; turn <= 8; ++turn)
            offer({gridPoint(0, walk, 6), gridPoint(1, turn, 8), 0});
    }
    for (const int steps : {13, 40}) {
        for (const std::size_t which : {1, 0, 2}) {
            for (int step = 0; step <= steps; ++step) {
                Liveliness trial = best;
                trial[which] = gridPoint(which, step, steps);
                offer(trial);
            }
        }
    }
    return best;
}

} // namespace

Shift DriftCurve::at(double frame) const
{
    const auto next = static_cast<std::size_t>(std::ranges::upper_bound(frames, frame) - frames.begin());
    if (next == 0 || next == frames.size())
        return next == 0 ? shifts.front() : shifts.back();
    const double share = (frame - frames[next - 1]) / (frames[next] - frames[next - 1]);
    Shift shift{};
    for (std::size_t axis = 0; axis < shift.size(); ++axis)
        shift[axis] = std::lerp(shifts[next - 1][axis], shifts[next][axis], share);
    return shift;
}

std::vector<double> smoothedCourse(const std::vector<Reading>& readings)
{
    const Filtered filtered(readings, likeliestLiveliness(readings));
    std::vector<double> course(readings.size());
    Vector2d mean = filtered.after.back().mean;
    course.back() = mean[0];
    for (std::size_t next = readings.size() - 1; next > 0; --next) { // the Rauch-Tung-Striebel backward pass
        const Belief& own = filtered.after[next - 1];
        const Belief& foreseen = filtered.before[next];
        mean = own.mean + own.covariance * carried(readings[next].time - readings[next - 1].time).transpose() *
                              foreseen.covariance.inverse() * (mean - foreseen.mean);
        course[next - 1] = mean[0];
    }
    return course;
}

} // namespace warpfit::localize
