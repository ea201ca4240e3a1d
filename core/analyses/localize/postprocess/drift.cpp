#include "core/analyses/localize/postprocess/drift.h"

#include "core/analyses/localize/postprocess/blinks.h"
#include "core/analyses/localize/postprocess/drift_refinement.h"
#include "core/math/lanes.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <numeric>

// Estimates drift without fiducial markers.
//
// 1. The spots of each blink are merged, since they would otherwise match each other and say that nothing moved. Beads
//    are left out, and a place with five times the blinks of the 98th percentile is thinned to that percentile.
// 2. From 70% of the blinks, drift_segments.cpp gives a rough curve. drift_refinement.cpp improves it, first with
//    stretched kernels of 80 to 20 nm, and then with kernels as narrow as the blinks' own errors.
// 3. The other 30% judge those two curves by the density of the 70% around them. A curve must beat no correction by
//    three standard errors. If it does so only across a direction, as on parallel filaments, only that part is kept.
// 4. The better curve is improved with all the blinks.
//
// The schedules and limits are tuning choices. Of more than 200,000 blinks, whole patches of 1 µm are sampled.

namespace warpfit::localize {
namespace {

std::vector<SpotPlace> usableBlinks(std::span<const SpotPlace> spots)
{
    const Blinks blinks = blinksOf(spots, 2);
    const std::vector<SpotPlace> merged = mergedPlaces(spots, blinks);
    const auto cellOf = [](const SpotPlace& blink) {
        constexpr double cellNm = 60;
        return std::llrint(blink.place[0] / cellNm) * 0x100'0000 + std::llrint(blink.place[1] / cellNm);
    };
    std::unordered_map<std::int64_t, double> crowds;
    for (const SpotPlace& blink : merged)
        ++crowds[cellOf(blink)];
    Numbers sizes;
    sizes.reserve(crowds.size());
    for (const auto& [cell, size] : crowds)
        sizes.push_back(size);
    const double usual = quantile(std::move(sizes), 0.98);
    std::vector<SpotPlace> usable;
    for (std::size_t i = 0; i < merged.size(); ++i) {
        const double crowd = crowds.at(cellOf(merged[i]));
        if (!blinks.isBead(i) && (crowd < 5 * usual || scrambled(~i) < usual / crowd))
            usable.push_back(merged[i]);
    }
    std::ranges::stable_sort(usable, {}, &SpotPlace::frame);
    return usable;
}

const DriftCurve& stillCurve()
{
    static const DriftCurve still{{0}, {Shift{}}};
    return still;
}

/// Continues the first and last pieces to these frames.
DriftCurve extended(DriftCurve curve, double first, double last)
{
    const auto beyond = [&curve](std::size_t end, std::size_t inner, double frame) {
        const double share = std::min((frame - curve.frames[end]) / (curve.frames[end] - curve.frames[inner]), 1.0);
        Shift shift = curve.shifts[end];
        for (std::size_t axis = 0; axis < shift.size(); ++axis)
            shift[axis] += share * (curve.shifts[end][axis] - curve.shifts[inner][axis]);
        return shift;
    };
    const std::size_t count = curve.frames.size();
    curve.shifts.push_back(beyond(count - 1, count - 2, last));
    curve.shifts.insert(curve.shifts.begin(), beyond(0, 1, first));
    curve.frames.push_back(last);
    curve.frames.insert(curve.frames.begin(), first);
    return curve;
}

std::optional<DriftCurve> roughCurve(std::span<const SpotPlace> blinks, const std::stop_token& stop)
{
    constexpr std::size_t maxSegments = 200;
    Numbers variances(blinks.size());
    std::ranges::transform(blinks, variances.begin(), [](const SpotPlace& blink) { return blink.variance[0]; });
    const double blurNm = std::max(std::sqrt(2 * median(variances)), 10.0);
    // A sparse sample needs longer segments before they share enough of it. Filaments and fast drift need wider bins.
    for (std::size_t size = std::max<std::size_t>(130, blinks.size() / maxSegments); 3 * size <= blinks.size();
         size *= 2) {
        for (const double binNm : {blurNm, blurNm + 20, blurNm + 70}) {
            if (const std::optional<DriftCurve> curve = alignSegments(segmentsOf(blinks, size), binNm, stop))
                return extended(*curve, static_cast<double>(blinks.front().frame) - 0.5,
                                static_cast<double>(blinks.back().frame) + 0.5);
        }
    }
    return std::nullopt;
}

/// Keeps about one spot in `oneIn`. It keeps or drops whole patches of the sample, so that a spot does not lose its
/// matches.
void thinOut(std::vector<SpotPlace>& spots, const DriftCurve& curve, std::uint64_t oneIn)
{
    const auto isSpare = [&](const SpotPlace& spot) {
        constexpr double patchNm = 1000;
        const Shift place = difference(spot.place, curve.at(static_cast<double>(spot.frame)));
        const auto patch =
            static_cast<std::uint64_t>(std::llrint(place[0] / patchNm) * 65'521 + std::llrint(place[1] / patchNm));
        return (patch * 0x9e3779b97f4a7c15U >> 32U) % oneIn != 0;
    };
    if (spots.size() - std::ranges::count_if(spots, isSpare) >=
        spots.size() / oneIn / 8) // unless too few would be left
        std::erase_if(spots, isSpare);
}

MatchKernel stretchedKernel(double widthNm)
{
    return {{square(widthNm), square(widthNm), square(2 * widthNm)}, true};
}

/// `widening` is in units of the typical variance.
MatchKernel narrowKernel(const DriftRefinement& refinement, double widening)
{
    const Shift& typical = refinement.typicalVariance();
    return {{widening * typical[0], widening * typical[1], widening * typical[2]}};
}

/// Judges curves by blinks that had no part in making them.
struct Jury {
    const DriftRefinement& trained;
    std::span<const SpotPlace> leftOut;
    MatchKernel kernel;

    [[nodiscard]] Numbers scoresOf(const DriftCurve& curve) const
    {
        return trained.logDensities(leftOut, curve, kernel);
    }
};

/// By how many standard errors the first scores are higher.
double leadOf(const Numbers& first, const Numbers& second)
{
    double sum = 0;
    double squares = 1e-9;
    for (std::size_t i = 0; i < first.size(); ++i) {
        sum += first[i] - second[i];
        squares += square(first[i] - second[i]);
    }
    return sum / std::sqrt(squares);
}

/// The curve without its lateral part along `angle`.
DriftCurve withoutPartAlong(DriftCurve curve, double angle)
{
    for (Shift& shift : curve.shifts) {
        const double along = shift[0] * std::cos(angle) + shift[1] * std::sin(angle);
        shift = {shift[0] - along * std::cos(angle), shift[1] - along * std::sin(angle), shift[2]};
    }
    return curve;
}

/// The direction in which the curve moves most, and its root mean square in that direction.
std::pair<double, double> mainMotionOf(const DriftCurve& curve)
{
    const auto count = static_cast<double>(curve.shifts.size());
    std::array<double, 5> means{}; // of x, y, x², y² and x·y
    for (const auto& [x, y, z] : curve.shifts) {
        const std::array terms{x, y, x * x, y * y, x * y};
        std::ranges::transform(means, terms, means.begin(),
                               [count](double mean, double term) { return mean + term / count; });
    }
    const double xx = means[2] - square(means[0]);
    const double yy = means[3] - square(means[1]);
    const double xy = means[4] - means[0] * means[1];
    return {std::atan2(2 * xy, xx - yy) / 2, std::sqrt(std::max((xx + yy) / 2 + std::hypot((xx - yy) / 2, xy), 0.0))};
}

} // namespace

std::variant<DriftCurve, NoDrift> estimateDrift(std::span<const SpotPlace> spots, int axes, int threads,
                                                const std::stop_token& stop)
{
    std::vector<SpotPlace> blinks = usableBlinks(spots);
    if (blinks.size() < minBlinksForDrift)
        return NoDrift::TooFewBlinks;
    std::array<std::vector<SpotPlace>, 2> parts; // for training, and left out
    for (std::size_t i = 0; i < blinks.size(); ++i)
        parts[scrambled(i) < 0.7 ? 0 : 1].push_back(blinks[i]);
    const std::optional<DriftCurve> rough = roughCurve(parts[0], stop);
    DriftCurve wide = rough.value_or(stillCurve());
    const std::uint64_t oneIn = divideUp<std::uint64_t>(blinks.size(), 200'000);
    for (std::vector<SpotPlace>* some : {&blinks, &parts[0], &parts[1]})
        thinOut(*some, wide, oneIn);

    const DriftRefinement trained(parts[0], axes, threads, stop);
    // Few blinks take more steps, each of which costs little.
    const double fall = blinks.size() < 10'000 ? 0.88 : 0.7;
    for (double widthNm = rough ? 80 : 250; widthNm > 18; widthNm *= fall)
        wide = trained.improved(wide, stretchedKernel(widthNm));
    DriftCurve narrow = wide;
    for (const double widening : {8.0, 3.0, 1.0})
        narrow = trained.improved(narrow, narrowKernel(trained, widening));

    const Jury byWide{trained, parts[1], stretchedKernel(20)};
    const Jury byNarrow{trained, parts[1], narrowKernel(trained, 1)};
    const Numbers narrowScores = byNarrow.scoresOf(narrow);
    const bool isNarrow = leadOf(narrowScores, byNarrow.scoresOf(wide)) > 2;
    const Jury& jury = isNarrow ? byNarrow : byWide;
    DriftCurve curve = isNarrow ? narrow : wide;
    const Numbers scores = isNarrow ? narrowScores : byWide.scoresOf(wide);
    if (!(leadOf(scores, jury.scoresOf(stillCurve())) > 3) &&
        !(leadOf(narrowScores, byNarrow.scoresOf(stillCurve())) > 3))
        return NoDrift::NoSharper;
    const auto [angle, motionNm] = mainMotionOf(curve);
    const bool isUnseen = motionNm > 10 && !(leadOf(scores, jury.scoresOf(withoutPartAlong(curve, angle))) > 2);

    const DriftRefinement all(blinks, axes, threads, stop);
    for (int round = 0; round < (blinks.size() < 10'000 ? 8 : 4); ++round)
        curve = all.improved(curve, isNarrow ? narrowKernel(all, round == 0 ? 1 : 0.5) : stretchedKernel(20));
    return isUnseen ? withoutPartAlong(curve, angle) : curve;
}

} // namespace warpfit::localize
