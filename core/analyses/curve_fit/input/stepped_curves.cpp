#include "core/analyses/curve_fit/input/stepped_curves.h"

#include "core/base/text.h"
#include "core/math/statistics.h"
#include "core/signal/signal_input.h"
#include "core/signal/step_pipeline.h"

// A fit needs the noise of each point as it was measured, so smoothing is kept out of the curves here:
// - The linear smoothers are left for the fit, which applies them to the data and the model alike.
// - A median only marks spikes: the points that it moves by over 5 times the noise are dropped. The noise is taken from
//   the second differences of the points.
//
// A later step such as `normalize` or `baseline` must still take its measure from the smoothed curve. So the steps are
// also run as they are typed, and what the smoothers took away is put back, at the scale that those steps gave.
//
// A step that makes each point from several, such as a derivative, leaves no independent noise to keep. All the steps
// then run as they are typed.

namespace warpfit::curve_fit {
namespace {

using namespace dsp;

bool isSmoothing(const Step& step)
{
    return std::holds_alternative<Smoothing>(step.action);
}

bool isMedian(const Step& step)
{
    return isSmoothing(step) && !step.isLinearSmoother();
}

Numbers wholeY(const Signals& series, std::size_t curve)
{
    return series.yOf(series.curves[curve], {0, series.curves[curve].count});
}

/// `typed` is about a multiple of `smoothed`, plus something smooth. This adds that multiple of `plain` − `smoothed`.
Numbers withNoiseRestored(Numbers typed, const Numbers& plain, const Numbers& smoothed)
{
    if (typed.size() != plain.size() || smoothed.size() != plain.size())
        return plain;
    Numbers ratios;
    for (std::size_t i = 2; i < plain.size(); ++i) {
        const auto bend = [i](const Numbers& y) { return y[i] - 2 * y[i - 1] + y[i - 2]; };
        if (bend(smoothed) != 0)
            ratios.push_back(bend(typed) / bend(smoothed));
    }
    const double scale = ratios.empty() ? 1 : median(ratios);
    for (std::size_t i = 0; i < plain.size(); ++i)
        typed[i] += scale * (plain[i] - smoothed[i]);
    return typed;
}

/// Whether each point is a spike. It is empty if the median changed the number of points.
std::vector<bool> spikesOf(const Numbers& y, const Numbers& medians)
{
    Numbers bends;
    for (std::size_t i = 2; i < y.size() && medians.size() == y.size(); ++i)
        bends.push_back(std::abs(y[i] - 2 * y[i - 1] + y[i - 2]));
    if (bends.empty())
        return {};
    const double noise = median(bends) / (0.6745 * std::sqrt(6.0));
    std::vector<bool> isSpike(y.size());
    for (std::size_t i = 0; i < y.size(); ++i)
        isSpike[i] = std::abs(y[i] - medians[i]) > 5 * noise;
    return isSpike;
}

class SteppedCurves {
public:
    SteppedCurves(const Signals& raw, const std::vector<Step>& steps, const Performance& performance,
                  const Storage& storage, const std::stop_token& stop)
    {
        const auto run = [&](const Signals& series, const auto& isWanted) {
            std::vector<Step> chosen;
            std::ranges::copy_if(steps, std::back_inserter(chosen), isWanted);
            return transformOnCpu(series, chosen, performance, storage, stop);
        };
        const auto any = [](const Step& /*step*/) { return true; };
        const auto first = std::ranges::find_if(steps, isSmoothing);
        const bool keepsNoise = first != steps.end() && std::ranges::none_of(steps, &Step::mixesPoints);
        output = keepsNoise ? run(raw, std::not_fn(isSmoothing)) : run(raw, any);
        if (keepsNoise && std::ranges::any_of(steps, isMedian))
            m_medians = run(output.series, isMedian).series;
        const auto measuresCurve = [](const Step& step) {
            return !isSmoothing(step) && !std::holds_alternative<Crop>(step.action);
        };
        if (keepsNoise && std::any_of(first, steps.end(), measuresCurve)) {
            m_typed = run(raw, any).series;
            m_smoothed = run(output.series, isSmoothing).series;
        }
    }

