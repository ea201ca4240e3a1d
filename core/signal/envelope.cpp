#include "core/signal/envelope.h"

#include "core/engine/progress.h"
#include "core/math/statistics.h"

// Min-max decimation for plotting. A long curve is divided into runs of points, and each run is drawn as its lowest and
// highest point in their original order, so no spike is lost. The extremes of runs of 512 points are computed once, so
// a wide view needs no reading. The length of a run is a tuning choice.

namespace warpfit::dsp {
namespace {

constexpr std::int64_t runPoints = 512;
/// The most runs that are drawn: about two for each pixel of a wide plot.
constexpr std::int64_t maxRunsShown = 2000;

} // namespace

Trace Trace::of(const Signals& series, std::size_t curve)
{
    const Signals one = series.only(curve);
    return {one.points(), [one](IndexRange part) { return one.xOf(one.curves.front(), part); },
            [one](IndexRange part) { return one.yOf(one.curves.front(), part); }};
}

Envelope::Envelope(Trace trace, const std::stop_token& stop) : m_trace(std::move(trace))
{
    forEachPart({.count = m_trace.count}, [&](IndexRange part) {
        throwIfStopped(stop);
        const Numbers x = m_trace.x(part);
        const Numbers y = m_trace.y(part);
        for (std::size_t i = 1; i < x.size(); ++i)
            m_steps.include(x[i] - x[i - 1]);
        for (std::int64_t first = 0; first < part.count; first += runPoints) {
            const std::int64_t count = std::min(runPoints, part.count - first);
            m_runs.push_back(runOf(std::span(x).subspan(first, count), std::span(y).subspan(first, count)));
        }
    });
    m_whole = between(-unbounded, unbounded);
}

Envelope::Run Envelope::runOf(std::span<const double> x, std::span<const double> y)
{
    Run run;
    std::size_t least = 0;
    std::size_t greatest = 0;
    for (std::size_t i = 0; i < y.size(); ++i) {
        run.x.include(x[i]);
        least = y[i] < y[least] ? i : least;
        greatest = y[i] > y[greatest] ? i : greatest;
    }
    const auto [earlier, later] = std::minmax(least, greatest);
    return {run.x, {x[earlier], y[earlier]}, {x[later], y[later]}};
}

Series Envelope::between(double low, double high) const
{
    Series series{.style = m_steps.low >= 0 || m_steps.high <= 0 ? Series::Style::ThinLine : Series::Style::Points};
    const auto isSeen = [&](const Run& run) { return run.x.high >= low && run.x.low <= high; };
    // One more on each side carries the line to the plot's edges.
    const std::int64_t first = std::max<std::int64_t>(std::ranges::find_if(m_runs, isSeen) - m_runs.begin() - 1, 0);
    const std::int64_t end =
        std::min(m_runs.rend() - std::find_if(m_runs.rbegin(), m_runs.rend(), isSeen) + 1, std::ssize(m_runs));
    if (end <= first)
        return series;

    Numbers x;
    Numbers y;
    const IndexRange points{first * runPoints, std::min(end * runPoints, m_trace.count) - first * runPoints};
    if (end - first <= maxRunsShown) {
        x = m_trace.x(points);
        y = m_trace.y(points);
    } else {
        for (const Run& run : std::span(m_runs).subspan(first, end - first)) {
            x.insert(x.end(), {run.first[0], run.second[0]});
            y.insert(y.end(), {run.first[1], run.second[1]});
        }
    }
    if (points.count > 2 * maxRunsShown) {
        const std::size_t stride = divideUp(x.size(), maxRunsShown);
        for (std::size_t i = 0; i < x.size(); i += stride) {
            const std::size_t count = std::min(stride, x.size() - i);
            const Run run = runOf(std::span(x).subspan(i, count), std::span(y).subspan(i, count));
            series.x.insert(series.x.end(), {run.first[0], run.second[0]});
            series.y.insert(series.y.end(), {run.first[1], run.second[1]});
        }
        return series;
    }
    const Numbers sigma = m_trace.sd ? m_trace.sd(points) : Numbers();
    for (std::size_t i = 0; i < sigma.size(); ++i) {
        series.low.push_back(y[i] - sigma[i]);
        series.high.push_back(y[i] + sigma[i]);
    }
    series.x = std::move(x);
    series.y = std::move(y);
    return series;
}

} // namespace warpfit::dsp
