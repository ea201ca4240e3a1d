#include "core/analyses/curve_fit/input/fit_input.h"

#include "core/analyses/curve_fit/input/stepped_curves.h"
#include "core/base/text.h"

#include <numeric>

namespace warpfit::curve_fit {
namespace {

/// Keeps nothing of the curves but their numbers of points.
struct CountingSink final : curves::PointSink {
    [[nodiscard]] std::int64_t maxPointsAtOnce() const override { return INT64_MAX; }
    [[nodiscard]] double bytesNeeded(double /*values*/) override { return 0; }
    void add(const curves::RawCurve& /*curve*/, const curves::PointFilter::Kept& kept) override
    {
        counts.push_back(std::ssize(kept.columns[curves::yColumn]));
    }

    Integers counts;
};

Integers countsOf(const curves::CurveSet& set)
{
    Integers counts(set.size());
    for (std::int64_t curve = 0; curve < set.size(); ++curve)
        counts[curve] = set[curve].count;
    return counts;
}

/// An exponential counts from 0, unless the data lie further from 0 than their own span.
double originOf(double low, double high)
{
    return low <= high && std::max(low, -high) > high - low ? low : 0;
}

/// Calls `visit(curve, part)` for every curve, with few of them in memory at once.
void forEachCurve(const FitInput& input, const std::function<void(std::int64_t, const CurvePart&)>& visit)
{
    const Integers all = input.allCurves();
    for (std::int64_t first = 0; first < input.size(); first += 1024) {
        const LoadedCurves some =
            input.load(std::span(all).subspan(first, std::min<std::int64_t>(1024, input.size() - first)), {});
        for (std::int64_t curve = first; const CurvePart& part : some.parts)
            visit(curve++, part);
    }
}

void requireCounts(const FitInput& input)
{
    forEachCurve(input, [&input](std::int64_t curve, const CurvePart& part) {
        const auto [x, y] = part.sample();
        if (const auto below = std::ranges::find_if(y, [](double value) { return value < 0; }); below != y.end()) {
            throw InputError({input.files.front().path},
                             concat("noise is poisson, but curve ", curve, " (", inQuotes(input.names.text(curve)),
                                    ") has ", *below, " at x = ", x[below - y.begin()],
                                    ". Counts are not negative: fit them before anything is subtracted."),
                             "noise");
        }
    });
}

} // namespace

void LoadedCurves::thin()
{
    for (CurvePart& part : parts) {
        if (part.count > longestBatchCurve)
            part = {&sets.emplace_back(part.set->thinned(part.curve, longestBatchCurve)), 0, 0, longestBatchCurve,
                    part.constants};
    }
}

FitInput FitInput::of(curves::CurveSet set)
{
    Integers counts = countsOf(set);
    return {{{}, std::move(set)}, std::move(counts)};
}

Integers FitInput::allCurves() const
{
    Integers numbers(counts.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

const Column& FitInput::condition(const std::string& name) const
{
    return *std::ranges::find(conditions, name, &Column::name);
}

LoadedCurves FitInput::load(std::span<const std::int64_t> numbers, const FitSpec& spec) const
{
    LoadedCurves loaded;
    const bool isStreamed = curves.size() < size();
    const curves::CurveSet* set = &curves;
    if (isStreamed) {
        curves::CurveSet& own = loaded.sets.emplace_back(1, choice.hasSigma());
        set = &own;
        own.reserve((numbers.size() + 3) * stack->shape().count);
        curves::PointFilter filter(choice, rules);
        for (auto next = numbers.begin(); next != numbers.end();) {
            const auto last =
                std::adjacent_find(next, numbers.end(), [](std::int64_t a, std::int64_t b) { return b != a + 1; });
            const IndexRange run{*next, std::min(last, numbers.end() - 1) - next + 1};
            filter.skipTo(run.first);
            stack->read(run, [&](const curves::RawCurve& curve) { own.add(filter.filter(curve).columns); });
            next += run.count;
        }
    }
    loaded.parts.reserve(numbers.size());
    for (const std::int64_t curve : numbers) {
        CurvePart& part =
            loaded.parts.emplace_back(CurvePart{set, isStreamed ? std::ssize(loaded.parts) : curve, 0, counts[curve]});
        for (const std::string& name : spec.constants) {
            if (!spec.hasOrigin() || name != originName) {
                part.constants.push_back(condition(name).number(curve));
            } else if (spec.commonOrigin || part.count == 0) {
                part.constants.push_back(spec.commonOrigin.value_or(0));
            } else {
                const auto [low, high] = std::ranges::minmax(part.column(0));
                part.constants.push_back(originOf(low, high));
            }
        }
    }
    return loaded;
}

FitInput readFitInput(const CurveFitSpec& spec, const Performance& performance, const std::filesystem::path& folder,
                      const std::stop_token& stop)
{
    const std::shared_ptr<const curves::PixelStack> stack = curves::PixelStack::open(spec.curves, folder, stop);
    const curves::PointRules rules = spec.fit.pointRules();
    if (stack && spec.steps.empty()) {
        CountingSink sink;
        curves::CurveLabels labels = curves::readPoints(spec.curves, rules, performance, sink, stop, stack.get());
        return {{std::move(labels), curves::CurveSet()}, std::move(sink.counts), {}, stack, spec.curves.choice, rules};
    }
    FitInput input = spec.steps.empty() ? FitInput{curves::readCurves(spec.curves, rules, performance, stop)}
                                        : readSteppedCurves(spec, stack.get(), performance, folder, stop);
    input.counts = countsOf(input.curves);
    input.stack = stack;
    return input;
}

FitSpec adaptedTo(const FitInput& input, FitSpec spec)
{
    spec.setUnitOfX(input.xUnit);
    for (const std::string& name : std::span(spec.constants).subspan(spec.hasOrigin() ? 1 : 0)) {
        if (input.condition(name).isText()) {
            throw InputError({input.files.front().path},
                             concat("a formula uses the condition ", name, ", but that is text, such as ",
                                    inQuotes(input.condition(name).text(0)), "."),
                             "conditions");
        }
    }
    if (spec.noise == Noise::Poisson)
        requireCounts(input);
    if (spec.hasOrigin() && spec.isGlobal()) {
        dsp::Extent x;
        forEachCurve(input, [&x](std::int64_t /*curve*/, const CurvePart& part) {
            for (const double value : part.column(0))
                x.include(value);
        });
        spec.commonOrigin = originOf(x.low, x.high);
    }
    return spec;
}

} // namespace warpfit::curve_fit
