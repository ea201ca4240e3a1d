#include "core/signal/step_pipeline.h"

#include "core/base/text.h"
#include "core/math/statistics.h"
#include "core/signal/filters.h"
#include "core/signal/interpolation.h"
#include "core/signal/kernel/pass.h"
#include "core/signal/spectrum.h"
#include "core/signal/whole_curves.h"

// Turns each step of a job into kernel operations (kernel/pass.h). A step that depends on the whole curve first
// measures it in a pass of reductions, and the tiles' results are combined here, in order.
//
// Normalising is (y − origin)/spread, with the minimum and range, the mean and standard deviation (over n), the median
// and interquartile range, or 0 and the largest |y|. A curve counts as flat if its spread is at most 2⁻⁵¹ of |origin|,
// which is twice a double's epsilon. For `minmax` and `max` the factor is raised by the same fraction and the result is
// clamped, so that the extremes land exactly on their targets.

namespace warpfit::dsp {
namespace {

Numbers rescaling(double origin, double factor, double offset = 0)
{
    return {origin, factor, offset, -unbounded, unbounded};
}

/// The least and the greatest value land exactly on the ends of `to`.
Numbers rescalingOnto(double least, double spread, std::array<double, 2> to)
{
    const double factor = (to[1] - to[0]) / spread * (1 + 0x1p-51);
    return {least, factor, to[0], min(to[0], to[1]), max(to[0], to[1])};
}

} // namespace

StepPipeline::StepPipeline(const PipelineContext& context, Signals series)
    : m_context(context), m_runner(context, series), m_staysSingle(series.y->isSingle())
{
}

void StepPipeline::perturb(const std::string& name)
{
    m_runner.add({{Action::Perturb}});
    m_staysSingle = false;
    m_name = name;
}

Transformed StepPipeline::run(const std::vector<Step>& steps)
{
    requirePoints("a point that is in the range and has a value");
    for (const Step& step : steps) {
        m_step = &step;
        m_isLast = &step == &steps.back();
        m_runner.setName(m_name.empty() ? step.title() : m_name);
        std::visit([this](const auto& action) { apply(action); }, step.action);
        requirePoints("to leave a point");
    }
    m_step = nullptr;
    m_runner.setName(m_name.empty() ? "Transforming" : m_name);
    if (m_staysSingle)
        m_runner.settleAsSingle();
    static_cast<void>(m_runner.settle());
    m_runner.dropFlaws();
    requirePoints("a finite value");
    warn("points with no finite value after a step were dropped",
         [this](std::size_t curve) { return m_runner.curves()[curve].dropped > 0; });
    m_result.series = m_runner.settle();
    m_result.extents = m_runner.extents();
    return std::move(m_result);
}

void StepPipeline::apply(const Smoothing& smoothing)
{
    require(smoothing.kind == Smoothing::Kind::Savgol ? 2 * smoothing.radius + 1 : 1, false);
    add(smoothingOperation(smoothing));
}

void StepPipeline::apply(const Derivative& derivative)
{
    require(derivative.order + 1, true);
    add({{derivative.order == 1 ? Action::Slope : Action::Curvature, 1, derivative.side}});
}

void StepPipeline::apply(const CumulativeIntegral& /*integral*/)
{
    require(2, true);
    PlannedOperation accumulate{.operation = {Action::Accumulate},
                                .own = std::vector(m_runner.curves().size(), Numbers{0})};
    m_runner.measure({.operation = {Action::Trapezoid}, .numbers = {-unbounded, unbounded}},
                     [&](std::size_t curve, IndexRange /*points*/, std::span<const double> sums) {
                         accumulate.own[curve].push_back(accumulate.own[curve].back() + sums[0]);
                     });
    add(std::move(accumulate));
}

void StepPipeline::apply(const Integral& integral)
{
    require(2, true);
    const std::vector<Signal>& curves = m_runner.curves();
    const auto [low, high] = integral.range;
    Numbers& areas = m_result.integrals.emplace_back(curves.size(), notANumber);
    m_runner.measure({.operation = {Action::Trapezoid}, .numbers = {low, high}},
                     [&](std::size_t curve, IndexRange points, std::span<const double> sums) {
                         areas[curve] = (points.first == 0 ? 0 : areas[curve]) +
                                        (curves[curve].steps.low > 0 ? sums[0] : -sums[0]);
                     });
    for (std::size_t curve = 0; curve < curves.size(); ++curve)
        areas[curve] = low > curves[curve].x.high || high < curves[curve].x.low ? notANumber : areas[curve];
    const auto exceeds = [](double a, double b) { return isFinite(a + b) && a - b > 1e-15 * std::abs(b); };
    warn("the range goes beyond the data, so the integral covers less, or nothing,", [&](std::size_t curve) {
        return exceeds(curves[curve].x.low, integral.range[0]) || exceeds(integral.range[1], curves[curve].x.high);
    });
}

void StepPipeline::apply(const Normalize& normalize)
{
    const bool isMinMax = normalize.method == Normalize::Method::MinMax;
    if (m_isLast && m_staysSingle && (isMinMax || normalize.method == Normalize::Method::Max))
        m_runner.keepAsSingleIfSafe();
    const std::vector<std::array<double, 2>> found = scales(normalize.method);
    const auto isFlat = [&](std::size_t curve) { return !(found[curve][1] > 0x1p-51 * std::abs(found[curve][0])); };
    warn(concat("y has no spread, so it becomes ", isMinMax ? normalize.to[0] : 0, ","), isFlat);
    PlannedOperation rescale{{Action::Rescale}};
    for (const auto& [origin, spread] : found) {
        if (isFlat(rescale.own.size()))
            rescale.own.push_back(rescaling(0, 0, isMinMax ? normalize.to[0] : 0));
        else if (normalize.method == Normalize::Method::Max)
            rescale.own.push_back({0, (1 + 0x1p-51) / spread, 0, -1, 1});
        else
            rescale.own.push_back(isMinMax ? rescalingOnto(origin, spread, normalize.to)
                                           : rescaling(origin, 1 / spread));
    }
    add(std::move(rescale));
}

std::vector<std::array<double, 2>> StepPipeline::scales(Normalize::Method method)
{
    using enum Normalize::Method;
    if (method == ZScore)
        return moments();
    std::vector<std::array<double, 2>> found;
    if (method == Robust) {
        const auto quartiles = [](const Signal& /*curve*/, const Numbers& y, SignalKernels& /*kernels*/) {
            return Numbers{median(y), quantile(y, 0.75) - quantile(y, 0.25)};
        };
        runOnWholeCurves(m_context, m_runner.settle(),
                         {m_step->title(), 2 * sizeof(double), quartiles, [&](std::size_t /*curve*/, Numbers values) {
                              values.resize(2);
                              found.push_back({values[0], values[1]});
                          }});
        return found;
    }
    for (const auto& [low, high] : m_runner.extents())
        found.push_back(method == Max ? std::array{0.0, max(-low, high)} : std::array{low, high - low});
    return found;
}

std::vector<std::array<double, 2>> StepPipeline::moments()
{
    std::vector<std::array<double, 2>> found(m_runner.curves().size());
    // The tiles' means and sums of squares are merged by the update of Chan, Golub and LeVeque (1979).
    m_runner.measure({{Action::Moments}}, [&](std::size_t curve, IndexRange points, std::span<const double> sums) {
        auto& [mean, squares] = found[curve];
        const double share = static_cast<double>(points.count) / static_cast<double>(points.end());
        squares += sums[1] + square(sums[0] - mean) * share * static_cast<double>(points.first);
        mean += (sums[0] - mean) * share;
    });
    for (std::size_t curve = 0; curve < found.size(); ++curve)
        found[curve][1] = std::sqrt(found[curve][1] / static_cast<double>(m_runner.curves()[curve].count));
    return found;
}

void StepPipeline::apply(const Baseline& baseline)
{
    if (baseline.method == Baseline::Method::Als) {
        subtractAls(baseline);
    } else if (baseline.method == Baseline::Method::Min) {
        PlannedOperation shift{{Action::Rescale}};
        for (const Extent& extent : m_runner.extents())
            shift.own.push_back(rescaling(extent.low, 1));
        add(std::move(shift));
    } else {
        subtractPolynomial(baseline);
    }
}

void StepPipeline::subtractPolynomial(const Baseline& baseline)
{
    const bool isMean = baseline.method != Baseline::Method::Polynomial;
    const int degree = isMean ? 0 : baseline.degree;
    require(isMean ? baseline.points : degree + 1, false);
    PlannedOperation project{{.action = Action::Project, .order = degree}, baseline.regions};
    if (isMean)
        project.operation.endPoints = baseline.method == Baseline::Method::First ? baseline.points : -baseline.points;
    Extent covered{baseline.regions.empty() ? -unbounded : unbounded,
                   baseline.regions.empty() ? unbounded : -unbounded};
    for (const double end : baseline.regions)
        covered.include(end);
    for (const Signal& curve : m_runner.curves()) {
        const double low = max(curve.x.low, covered.low);
        const double high = min(curve.x.high, covered.high);
        project.own.push_back({0.5 * (low + high), high > low ? 2 / (high - low) : 0});
    }

    // Normal equations lose digits where regions leave wide gaps, so a higher degree is fitted again to what is left.
    PlannedOperation subtract{.operation = {.action = Action::Subtract, .order = degree}, .own = project.own};
    for (int round = 0; round < (degree > 2 ? 2 : 1); ++round) {
        std::vector sums(project.own.size(), Numbers(project.operation.tileValues() - extremeValues));
        const auto addTile = [&](std::size_t curve, IndexRange /*points*/, std::span<const double> tile) {
            std::ranges::transform(sums[curve], tile, sums[curve].begin(), std::plus{});
        };
        if (round == 0)
            m_runner.measure(project, addTile);
        else
            m_runner.measureAfter(subtract, project, addTile);
        require(SignalStatus::TooFewPoints, concat("enough different x in its regions for degree ", degree),
                [&](std::size_t curve) {
                    const Numbers coefficients = fitChebyshev(degree, sums[curve]);
                    Numbers& own = subtract.own[curve];
                    own.resize(degree + 3);
                    std::transform(coefficients.begin(), coefficients.end(), own.begin() + 2, own.begin() + 2,
                                   std::plus{});
                    return !coefficients.empty();
                });
    }
    add(std::move(subtract));
}

void StepPipeline::subtractAls(const Baseline& baseline)
{
    require(3, false);
    Signals series = m_runner.settle();
    const Operation only{.regionCount = static_cast<int>(m_step->only.size() / 2), .regions = m_step->only.data()};
    const auto store = std::make_shared<Store>(m_context.storage, false);
    const auto subtract = [&](const Signal& curve, Numbers y, SignalKernels& /*kernels*/) {
        const Numbers below = alsBaseline(y, baseline, m_context.run.stopToken());
        const Numbers x = series.xOf(curve, {0, curve.count});
        for (std::size_t i = 0; i < y.size(); ++i)
            y[i] -= isInRegions(only, x[i]) ? below[i] : 0;
        return y;
    };
    runOnWholeCurves(m_context, series,
                     {m_step->title(), 9 * sizeof(double), subtract,
                      [&](std::size_t /*curve*/, const Numbers& y) { store->append(y); }});
    series.y = store;
    m_runner.replace(std::move(series));
}

void StepPipeline::apply(const Interpolate& step)
{
    require(2, true);
    const Signals& series = m_runner.settle();
    SignalWriter writer(m_context.storage, false, false);
    std::vector<std::int64_t> outside;
    for (Signal curve : series.curves) {
        const std::optional<EvenX> even = std::exchange(curve.even, std::nullopt);
        writer.begin(curve);
        curve.even = even;
        outside.push_back(curve.count == 0 ? 0 : interpolate(series, curve, step, writer, m_context.run.stopToken()));
    }
    warn("x values outside the data were left out", [&](std::size_t curve) { return outside[curve] > 0; });
    m_runner.replace(std::move(writer).finish());
}

void StepPipeline::apply(const Crop& crop)
{
    m_runner.rebuild(crop.regions);
}

void StepPipeline::apply(const Spectrum& spectrum)
{
    require(2, true);
    const auto spacingOf = [](const Signal& curve) {
        return curve.even ? std::abs(curve.even->step)
                          : (curve.x.high - curve.x.low) / static_cast<double>(curve.count - 1);
    };
    require(SignalStatus::BadX, "steps of x that are equal within 1% (interpolate first)", [&](std::size_t index) {
        const Signal& curve = m_runner.curves()[index];
        const auto isNear = [spacing = spacingOf(curve)](double step) {
            return std::abs(std::abs(step) - spacing) <= 0.01 * spacing;
        };
        return isNear(curve.steps.low) && isNear(curve.steps.high);
    });
    const Signals& series = m_runner.settle();
    SignalWriter writer(m_context.storage, false, false);
    const auto transform = [&](const Signal& curve, Numbers y, SignalKernels& kernels) {
        return spectrumOf(std::move(y), spacingOf(curve), spectrum, kernels);
    };
    const auto take = [&](std::size_t index, const Numbers& y) {
        Signal curve = series.curves[index];
        curve.even = {0, y.empty() ? 1 : 1 / (static_cast<double>(curve.count) * spacingOf(curve))};
        writer.begin(curve);
        writer.add(series.xOf(curve, {0, std::ssize(y)}), y);
    };
    runOnWholeCurves(m_context, series, {m_step->title(), 8 * sizeof(double), transform, take, true});
    m_runner.replace(std::move(writer).finish());
}

void StepPipeline::apply(const Formulas& formulas)
{
    PlannedOperation evaluate{.operation = {Action::Formula}, .tape = formulas.tape};
    if (const int wanted = formulas.tape.view().parameterCount; wanted > 0) {
        const auto found = wanted > 2 ? moments() : std::vector<std::array<double, 2>>(m_runner.curves().size());
        for (const auto& [low, high] : m_runner.extents())
            evaluate.own.push_back({low, high, found[evaluate.own.size()][0], found[evaluate.own.size()][1]});
    }
    add(std::move(evaluate));
    m_staysSingle = false; // a float may not hold its values
    if (formulas.changesX)
        m_runner.rebuild();
    else
        m_runner.dropFlaws();
}

void StepPipeline::add(PlannedOperation operation)
{
    operation.regions = m_step->only;
    m_runner.add(std::move(operation));
}

void StepPipeline::requirePoints(const char* need)
{
    require(SignalStatus::TooFewPoints, need, [this](std::size_t curve) { return m_runner.curves()[curve].count > 0; });
}

void StepPipeline::require(std::int64_t points, bool monotonic)
{
    const std::vector<Signal>& curves = m_runner.curves();
    require(SignalStatus::TooFewPoints, counted(points, "point"),
            [&](std::size_t curve) { return curves[curve].count >= points; });
    require(SignalStatus::BadX, "x to rise or fall strictly",
            [&](std::size_t curve) { return !monotonic || curves[curve].isMonotonic(); });
}

void StepPipeline::require(SignalStatus failure, const std::string& need,
                           const std::function<bool(std::size_t curve)>& holds)
{
    warn(concat("it needs ", need, ", so the status is ", signalStatusNames.at(static_cast<std::size_t>(failure))),
         [&](std::size_t curve) {
             if (holds(curve))
                 return false;
             m_runner.curves()[curve].fail(failure);
             return true;
         });
}

void StepPipeline::warn(const std::string& problem, const std::function<bool(std::size_t curve)>& applies)
{
    std::vector<std::uint32_t> numbers;
    for (std::size_t curve = 0; curve < m_runner.curves().size(); ++curve) {
        if (m_runner.curves()[curve].status == SignalStatus::Ok && applies(curve))
            numbers.push_back(m_runner.curves()[curve].curve);
    }
    if (!numbers.empty()) {
        m_result.warnings.push_back(
            concat(m_step ? m_step->title() : "Transforming", ": ", problem, " for curve ", numbers.front(),
                   numbers.size() > 1 ? concat(" and ", groupedNumber(std::ssize(numbers) - 1), " more.") : "."));
    }
}

StagePlan planOfSteps(const std::vector<Step>& steps, std::int64_t points, std::int64_t draws)
{
    double seconds = PlannedOperation{{draws > 0 ? Action::Perturb : Action::Extremes}}.secondsPerPoint();
    for (const Step& step : steps) {
        PlannedOperation like;
        if (const auto* smoothing = std::get_if<Smoothing>(&step.action))
            like.operation = {smoothing->kind == Smoothing::Kind::Median ? Action::Median : Action::Convolve,
                              smoothing->radius};
        if (const auto* formulas = std::get_if<Formulas>(&step.action))
            like.tape = formulas->tape;
        seconds += std::holds_alternative<Spectrum>(step.action) ? 3e-8 : like.secondsPerPoint();
    }
    return PassStage::planFor(points * (draws + 1), seconds);
}

Transformed transformOnCpu(const Signals& series, const std::vector<Step>& steps, Performance performance,
                           const Storage& storage, const std::stop_token& stop)
{
    CpuRun run(std::move(performance), stop);
    const SignalFactories kernels{cpuSignalKernels};
    const PipelineContext context{run.context(), kernels, storage};
    return StepPipeline(context, series).run(steps);
}

} // namespace warpfit::dsp
