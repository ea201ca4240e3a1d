#include "core/analyses/curve_fit/search/peak_search.h"

#include "core/math/statistics.h"

#include <numeric>

// A greedy search. Each round tries a new peak or dip where a matched filter of the residuals is highest, and a split
// of the peak that is nearest to that place, and keeps the best. Only the background and the four nearest peaks are
// fitted with each change, so a round's cost does not grow with the number of peaks. A dip among peaks, or a peak among
// dips, must gain half as much again, since it can also mimic two overlapping ones. Then each peak is fitted again with
// its neighbours, and the weakest gives way if another would explain more.
//
// The filter is a box less the boxes on each side, at widths that double. Noise that depends on y is taken from y
// itself here. When counting, the search goes on while a peak gains 25 times the lesser of two variances, that of the
// residuals and that of neighbouring points. It ends with the last peak that gained 25 times the former. The other
// numbers are tuning choices.

namespace warpfit::curve_fit {
namespace {

constexpr double leastGain = 25;
constexpr std::size_t neighbours = 4;

/// The area, the centre, and one or two widths.
using Peak = std::array<double, 4>;

struct PeakFit {
    std::vector<Peak> peaks;
    Numbers background;
    Numbers rest; ///< y less the fit
    double rss = unbounded;
};

struct Bump {
    double score = 0; ///< negative for a dip
    double centre = 0;
    double width = 0;
};

} // namespace

class PeakSearch::Spectrum {
public:
    Spectrum(PeakSearch& search, CurveBatch& batch, int curve)
        : m_search(search), m_stop(batch.stopToken()), m_sample(batch.part(curve).sample()),
          m_abscissa(batch.abscissa(curve)), m_sigma(m_sample.y.size(), 1),
          m_each(search.m_spec.builtin->choice.shape == PeakShape::Voigt ? 4 : 3)
    {
        const Noise noise = batch.model().spec.noise;
        if (noise == Noise::Known)
            std::ranges::copy(batch.part(curve).column(curves::sigmaColumn), m_sigma.begin());
        if (noise == Noise::Log || noise == Noise::Poisson)
            std::ranges::transform(m_sample.y, m_sigma.begin(),
                                   [noise](double y) { return noise == Noise::Log ? y : std::sqrt(y + 1); });
        if (noise == Noise::Constant)
            allowForUnevenNoise();
        if (noise == Noise::Robust)
            m_constants = {1 / batch.scaleOf(curve)};
    }

    [[nodiscard]] PeakFit backgroundAlone()
    {
        const PeakFit none{{}, Numbers(m_search.modelOf(0).size()), {m_sample.y.begin(), m_sample.y.end()}};
        return changed(none, 0, [](std::vector<Peak>& /*near*/) {});
    }

    [[nodiscard]] PeakFit withPeakAt(const PeakFit& fit, double centre, double width)
    {
        return changed(fit, centre, [&](std::vector<Peak>& near) {
            const double each = m_each == 4 ? width / 2 : width;
            near.push_back({0, centre, each, each});
        });
    }

    /// Its rss is infinite if no peak can be added.
    [[nodiscard]] PeakFit withOneMore(const PeakFit& fit)
    {
        double areas = 0;
        for (const Peak& peak : fit.peaks)
            areas += peak[0];
        PeakFit best;
        double bestGain = -unbounded;
        const auto offer = [&](PeakFit other) {
            const auto contrary = [areas](const PeakFit& one) {
                return std::ranges::count_if(one.peaks, [areas](const Peak& peak) { return peak[0] * areas < 0; });
            };
            if (const double gain = (fit.rss - other.rss) / (contrary(other) > contrary(fit) ? 1.5 : 1);
                gain > bestGain) {
                bestGain = gain;
                best = std::move(other);
            }
        };
        for (const Bump& bump : bumpsOf(fit, std::nullopt)) {
            offer(withPeakAt(fit, bump.centre, bump.width));
            if (fit.peaks.empty())
                continue;
            offer(changed(fit, bump.centre, [](std::vector<Peak>& near) {
                const double shift = 0.6 * widthOf(near.front());
                near.front() = {0, near.front()[1] - shift, 0.7 * near.front()[2], 0.7 * near.front()[3]};
                near.push_back(near.front());
                near.back()[1] += 2 * shift;
            }));
        }
        return best;
    }

