// A pass agrees with the CPU's if it is within the benchmark's 0.0001 of the range. But a step can magnify rounding
// without limit: the curvature of a straight line is nothing else. So the CPU also runs the pass on input that has been
// moved by a few rounding errors, and what that changes widens the tolerance.

#include "core/signal/pass_sample.h"

#include "core/base/text.h"
#include "core/solvers/random_stream.h"

#include <algorithm>
#include <deque>

namespace warpfit::dsp {
namespace {

using Values = std::vector<double>;

/// Each tile's points, and then its reductions.
std::vector<Values> tilesOf(PassBatch batch, SignalKernels& kernels)
{
    const int tileValues = batch.steps.back().operation.tileValues();
    batch.newYIsSingle = false;
    std::deque<Values> outputs;
    for (std::size_t i = 0; i < batch.segments.size(); ++i) {
        batch.data[i].newY = reinterpret_cast<std::byte*>(outputs.emplace_back(batch.segments[i].count).data());
        batch.data[i].tiles = outputs.emplace_back(batch.segments[i].tiles() * tileValues).data();
        batch.data[i].newX = nullptr;
    }
    kernels.run(batch);

    std::vector<Values> tiles;
    for (std::size_t i = 0; i < batch.segments.size(); ++i) {
        const Values& y = outputs[2 * i];
        auto reductions = outputs[2 * i + 1].begin();
        for (std::ptrdiff_t first = 0; first < std::ssize(y); first += tilePoints, reductions += tileValues) {
            Values& tile =
                tiles.emplace_back(y.begin() + first, y.begin() + std::min(first + tilePoints, std::ssize(y)));
            tile.insert(tile.end(), reductions, reductions + tileValues);
        }
    }
    return tiles;
}

std::vector<Values> tilesOfNudgedInput(PassBatch batch, SignalKernels& kernels)
{
    RandomStream random(1, 0, 0);
    std::deque<Values> inputs;
    const auto nudged = [&](const auto* values, int count) {
        Values& copy = inputs.emplace_back(values, values + count);
        for (double& value : copy)
            value *= 1 + 4e-15 * (random.uniform() - 0.5);
        return copy.data();
    };
    for (std::size_t i = 0; i < batch.segments.size(); ++i) {
        SegmentData& data = batch.data[i];
        const int length = batch.segments[i].length;
        data.y = reinterpret_cast<const std::byte*>(batch.yIsSingle
                                                        ? nudged(reinterpret_cast<const float*>(data.y), length)
                                                        : nudged(reinterpret_cast<const double*>(data.y), length));
        data.x = data.x ? nudged(data.x, length) : nullptr;
    }
    batch.yIsSingle = false;
    return tilesOf(batch, kernels);
}

void setTolerances(SampleItem& item, const Values& nudged, std::size_t reductions)
{
    const Values& values = item.values;
    const std::size_t points = values.size() - reductions;
    if (!std::ranges::all_of(values, isFinite<double>) || !std::ranges::all_of(nudged, isFinite<double>))
        return;
    double rounding = 0;
    double largest = 0;
    for (std::size_t i = 0; i < points; ++i)
        rounding = std::max(rounding, 100 * std::abs(nudged[i] - values[i]) + 1e-12 * std::abs(values[i]));
    for (std::size_t i = points; i < values.size(); ++i)
        largest = std::max(largest, std::abs(values[i]));
    const double range = values[points + 1] - values[points];
    item.isTelling = rounding < 1e-3 * range;
    if (!item.isTelling)
        return;
    item.tolerances.assign(points, 1e-4 * range + rounding);
    for (std::size_t i = points; i < values.size(); ++i)
        item.tolerances.push_back(1e-4 * largest + 100 * std::abs(nudged[i] - values[i]) + rounding);
}

} // namespace

std::vector<SampleItem> samplePass(const PassBatch& batch, SignalKernels& kernels, bool withTolerances)
{
    std::vector<SampleItem> items;
    for (Values& tile : tilesOf(batch, kernels))
        items.push_back({.key = std::ssize(items), .values = std::move(tile), .isTelling = !withTolerances});
    if (withTolerances) {
        const std::vector<Values> nudged = tilesOfNudgedInput(batch, kernels);
        for (std::size_t i = 0; i < items.size(); ++i)
            setTolerances(items[i], nudged[i], batch.steps.back().operation.tileValues());
    }
    return items;
}

std::string passKernelName(std::vector<Action> actions)
{
    constexpr std::array names{"convolve", "median",  "slope",    "curvature", "accumulate", "rescale", "subtract",
                               "perturb",  "formula", "extremes", "moments",   "trapezoid",  "project"};
    std::ranges::sort(actions);
    actions.erase(std::unique(actions.begin(), actions.end()), actions.end());
    std::vector<std::string> words;
    words.reserve(actions.size());
    for (const Action action : actions)
        words.emplace_back(names.at(static_cast<int>(action)));
    return concat("signal steps (", join(words, ", "), ")");
}

} // namespace warpfit::dsp
