#include "core/analyses/xpcs/tasks/least_squares.h"

#include "core/analyses/xpcs/tasks/search.h"
#include "core/base/text.h"
#include <algorithm>

namespace warpfit::xpcs {
namespace {

/// How many of the sample's optima are so close that only all points can rank them.
std::size_t contenders(const std::vector<VariableProjection>& optima, const MapStore& store)
{
    if (store.sample().isEverything)
        return 1;
    // Where passes are cheap, allow too for a model that does not suit the data, which the sample weighs differently.
    const VariableProjection& best = optima.front();
    const double margin = 10 * best.variance() + (store.points() < 2'000'000 ? 0.01 * best.rss() : 0);
    return std::min<std::size_t>(
        std::ranges::count_if(optima, [&](const VariableProjection& one) { return one.rss() <= best.rss() + margin; }),
        3);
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
    const std::vector<VariableProjection> optima =
        searchSample(store, spec, context.performance().threads, context.stopToken());
    if (optima.empty())
        throw InputError(file,
                         "the model gives no finite value for its maps at any start. Check q, dt, gap and parameters.");

    context.progress().begin("Fitting", "points", 0);
    const auto evaluate = [&](const Iterate& iterate) {
        Projection projection = passes.withCurvature(iterate, spec.loss);
        context.progress().setDone(passes.count() * store.points());
        return projection;
    };
    std::vector<VariableProjection> fits;
    for (const VariableProjection& optimum : std::span(optima).first(contenders(optima, store)))
        fits.emplace_back(spec, store.experiment().referenceTime(), optimum.best()).run(evaluate, spec.maxIterations);
    const VariableProjection& fit = *std::ranges::min_element(fits, {}, &VariableProjection::rss);
    if (std::isinf(fit.rss()))
        throw InputError(file, "the sums over its maps overflow. Check its values, and q, dt, gap and parameters.");

    LeastSquares found{fit.best(), fit.projection(), static_cast<double>(store.points() - unknowns), 0,
                       fit.hasConverged()};
    if (spec.loss != Loss::Linear)
        found.at = passes.withCurvature(found.best, Loss::Linear);
    found.variance = (found.at.rss + (spec.loss == Loss::Linear ? 0 : found.at.scalingGain)) / found.degrees;
    found.best.parameters = withWrappedAngle(found.best.parameters, spec); // half a turn changes no sum
    for (const VariableProjection& optimum : optima)
        found.optima.push_back({withWrappedAngle(optimum.best().parameters, spec), optimum.rss()});
    return found;
}

} // namespace warpfit::xpcs