    /// The fit without the peak that it misses least.
    [[nodiscard]] PeakFit withOneLess(const PeakFit& fit)
    {
        PeakFit best;
        for (const Peak& peak : fit.peaks) {
            PeakFit other = changed(fit, peak[1], [](std::vector<Peak>& near) { near.erase(near.begin()); });
            if (other.rss < best.rss)
                best = std::move(other);
        }
        return best;
    }

    [[nodiscard]] PeakFit relaxed(PeakFit fit)
    {
        for (double earlier = unbounded;
             fit.peaks.size() > neighbours && fit.rss < earlier - varianceOfResiduals(fit);) {
            earlier = fit.rss;
            for (const Peak& peak : std::vector(fit.peaks)) {
                if (PeakFit other = changed(fit, peak[1], [](std::vector<Peak>& /*near*/) {}); other.rss < fit.rss)
                    fit = std::move(other);
            }
        }
        return fit;
    }

    /// Relaxes the fit, and lets the weakest peak give way for as long as another explains more.
    [[nodiscard]] PeakFit improved(PeakFit fit)
    {
        fit = relaxed(std::move(fit));
        for (std::size_t round = 1; round < fit.peaks.size(); ++round) {
            PeakFit other = withOneLess(withOneMore(fit));
            if (!(other.rss < fit.rss - 4 * varianceOfResiduals(fit)))
                break;
            fit = relaxed(std::move(other));
        }
        return fit;
    }

    /// The strongest peak and the strongest dip of the residuals; at `centre` alone if that is given.
    [[nodiscard]] std::vector<Bump> bumpsOf(const PeakFit& fit, std::optional<double> centre) const
    {
        const auto count = static_cast<std::int64_t>(fit.rest.size());
        const auto xAt = [&](std::int64_t rank) {
            return m_sample.x[m_abscissa.pointAt(std::clamp<std::int64_t>(rank, 0, count - 1))];
        };
        const double most = m_constants.empty() ? unbounded : 3 / m_constants.front();
        Numbers sums{0};
        std::int64_t nearest = 0;
        for (std::int64_t rank = 0; rank < count; ++rank) {
            sums.push_back(sums.back() +
                           clamp(fit.rest[m_abscissa.pointAt(rank)] / m_sigma[m_abscissa.pointAt(rank)], -most, most));
            nearest = centre && std::abs(xAt(rank) - *centre) < std::abs(xAt(nearest) - *centre) ? rank : nearest;
        }
        const auto sumTo = [&](std::int64_t end) { return sums[std::clamp<std::int64_t>(end, 0, count)]; };
        std::vector<Bump> bumps(2);
        for (std::int64_t half = 1; half == 1 || 4 * half < count; half *= 2) {
            for (std::int64_t i = centre ? nearest : 0; i < (centre ? nearest + 1 : count); ++i) {
                const double inside = sumTo(i + half + 1) - sumTo(i - half);
                const double score = (1.5 * inside - 0.5 * (sumTo(i + 3 * half + 2) - sumTo(i - 3 * half - 1))) /
                                     std::sqrt(2.0 * static_cast<double>(half) + 1);
                if (Bump& own = bumps[score < 0 ? 1 : 0];
                    std::abs(score) > std::abs(own.score) && xAt(i + half) > xAt(i - half))
                    own = {score, xAt(i), (xAt(i + half) - xAt(i - half)) / 2.5};
            }
        }
        std::erase_if(bumps, [](const Bump& bump) { return bump.score == 0; });
        std::ranges::sort(bumps, std::greater{}, [](const Bump& bump) { return std::abs(bump.score); });
        return bumps;
    }

    [[nodiscard]] double varianceOfResiduals(const PeakFit& fit) const
    {
        const std::size_t unknowns = m_each * fit.peaks.size() + fit.background.size();
        return unknowns < fit.rest.size() ? fit.rss / static_cast<double>(fit.rest.size() - unknowns) : unbounded;
    }

    [[nodiscard]] double varianceOfNeighbours(const PeakFit& fit) const
    {
        Numbers scaled(fit.rest.size());
        std::ranges::transform(fit.rest, m_sigma, scaled.begin(), std::divides{});
        return square(noiseOfNeighbours(scaled, m_abscissa));
    }

