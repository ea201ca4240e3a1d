#pragma once

// Decides how many molecules a frame holds, after 3D-DAOSTORM (Babcock et al. 2012, doi:10.1186/2192-2853-1-6). It
// starts from the lone fits of the detected spots, and sweeps over the frame until nothing changes. Each molecule in
// turn is fitted with its neighbours, and that fit competes with trials in which it is removed, widened, narrowed,
// split or merged, or in which a peak of the residual is added. The trial of least cost is kept:
//   cost = deviance/(noise) + 20 for each molecule + 30 for each width of its own,
// where the noise is the excess noise factor times the measured noise ratio. The costs grow with the square of the
// detection threshold, and these are for a threshold of 5.
//
// A bare likelihood test would breed molecules from a real PSF, which is not a Gaussian. So:
// - A peak with under a tenth of a neighbour's photons is that neighbour's ring. Rings fade as the cube of the
//   distance. One with under three tenths must also earn as much as the fit still misses the data by, unless there
//   is a third molecule. In a crowd, that miss is from molecules that have yet to be found.
// - A wide molecule around a narrow one is its halo.
// - One wide molecule competes with every split, and may miss the data by 0.05 in deviance for each photon, but by
//   no more than it explains. Nor is it charged for light that lies in rings around it (`gainOfRings`).
// - Far from focus a molecule is found as several faint spots, so one very wide molecule competes with those.
//   One wide molecule also competes with a bright one and all the faint ones around it.
// - Two molecules that are not resolved must earn the PSF type's `misfitPerPhoton` in 3-D, and otherwise 0.03 for
//   each photon beyond 15,000.
// - One bright pixel earns at most 12, so that a hot pixel or a cosmic ray is no molecule.
// All these numbers, and the thresholds at which a trial is made, are tuning choices.

#include "core/analyses/localize/kernel/joint/neighbourhood.h"
#include "core/analyses/localize/kernel/joint/residual_tests.h"

namespace warpfit::localize {

/// One look at one molecule.
template <class V, class PsfType>
class Visit {
public:
    WARPFIT_HOST_DEVICE Visit(const JointTask& task, GroupFit<V, PsfType>& fit, const Neighbourhood<V, PsfType>& around)
        : m_options(task.fit.options), m_fit(fit), m_around(around), m_sigma(m_options.psf.sigma)
    {
        const ImageBatch& frames = task.fit.images;
        const auto tile = [](float at, int pixels) { return tileOf(maxOf(static_cast<int>(at), 0), pixels); };
        const float threshold =
            task.thresholds[tile(around.centre().value[Y], frames.height) * tilesAlong(frames.width) +
                            tile(around.centre().value[X], frames.width)];
        m_noise = task.fit.camera.excessNoise * square(threshold / task.threshold);
        m_unit = task.fit.camera.excessNoise * square(threshold / 5);
    }

    WARPFIT_NOINLINE void run(int sweep)
    {
        m_best = m_around.chooseWithin(4.5F);
        open(m_best, 4.5F, 3.0F);
        m_least = costOf(m_best, infinity);
        const Group fitted = m_best;
        const ShapeScores scores = shapeScores(m_fit.window(), fitted[0], PsfType::widthsOf(m_options.psf, fitted[0]));
        const ResidualPeak peak = highestResidual(m_fit.window(), m_sigma);
        tryFewer(fitted, scores);
        if (m_around.hasRoom())
            tryMore(fitted, scores, peak);
        if constexpr (!PsfType::hasDepth) {
            if (!m_hasChanged && isFaint(fitted[0]))
                tryGathering();
            if (!m_hasChanged)
                tryAsRing(fitted[0]);
        }
        commit(static_cast<std::uint8_t>(sweep + 1));
    }

private:
    static constexpr float moleculeCost = 20;
    static constexpr float widthCost = 30;
    static constexpr float ringCost = 1e9F;
    static constexpr float ringShare = 0.1F;
    static constexpr float doubtfulShare = 0.3F;

    [[nodiscard]] WARPFIT_HOST_DEVICE static bool isWide(const Molecule& molecule)
    {
        return !PsfType::hasDepth && molecule.freeShapes > 0;
    }

    /// A new molecule, in focus unless it is given a width.
    [[nodiscard]] WARPFIT_HOST_DEVICE Molecule moleculeAt(float x, float y, float photons, float width = 0) const
    {
        const float shape = PsfType::hasDepth ? 0 : max(width, m_sigma);
        const auto bounded = [this](int parameter, float value) {
            return clamp(value, m_fit.lowerBound(parameter), m_fit.upperBound(parameter));
        };
        const bool isFree = PsfType::hasDepth || width > 0;
        const float start = isFree ? bounded(Shape, shape) : shape;
        return {{bounded(X, x), bounded(Y, y), bounded(Photons, photons), 0, start, start},
                -1,
                static_cast<std::uint8_t>(isFree ? 1 : 0),
                0};
    }

