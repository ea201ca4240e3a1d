#include "core/analyses/localize/postprocess/drift_curve.h"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <utility>

namespace warpfit::localize {
namespace {

using Eigen::Matrix2d;
using Eigen::Vector2d;

/// What is known of the place and the speed.
struct Belief {
    Vector2d mean;
    Matrix2d covariance;
};

/// Decimal logarithms: of the variance that a frame adds to the place and to the speed, and of the readings' factor.
using Liveliness = std::array<double, 3>;

Matrix2d carried(double frames)
{
    return (Matrix2d() << 1, frames, 0, 1).finished();
}

/// Kalman's filter.
struct Filtered {
    std::vector<Belief> before; ///< each reading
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
    for (const int steps : {13, 13, 40}) {
        for (std::size_t which = 0; which < best.size(); ++which) {
            for (int step = 0; step <= steps; ++step) {
                Liveliness trial = best;
                trial[which] = std::lerp(lowest[which], highest[which], 1.0 * step / steps);
                if (const double cost = Filtered(readings, trial).cost; cost < least) {
                    least = cost;
                    best = trial;
                }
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
    for (std::size_t next = readings.size() - 1; next > 0; --next) { // Rauch, Tung and Striebel's pass back
        const Belief& own = filtered.after[next - 1];
        const Belief& foreseen = filtered.before[next];
        mean = own.mean + own.covariance * carried(readings[next].time - readings[next - 1].time).transpose() *
                              foreseen.covariance.inverse() * (mean - foreseen.mean);
        course[next - 1] = mean[0];
    }
    return course;
}

} // namespace warpfit::localize