    [[nodiscard]] std::size_t valuesOfEach() const { return m_each; }

private:
    /// If the fourth differences are clearly larger at the highest points than in the lower half, as they are for
    /// counts, the variance is taken to rise in step with y. The noise of a tall peak would otherwise pass for more.
    void allowForUnevenNoise()
    {
        const auto count = std::ssize(m_sample.y);
        if (count < 60)
            return;
        const auto yAt = [this](std::ptrdiff_t rank) { return m_sample.y[m_abscissa.pointAt(rank)]; };
        Numbers levels(count);
        std::vector<std::array<double, 2>> roughness; // the level, and the square of the difference
        for (std::ptrdiff_t i = 0; i < count; ++i) {
            const auto k = std::clamp<std::ptrdiff_t>(i, 2, count - 3);
            levels[i] = (yAt(k - 2) + yAt(k - 1) + yAt(k) + yAt(k + 1) + yAt(k + 2)) / 5;
            roughness.push_back(
                {levels[i], square(yAt(k - 2) - 4 * (yAt(k - 1) + yAt(k + 1)) + 6 * yAt(k) + yAt(k + 2))});
        }
        std::ranges::sort(roughness);
        const auto medianOver = [&roughness](std::ptrdiff_t first, std::ptrdiff_t last, const auto& valueOf) {
            Numbers values;
            std::transform(roughness.begin() + first, roughness.begin() + last, std::back_inserter(values), valueOf);
            return median(std::move(values));
        };
        const auto size = [](const auto& one) { return one[1]; };
        const double base = roughness[count / 4][0];
        const double usual = medianOver(0, count / 2, size);
        const std::ptrdiff_t top = count - std::max<std::ptrdiff_t>(25, count / 8);
        if (usual == 0 || roughness[top][0] <= base || medianOver(top, count, size) <= 3 * usual)
            return;
        const double slope = medianOver(top, count, [&](const auto& one) { return one[1] / usual / (one[0] - base); });
        for (std::ptrdiff_t i = 0; i < count; ++i)
            m_sigma[m_abscissa.pointAt(i)] = std::sqrt(1 + 1.5 * slope * std::max(levels[i] - base, 0.0));
    }

    [[nodiscard]] static double widthOf(const Peak& peak) { return peak[2] + peak[3]; }

    [[nodiscard]] Numbers pointOf(const std::vector<Peak>& peaks, const Numbers& background) const
    {
        Numbers point;
        for (const Peak& peak : peaks)
            point.insert(point.end(), peak.begin(), peak.begin() + static_cast<std::ptrdiff_t>(m_each));
        point.insert(point.end(), background.begin(), background.end());
        return point;
    }

    /// Adds `sign` times the peaks and the background of `point` to `values`.
    void addCurve(std::size_t peaks, const Numbers& point, double sign, Numbers& values)
    {
        const Numbers f = std::move(
            m_runner.outputs(m_search.modelOf(peaks).curve, point.data(), {m_sample.x}, values.size()).front());
        std::ranges::transform(values, f, values.begin(),
                               [sign](double value, double more) { return value + sign * more; });
    }

    /// Lets `edit` change the peaks that are nearest to `place`, the nearest first, and fits them again.
    PeakFit changed(PeakFit fit, double place, const std::function<void(std::vector<Peak>&)>& edit)
    {
        std::ranges::sort(fit.peaks, std::greater{},
                          [place](const Peak& peak) { return std::abs(peak[1] - place) / widthOf(peak); });
        std::vector<Peak> near(fit.peaks.rbegin(), fit.peaks.rbegin() + static_cast<std::ptrdiff_t>(
                                                                            std::min(neighbours, fit.peaks.size())));
        fit.peaks.resize(fit.peaks.size() - near.size());
        addCurve(near.size(), pointOf(near, fit.background), 1, fit.rest);
        edit(near);

        curves::CurveSet one(1, true);
        one.add({m_sample.x, {}, {}, {}, fit.rest, m_sigma});
        CurveBatch batch(m_search.modelOf(near.size()), {{&one, 0, 0, one[0].count, m_constants}}, {.stop = m_stop});
        Numbers point = pointOf(near, fit.background);
        batch.solveLinear(0, point.data(), {});
        const Fits refitted = fitOnHost(batch, 0, point.data(), {40, 1e-3});
        if (refitted.outcomes.front().state == SolverState::BadStart)
            return {};
        for (std::size_t i = 0; i < near.size(); ++i)
            std::copy_n(&refitted.points[i * m_each], m_each, fit.peaks.emplace_back().begin());
        std::ranges::copy(std::span(refitted.points).last(fit.background.size()), fit.background.begin());
        addCurve(near.size(), refitted.points, -1, fit.rest);
        fit.rss = refitted.outcomes.front().rss;
        return fit;
    }

