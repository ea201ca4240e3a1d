#include "core/analyses/xpcs/tasks/least_squares.h"

#include "core/analyses/xpcs/tasks/search.h"
#include "core/base/text.h"
#include <algorithm>

// The least-squares fit of one file. A multi-start search on a sample of the points (search.cpp) finds the local
// optima. Up to three of the best are refined on all points (descent.cpp), and the lowest plausible one is kept. The
// residual variance is RSS/(points − unknowns), from the plain residuals even under a robust loss.
//
// An optimum is refined if its sum of squares on the sample is within 10 residual variances of the best. Below two
// million points, 1% of the best sum is added to that margin. These numbers are tuning choices.

namespace warpfit::xpcs {
namespace {

/// How many of the sample's optima are so close that only all points can rank them.
std::size_t contenders(const std::vector<Descent>& optima, const MapStore& store)
{
    if (store.sample().isEverything)
        return 1;
    // Where passes are cheap, the margin also allows for model misfit, which the sample weights differently from the
    // full data.
    const Descent& best = optima.front();
    const double margin = 10 * best.variance() + (store.points() < 2'000'000 ? 0.01 * best.rss() : 0);
    const auto isClose = [&](const Descent& one) { return one.rss() <= best.rss() + margin; };
    return std::min<std::size_t>(std::ranges::find_if_not(optima, isClose) - optima.begin(), 3);
}

Parameters withWrappedAngle(Parameters parameters, const FitSpec& spec)
{
    const double angle = wrapped(parameters[phi0Index], 180);
    if (spec.parameters[phi0Index].clamped(angle) == angle)
        parameters[phi0Index] = angle;
    return parameters;
}

} // namespace

LeastSquares fitLeastSquares(Passes& passes, const FitSpec& spec)
{
    const MapStore& store = passes.store();
    const Place file{store.file().path.string()};
    const std::int64_t filled =
        std::ranges::count_if(store.surveys(), [](const MapStore::Survey& map) { return map.points > 0; });
    const std::int64_t unknowns = spec.freeCount() + 2 * (spec.sharesScaling ? 1 : filled);
    if (store.points() <= unknowns)
        throw InputError(file,
                         concat("the selected frames have ", counted(store.points(), "point"),
                                " to fit, which must be more than the ", unknowns,
                                " unknowns. Points that are not finite, bad_frames and frames of zeros do not count."));

    RunContext& context = passes.context();
    context.progress().begin("Searching", "", 0);
    const std::vector<Descent> optima = searchSample(store, spec, context.performance().threads, context.stopToken());
    if (optima.empty())
        throw InputError(file,
                         "the model gives no finite value for its maps at any start. Check q, dt, gap and parameters.");

    context.progress().begin("Fitting", "points", 0);
    const auto evaluate = [&](const Iterate& iterate) {
        Projection projection = passes.withCurvature(iterate, spec.loss);
        context.progress().setDone(passes.count() * store.points());
        return projection;
    };
    std::vector<Descent> fits;
    for (const Descent& optimum : std::span(optima).first(contenders(optima, store)))
        fits.emplace_back(spec, store.experiment(), optimum.best()).run(evaluate, spec.maxIterations);
    const Descent& fit = *std::ranges::min_element(fits, {}, [&store](const Descent& one) {
        return std::pair(std::isinf(one.rss()) || isImplausible(one, store), one.rss());
    });
    if (std::isinf(fit.rss()))
        throw InputError(file, "the sums over its maps overflow. Check its values, and q, dt, gap and parameters.");

    LeastSquares found{fit.best(), fit.projection(), static_cast<double>(store.points() - unknowns), 0,
                       fit.hasConverged()};
    if (spec.loss != Loss::Linear)
        found.at = passes.withCurvature(found.best, Loss::Linear);
    found.variance = (found.at.rss + (spec.loss == Loss::Linear ? 0 : found.at.scalingGain)) / found.degrees;
    found.best.parameters = withWrappedAngle(found.best.parameters, spec); // the model has a period of 180°
    for (const Descent& optimum : optima)
        found.optima.push_back(
            {withWrappedAngle(optimum.best().parameters, spec), optimum.rss(), !isImplausible(optimum, store)});
    return found;
}

} // namespace warpfit::xpcs
