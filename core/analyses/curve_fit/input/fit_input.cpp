#include "core/analyses/curve_fit/input/fit_input.h"

#include "core/base/text.h"
#include "core/signal/signal_input.h"
#include "core/signal/step_pipeline.h"

namespace warpfit::curve_fit {

using namespace dsp;

FitInput readFitInput(const CurveFitSpec& spec, const Performance& performance, const std::filesystem::path& folder,
                      const std::stop_token& stop)
{
    const std::vector<Step>& steps = spec.steps;
    if (steps.empty())
        return {curves::readCurves(spec.curves, spec.fit.pointRules(), performance, stop)};

    const Storage storage = storageFor(performance, folder);
    SignalInput raw = readSignals(spec.curves, performance, storage, stop);
    const Transformed output = transformOnCpu(raw.series, steps, performance, storage, stop);
    const Signals& series = output.series;
    performance.requireMemory(6 * sizeof(double) * static_cast<double>(series.points()), "holding the curves",
                              {raw.labels.files.front().path});

    FitInput input{{std::move(raw.labels), curves::CurveSet(1, series.sigma != nullptr)}};
    // The model's rules apply to what the steps leave; the range and the units have been dealt with.
    curves::CurveChoice rest = spec.curves.choice;
    rest.range.reset();
    rest.xUnit.value = rest.yUnit.value = "";
    curves::PointFilter filter(rest, spec.fit.pointRules());
    std::vector<curves::Units> units;
    for (const Signal& curve : series.curves) {
        const IndexRange all{0, curve.count};
        const std::array values{series.xOf(curve, all), series.yOf(curve, all), series.sigmaOf(curve, all)};
        const auto [xUnit, yUnit] = unitsAfter(steps, input.unitsOf(curve.curve));
        const curves::PointFilter::Kept kept = filter.filter({.name = input.names.text(curve.curve),
                                                              .columns = {values[0], {}, {}, {}, values[1], values[2]},
                                                              .units = {xUnit, {}, {}, {}, yUnit}});
        input.curves.add(kept.columns);
        input.dropped[curve.curve] += curve.dropped + kept.dropped;
        input.hasBadX.push_back(curve.status == SignalStatus::BadX);
        units.push_back({kept.xUnit, kept.yUnit});
    }
    input.xLabel = xNameAfter(steps, input.xLabel);
    input.changeUnits([&units](std::size_t curve) { return units[curve]; });
    std::ranges::copy(output.warnings, std::back_inserter(input.warnings));
    std::ranges::move(filter.warnings(&input.curves, input.names), std::back_inserter(input.warnings));
    if (std::ranges::any_of(steps, &Step::mixesPoints))
        input.warnings.emplace_back("After smoothing, or another step that mixes points, their errors are no longer "
                                    "independent, so the intervals are too narrow. Fit the raw data for honest ones.");
    return input;
}

} // namespace warpfit::curve_fit