    PeakSearch& m_search;
    std::stop_token m_stop;
    Sample m_sample;
    const Abscissa& m_abscissa;
    Numbers m_sigma;
    Numbers m_constants;
    std::size_t m_each; ///< the parameters of a peak
    formula::TapeRunner m_runner;
};

PeakSearch::PeakSearch(const FitSpec& spec)
    : m_spec{.builtin = spec.builtin, .noise = spec.noise == Noise::Robust ? Noise::Robust : Noise::Known},
      m_models(neighbours + 2)
{
}

const CurveModel& PeakSearch::modelOf(std::size_t peaks)
{
    if (!m_models[peaks]) {
        FitSpec spec = m_spec.withTerms(static_cast<int>(peaks));
        spec.derived.clear();
        m_models[peaks] = std::make_unique<const CurveModel>(std::move(spec));
    }
    return *m_models[peaks];
}

void PeakSearch::findStart(CurveBatch& batch, int curve, const formula::Leaves& known, double* point)
{
    const CurveModel& model = batch.model();
    const std::size_t count = model.spec.builtin->choice.terms;
    Spectrum spectrum(*this, batch, curve);
    const std::size_t each = spectrum.valuesOfEach();
    Numbers centres(count, notANumber);
    for (std::size_t term = 0; term < count; ++term) {
        const auto free = std::ranges::find(model.placeOfFree, term * each + 1) - model.placeOfFree.begin();
        centres[term] = free == model.size() ? *model.spec.parameters[term * each + 1].fixed
                                             : (known[free] ? point[free] : notANumber);
    }

    PeakFit fit = spectrum.backgroundAlone();
    const auto take = [&fit](PeakFit other) { fit = isFinite(other.rss) ? std::move(other) : fit; };
    for (const double centre : centres) {
        if (const std::vector<Bump> bumps = spectrum.bumpsOf(fit, centre); !std::isnan(centre) && !bumps.empty())
            take(spectrum.withPeakAt(fit, centre, bumps.front().width));
    }
    for (std::size_t term = fit.peaks.size(); term < count; ++term)
        take(spectrum.withOneMore(term % neighbours == 0 ? spectrum.relaxed(fit) : fit));
    take(std::ranges::any_of(centres, isFinite<double>) ? spectrum.relaxed(fit) : spectrum.improved(fit));
    if (fit.peaks.size() < count)
        return;

    // A known centre takes the peak that is nearest to it, and the other terms take the rest in rising order.
    std::ranges::sort(fit.peaks, {}, [](const Peak& peak) { return peak[1]; });
    Numbers values(count * each);
    for (const bool isKnown : {true, false}) {
        for (std::size_t term = 0; term < count; ++term) {
            if (isFinite(centres[term]) != isKnown)
                continue;
            const auto own = std::ranges::min_element(
                fit.peaks, {}, [&](const Peak& peak) { return isKnown ? std::abs(peak[1] - centres[term]) : 0; });
            std::copy_n(own->begin(), each, &values[term * each]);
            fit.peaks.erase(own);
        }
    }
    values.insert(values.end(), fit.background.begin(), fit.background.end());
    for (int i = 0; i < model.size(); ++i)
        point[i] = known[i] ? point[i] : clamp(values[model.placeOfFree[i]], model.lower[i], model.upper[i]);
}

int PeakSearch::countPeaks(CurveBatch& batch, int curve)
{
    Spectrum spectrum(*this, batch, curve);
    PeakFit fit = spectrum.backgroundAlone();
    const double rounding = 1e-14 * fit.rss;
    PeakFit last = fit;
    while (isFinite(fit.rss) && std::ssize(fit.peaks) < maxPeaks) {
        if (fit.peaks.size() % neighbours == 0)
            fit = spectrum.relaxed(std::move(fit));
        PeakFit more = spectrum.withOneMore(fit);
        const double variance = isFinite(more.rss) ? std::max(spectrum.varianceOfResiduals(more), rounding) : unbounded;
        if (!isFinite(variance) ||
            !(fit.rss - more.rss > leastGain * clamp(spectrum.varianceOfNeighbours(more), rounding, variance)))
            break;
        if (fit.rss - more.rss > leastGain * variance)
            last = more;
        fit = std::move(more);
    }
    for (fit = spectrum.improved(std::move(last)); !fit.peaks.empty();) {
        PeakFit fewer = spectrum.improved(spectrum.withOneLess(fit));
        if (!(fewer.rss - fit.rss <= leastGain * std::max(spectrum.varianceOfResiduals(fit), rounding)))
            break;
        fit = std::move(fewer);
    }
    return static_cast<int>(fit.peaks.size());
}

} // namespace warpfit::curve_fit