    /// The curve's x, y and sigma. Adds the number of spikes that it drops to `spikes`.
    [[nodiscard]] std::array<Numbers, 3> pointsOf(std::size_t curve, std::int64_t& spikes) const
    {
        const Signals& series = output.series;
        const IndexRange all{0, series.curves[curve].count};
        std::array values{series.xOf(series.curves[curve], all), wholeY(series, curve),
                          series.sigmaOf(series.curves[curve], all)};
        const std::vector<bool> isSpike =
            m_medians ? spikesOf(values[1], wholeY(*m_medians, curve)) : std::vector<bool>();
        if (m_typed)
            values[1] = withNoiseRestored(wholeY(*m_typed, curve), values[1], wholeY(*m_smoothed, curve));
        spikes += std::count(isSpike.begin(), isSpike.end(), true);
        for (Numbers& column : isSpike.empty() ? std::span<Numbers>() : values)
            std::erase_if(column, [&](const double& value) { return isSpike[&value - column.data()]; });
        return values;
    }

    Transformed output;

private:
    std::optional<Signals> m_medians;
    std::optional<Signals> m_typed;
    std::optional<Signals> m_smoothed;
};

} // namespace

FitInput readSteppedCurves(const CurveFitSpec& spec, const curves::PixelStack* stack, const Performance& performance,
                           const std::filesystem::path& folder, const std::stop_token& stop)
{
    const std::vector<Step>& steps = spec.steps;
    const Storage storage = storageFor(performance, folder);
    SignalInput raw = readSignals(spec.curves, performance, storage, stop, stack);
    const SteppedCurves stepped(raw.series, steps, performance, storage, stop);
    const Signals& series = stepped.output.series;
    performance.requireMemory(6 * sizeof(double) * static_cast<double>(series.points()), "holding the curves",
                              {raw.labels.files.front().path});

    FitInput input{{std::move(raw.labels), curves::CurveSet(1, series.sigma != nullptr)}};
    // The model's rules apply to what the steps leave; the choice of points and the units have been dealt with.
    curves::PointFilter filter(input.choice = {.sigma = spec.curves.choice.sigma,
                                               .sigmaValue = spec.curves.choice.sigmaValue,
                                               .xPlace = spec.curves.choice.xPlace},
                               spec.fit.pointRules());
    std::vector<curves::Units> units;
    std::int64_t allSpikes = 0;
    for (const Signal& curve : series.curves) {
        std::int64_t spikes = 0;
        const auto [x, y, sigma] = stepped.pointsOf(units.size(), spikes);
        const auto [xUnit, yUnit] = unitsAfter(steps, input.unitsOf(curve.curve));
        const curves::PointFilter::Kept kept = filter.filter({.name = input.names.text(curve.curve),
                                                              .columns = {x, {}, {}, {}, y, sigma},
                                                              .units = {xUnit, {}, {}, {}, yUnit}});
        input.curves.add(kept.columns);
        input.dropped[curve.curve] += curve.dropped + kept.dropped + spikes;
        input.hasBadX.push_back(curve.status == SignalStatus::BadX);
        units.push_back({kept.xUnit, kept.yUnit});
        allSpikes += spikes;
    }
    input.xLabel = xNameAfter(steps, input.xLabel);
    input.changeUnits([&units](std::size_t curve) { return units[curve]; });
    std::ranges::copy(stepped.output.warnings, std::back_inserter(input.warnings));
    std::ranges::move(filter.warnings(&input.curves, input.names), std::back_inserter(input.warnings));
    if (allSpikes > 0)
        input.warnings.push_back(
            concat("Dropped ", counted(allSpikes, "point"), " that the median moves by over 5 times the noise."));
    if (const auto mixing = std::ranges::find_if(steps, &Step::mixesPoints); mixing != steps.end()) {
        input.warnings.push_back(concat(
            mixing->title(),
            " makes each point from several, so their errors are not independent, and the "
            "intervals are too narrow or too wide. For honest ones, fit a model of the data as they were measured."));
    }
    if (const auto baseline =
            std::ranges::find_if(steps, [](const Step& step) { return std::holds_alternative<Baseline>(step.action); });
        baseline != steps.end()) {
        input.warnings.push_back(concat(baseline->title(), " is taken as exact, so the intervals leave out its error. "
                                                           "To include that, make the background part of the model."));
    }
    return input;
}

} // namespace warpfit::curve_fit