    /// The window reaches `first` widths around the group's first molecule, and `others` around the rest.
    WARPFIT_HOST_DEVICE void open(const Group& group, float first, float others)
    {
        PixelBox box;
        for (int i = 0; i < group.count; ++i) {
            const Widths<float> widths = PsfType::widthsOf(m_options.psf, group[i]);
            const auto reach = [&](float width) {
                return max(max((i == 0 ? first : others) * m_sigma,
                               (group.count == 1 && isWide(group[0]) ? first : others) * width),
                           3.0F);
            };
            const PixelBox own = boxAround(group[i], reach(widths.x.sigma), reach(widths.y.sigma));
            box = i == 0 ? own : box.unitedWith(own);
        }
        m_around.open(m_fit, box);
    }

    /// One molecule's photons over another's, raised where it is beyond that one's rings. It is 0 for a halo.
    [[nodiscard]] WARPFIT_HOST_DEVICE float shareOf(const Molecule& faint, const Molecule& bright) const
    {
        const float share = faint.value[Photons] / bright.value[Photons];
        if (share >= doubtfulShare && !isWide(faint))
            return share;
        const float distance = sqrt(faint.squaredDistanceTo(bright));
        if (isWide(faint) && faint.value[Shape] > max(1.6F * bright.value[Shape], 1.33F * distance))
            return 0;
        const float rings = (m_around.endOfRange(bright) != 0 ? 5.0F : 3.0F) * (m_sigma + m_around.widthOf(bright));
        const float remoteness = max(distance / rings, 1.0F);
        return share * remoteness * remoteness * remoteness;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE float leastShareOf(const Molecule& molecule, const Group& group) const
    {
        float least = 1;
        for (int i = 0; i < group.count; ++i)
            least = min(least, shareOf(molecule, group[i]));
        m_around.forEachNear([&](int index, const Molecule& other) {
            if (const float share = shareOf(molecule, other); share < least && !m_around.isMember(index))
                least = share;
        });
        return least;
    }

    /// The deviance that a lone wide molecule is forgiven, beyond what the noise explains.
    [[nodiscard]] WARPFIT_HOST_DEVICE float allowanceOf(const Molecule& molecule) const
    {
        const float defocus = molecule.value[Shape] / m_sigma - 1;
        const float hollowness = defocus > 1 ? molecule.value[Shape] / min(m_sigma, 1.3F) - 1.5F : 1;
        return 0.05F * molecule.value[Photons] * clamp(3 * defocus, 0.0F, 1.0F) * max(1.0F, hollowness);
    }

    /// The deviance of the last fit that rings around a molecule explain. Weak rings may be a close pair's misfit.
    [[nodiscard]] WARPFIT_HOST_DEVICE float creditOfRings(const Molecule& centre) const
    {
        const float gain = gainOfRings(m_fit.window(), centre, m_noise);
        return clamp(3 * (gain - 15 * m_unit), 0.0F, gain);
    }

    /// What two molecules must earn for being so close that they could be one whose shape the model misses.
    [[nodiscard]] WARPFIT_HOST_DEVICE float tollOf(const Molecule& a, const Molecule& b) const
    {
        const float photons = a.value[Photons] + b.value[Photons];
        const float toll = PsfType::hasDepth ? PsfType::misfitPerPhoton * photons : 0.03F * (photons - 15'000);
        if (toll <= 0)
            return 0;
        const float reach = max(m_around.widthOf(a) + m_around.widthOf(b), (PsfType::hasDepth ? 5 : 3) * m_sigma);
        return a.squaredDistanceTo(b) < square(reach) ? toll : 0;
    }

    /// Fits the group, and returns its cost. The fit gives up once the cost cannot fall below `rival`.
    WARPFIT_NOINLINE float costOf(Group& group, float rival)
    {
        float penalty = 0;
        for (int i = 0; i < group.count; ++i)
            penalty += m_unit * (isWide(group[i]) ? moleculeCost + widthCost : moleculeCost);
        const bool mayBeForgiven = group.count == 0 || (group.count == 1 && isWide(group[0]));
        const GroupMisfit misfit =
            m_fit.fit(group, {15, 0.5F * m_noise, mayBeForgiven ? infinity : rival - penalty + m_spike}).misfit;
        m_spike = m_sigma > 0.7F ? max(misfit.brightestExcess - 12 * m_noise, 0.0F) : 0;
        float cost = misfit.deviance - m_spike;
        const bool isLoneAndWide = group.count == 1 && isWide(group[0]);
        const float excess = max(cost - 1.1F * m_noise * m_fit.window().usedPixels(), 0.0F);
        if (isLoneAndWide) {
            const float allowed =
                min(min(excess, allowanceOf(group[0])), gainOverFlat(m_fit.window(), group.background));
            cost -= max(allowed, creditOfRings(group[0]));
        }
        m_share = 1;
        for (int i = 0; i < group.count; ++i) {
            // A ring that was there before is removed in its own turn.
            if (i == 0 || (group[i].dueSweep == 0 && group[i].seed < 0))
                m_share = min(m_share, leastShareOf(group[i], group));
            for (int j = 0; j < i; ++j)
                penalty += tollOf(group[i], group[j]);
        }
        return m_share < ringShare ? ringCost
                                   : cost + penalty + (m_share < doubtfulShare && group.count <= 2 ? excess : 0);
    }

    WARPFIT_HOST_DEVICE void offer(Group trial)
    {
        const float cost = costOf(trial, m_least);
        if (cost < m_least - m_noise) {
            m_least = cost;
            m_best = trial;
            m_hasChanged = true;
        }
    }

    /// The group without its first `dropped` molecules, after the first `count` of `fresh`.
    WARPFIT_HOST_DEVICE static Group replaced(const Group& group, int dropped, const Molecule* fresh, int count)
    {
        Group trial;
        trial.background = group.background;
        for (int i = 0; i < count; ++i)
            trial.add(fresh[i]);
        for (int i = dropped; i < group.count; ++i)
            trial.add(group[i]);
        return trial;
    }

    /// One molecule with the light of the group's first `count`.
    [[nodiscard]] WARPFIT_HOST_DEVICE Molecule merged(const Group& group, int count, float width) const
    {
        float sums[3] = {};
        for (int i = 0; i < count; ++i) {
            sums[X] += group[i].value[X] * group[i].value[Photons];
            sums[Y] += group[i].value[Y] * group[i].value[Photons];
            sums[Photons] += group[i].value[Photons];
        }
        return moleculeAt(sums[X] / sums[Photons], sums[Y] / sums[Photons], sums[Photons], width);
    }

    WARPFIT_NOINLINE void tryFewer(const Group& group, const ShapeScores& scores)
    {
        const Molecule& own = group[0];
        const bool isCrowded =
            group.count > 1 &&
            own.squaredDistanceTo(group[1]) < square(0.75F * (m_around.widthOf(own) + m_around.widthOf(group[1])));
        const bool isDoubtful = m_share < doubtfulShare;
        const bool isSharp = scores.wider < -3.0F * sqrt(m_noise);
        if (isCrowded) {
            const Molecule both = merged(group, 2, 0);
            offer(replaced(group, 2, &both, 1));
        }
        bool isLobe = false;
        for (int i = 1; i < group.count; ++i)
            isLobe = isLobe || (own.value[Photons] < 0.5F * group[i].value[Photons] && tollOf(own, group[i]) > 0);
        if (isDoubtful || isSharp || isLobe || scores.significance < 12.0F * sqrt(m_unit))
            offer(replaced(group, 1, nullptr, 0));
        if (isWide(own)) {
            const Molecule narrow = moleculeAt(own.value[X], own.value[Y], own.value[Photons]);
            offer(replaced(group, 1, &narrow, 1));
        } else if (!PsfType::hasDepth && scores.wider > 2.5F * sqrt(m_noise)) {
            const Molecule wide = moleculeAt(own.value[X], own.value[Y], 1.2F * own.value[Photons], 1.3F * m_sigma);
            offer(replaced(group, 1, &wide, 1));
        }
        if (group.count > 1) { // all of them may be one molecule that is out of focus
            Molecule one = merged(group, group.count, 2 * m_sigma);
            if constexpr (PsfType::hasDepth)
                m_fit.scanDepth(one);
            const Group trial = replaced(group, group.count, &one, 1);
            if (m_fit.evaluate(trial).deviance < m_least + (PsfType::hasDepth ? 1 : 0.3F) * one.value[Photons])
                offer(trial);
        }
    }

    WARPFIT_NOINLINE void tryMore(const Group& group, const ShapeScores& scores, const ResidualPeak& peak)
    {
        const Molecule& own = group[0];
        const float width = m_around.widthOf(own);
        const float noise = sqrt(m_noise);
        const auto part = [&](float along, float aside, float share) {
            return moleculeAt(own.value[X] + width * (along * scores.alongX + aside * scores.alongY),
                              own.value[Y] + width * (along * scores.alongY - aside * scores.alongX),
                              share * own.value[Photons]);
        };
        if (isWide(own) || scores.longer > 2.2F * noise || scores.wider > 2.5F * noise) {
            const Molecule halves[] = {part(0.6F, 0, 0.5F), part(-0.6F, 0, 0.5F)};
            offer(replaced(group, 1, halves, 2));
        }
        if (isWide(own) && width < 2.2F * m_sigma) {
            const Molecule thirds[] = {part(0.9F, 0, 0.33F), part(-0.45F, 0.6F, 0.33F), part(-0.45F, -0.6F, 0.33F)};
            offer(replaced(group, 1, thirds, 3));
        }
        if (peak.score > 3.5F * sqrt(m_unit)) {
            Group trial = group;
            trial.add(moleculeAt(peak.x, peak.y, 2 * peak.photons));
            if (leastShareOf(trial[group.count], group) >= ringShare) {
                trial[group.count].value[Photons] = max(peak.photons, m_options.lower[Photons]);
                offer(trial);
            }
        }
    }

    /// Whether it is wide, or its photons are under 15 times the noise in its place.
    [[nodiscard]] WARPFIT_HOST_DEVICE bool isFaint(const Molecule& molecule) const
    {
        const float peak = molecule.value[Photons] / (6.2831853F * square(m_sigma));
        const float variance = 12.566371F * square(m_sigma) * m_noise * (molecule.value[Background] + peak);
        return isWide(molecule) || square(molecule.value[Photons]) < square(15.0F) * variance;
    }

    /// Whether the parts earn twice their cost beside a lone molecule and its rings, which is then a blotch under them.
    WARPFIT_NOINLINE bool standOutFrom(Group parts, const Group& lone)
    {
        float limit = m_fit.evaluate(lone).deviance;
        limit -= creditOfRings(lone[0]) + 2 * moleculeCost * m_unit * static_cast<float>(parts.count);
        parts.add(lone[0]);
        parts.background = lone.background;
        return m_fit.fit(parts, {15, 0.5F * m_noise, infinity}).misfit.deviance < limit;
    }

    /// Lets one molecule, which `startOf(members)` gives, compete with the centre and those that `belongs` accepts.
    template <class Belongs, class Start>
    WARPFIT_HOST_DEVICE void tryAsOne(const Belongs& belongs, const Start& startOf)
    {
        const Neighbourhood<V, PsfType> before = m_around;
        Group parts = m_around.choose(belongs);
        if (parts.count > 1) {
            const Molecule one = startOf(parts);
            float reach = 2.5F * one.value[Shape];
            for (int i = 0; i < parts.count; ++i)
                reach = max(reach, sqrt(parts[i].squaredDistanceTo(one)) + 4 * m_sigma);
            m_around.open(m_fit, boxAround(one, reach, reach));
            Group trial = replaced(parts, parts.count, &one, 1);
            const float cost = costOf(trial, infinity);
            if (cost < costOf(parts, cost) && !standOutFrom(parts, trial)) {
                m_best = trial;
                m_hasChanged = true;
                return;
            }
        }
        m_around.restore(before);
    }

    WARPFIT_NOINLINE void tryGathering()
    {
        tryAsOne(
            [this](const Molecule& other) {
                return other.squaredDistanceTo(m_around.centre()) < square(12 * m_sigma) && isFaint(other);
            },
            [this](const Group& faint) {
                Molecule one = merged(faint, faint.count, 4 * m_sigma);
                one.value[Photons] = min(3 * one.value[Photons], m_options.upper[Photons]);
                return one;
            });
    }

    WARPFIT_NOINLINE void tryAsRing(const Molecule& own)
    {
        Molecule core = own;
        m_around.forEachNear([&](int, const Molecule& other) {
            if (other.value[Photons] > core.value[Photons] && shareOf(own, other) < doubtfulShare)
                core = other;
        });
        if (!(core.value[Photons] > own.value[Photons]))
            return;
        tryAsOne(
            [&](const Molecule& other) { return other.squaredDistanceTo(core) == 0 || shareOf(other, core) < 0.5F; },
            [&](const Group&) {
                return moleculeAt(core.value[X], core.value[Y], 1.2F * core.value[Photons], 1.2F * core.value[Shape]);
            });
    }

    WARPFIT_HOST_DEVICE void commit(std::uint8_t nextSweep)
    {
        const auto hasMoved = [this](int i, float share) {
            const Molecule& before = m_around.member(i);
            return m_best[i].squaredDistanceTo(before) > square(share * m_sigma) ||
                   abs(m_best[i].value[Photons] / before.value[Photons] - 1) > 2 * share;
        };
        for (int i = 0; i < m_best.count; ++i) {
            Molecule& molecule = m_best[i];
            molecule.value[Background] = m_best.background;
            if (i == 0)
                molecule.dueSweep = m_hasChanged || hasMoved(0, 0.2F) ? nextSweep : Molecule::settled;
            else if (m_hasChanged || (molecule.dueSweep > nextSweep && hasMoved(i, 0.1F)))
                molecule.dueSweep = nextSweep;
        }
        m_around.replaceMembers(m_best, m_hasChanged ? 6.0F * m_sigma : 0, nextSweep);
    }

    const FitOptions& m_options;
    GroupFit<V, PsfType>& m_fit;
    Neighbourhood<V, PsfType> m_around;
    float m_sigma;
    float m_noise;     ///< the variance of a pixel over its mean
    float m_unit;      ///< the deviance that a cost of 1 stands for
    float m_spike = 0; ///< what the last fit was forgiven for its brightest pixel
    float m_share = 1; ///< the least that a molecule of the last fit has of a neighbour's photons
    Group m_best;
    float m_least = 0;
    bool m_hasChanged = false;
};

/// Lists the seeds from `first` to before `end`, which are one frame's, in its cells.
WARPFIT_HOST_DEVICE void plantSeeds(const JointTask& task, int first, int end, const Cells& cells)
{
    const FitOptions& options = task.fit.options;
    for (int cell = 0; cell < cells.perFrame(); ++cell)
        cells.counts[cell] = 0;
    for (int i = first; i < end; ++i) {
        const Site& site = task.seedSites[i];
        const SpotRow& row = task.seedRows[i];
        const bool isDeep = hasDepth(options.psf.model);
        const auto usable = [&](int parameter, float otherwise) {
            return isFinite(row.value[parameter])
                       ? row.value[parameter]
                       : clamp(otherwise, options.lower[parameter], options.upper[parameter]);
        };
        Molecule molecule{{static_cast<float>(site.cornerX) + row.value[X],
                           static_cast<float>(site.cornerY) + row.value[Y], usable(Photons, 100), usable(Background, 1),
                           isDeep ? usable(Shape, 0) : options.psf.sigma, options.psf.sigma},
                          i,
                          static_cast<std::uint8_t>(isDeep ? 1 : 0),
                          0};
        // A lone fit may have run off to a brighter neighbour.
        const Molecule peak{{static_cast<float>(site.peakX) + 0.5F, static_cast<float>(site.peakY) + 0.5F}};
        const bool hasStayed = molecule.squaredDistanceTo(peak) < square(max(options.psf.sigma, 1.0F));
        if (!hasStayed) {
            molecule.value[X] = peak.value[X];
            molecule.value[Y] = peak.value[Y];
            molecule.seed = -1;
        }
        cells.insert(molecule, cells.columnOf(molecule), cells.rowOf(molecule));
    }
}

/// What is left to do in a tile.
enum class TileState : std::uint8_t { Settled, Due, Paused };

/// Visits a tile's molecules that are due in this sweep. It pauses once the fit has done `workLimit`, and a later call
/// goes on as if it had not.
template <class V, class PsfType>
WARPFIT_HOST_DEVICE TileState sweepTile(const JointTask& task, GroupFit<V, PsfType>& fit, int frame, const Cells& cells,
                                        const TileGrid& tiles, int tile, int sweep, float workLimit)
{
    const int left = tiles.firstColumn(tile);
    const int top = tiles.firstRow(tile);
    for (TileState state = TileState::Settled;; state = TileState::Due) {
        int brightest = -1;
        for (int i = 0; i < 4; ++i) {
            if (left + i % 2 >= cells.across || top + i / 2 >= cells.down)
                continue;
            const int cell = (top + i / 2) * cells.across + left + i % 2;
            for (int index = cell * Cells::capacity, end = index + cells.counts[cell]; index < end; ++index) {
                const Molecule& one = cells.molecules[index];
                if (one.dueSweep <= sweep &&
                    (brightest < 0 || one.value[Photons] > cells.molecules[brightest].value[Photons]))
                    brightest = index;
            }
        }
        if (brightest < 0)
            return state;
        if (fit.work() > workLimit)
            return TileState::Paused;
        Visit<V, PsfType>(task, fit, {task, frame, cells, brightest}).run(sweep);
    }
}

} // namespace warpfit::localize
