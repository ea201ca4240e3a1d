#pragma once

// Fits a variable number of molecules and one flat background to a window. It maximises the likelihood of likelihood.h
// by Fisher scoring with Marquardt's damping, and holds each parameter that presses against a bound. The errors are the
// Cramér-Rao bounds from the joint information, so they grow where molecules are hard to tell apart.
//
// One step may move a molecule by at most its width, change a width by 40%, move z by half the depth of focus, and
// lower the photons or the background to a quarter. Those limits and the damping's factors are tuning choices.

#include "core/analyses/localize/kernel/joint/psf_types.h"

namespace warpfit::localize {

/// When a fit ends. Deviances are not divided by the excess noise factor.
struct StoppingRule {
    int maxIterations;
    float tolerance;         ///< the next step promises to lower the deviance by less than this
    float target = infinity; ///< or the deviance is not going to fall below this
};

struct GroupMisfit {
    float deviance;
    float brightestExcess; ///< the largest share of it from one pixel that is brighter than the model
};

struct GroupOutcome {
    GroupMisfit misfit;
    int iterations;
    bool converged;
};

template <class V, class PsfType>
class GroupFit {
public:
    using Plane = typename Window<V>::Plane;

    WARPFIT_HOST_DEVICE GroupFit(const FitOptions& options, float* scratch) : m_options(options), m_window(scratch) {}

    [[nodiscard]] WARPFIT_HOST_DEVICE Window<V>& window() { return m_window; }
    /// An upper bound on the instructions that a warp has spent here.
    [[nodiscard]] WARPFIT_HOST_DEVICE float work() const { return m_work; }

    WARPFIT_NOINLINE RowSpan draw(const Molecule& molecule, Canvas canvas)
    {
        m_work += PsfType::hasDepth ? 5000 : 1500;
        return PsfType::draw(m_options.psf, molecule, m_window, canvas);
    }

    /// Fills the window's planes for this group.
    WARPFIT_NOINLINE GroupMisfit evaluate(const Group& group)
    {
        const Window<V> window = m_window;
        for (int at = 0; at < window.length(); at += Lanes<V>::width)
            window.store(Plane::Model, at, window.load(Plane::Rest, at) + V(group.background));
        m_unknowns = 0;
        m_blockCount = 0;
        for (int i = 0; i < group.count; ++i) {
            const RowSpan rows = draw(group[i], {Plane::Model, Plane::FirstSlope + m_unknowns});
            const int end = m_unknowns + 3 + group[i].freeShapes;
            for (; m_unknowns < end; m_unknowns = minOf(m_unknowns + blockSize, end))
                m_blocks[m_blockCount++] = {m_unknowns, minOf(blockSize, end - m_unknowns), rows};
        }
        ++m_unknowns; // the background is last

        V halfDeviance(0.0F);
        V brightest(0.0F);
        V weights(0.0F);
        V residuals(0.0F);
        for (int at = 0; at < window.length(); at += Lanes<V>::width) {
            const V data = window.load(Plane::Data, at);
            const V used = window.load(Plane::Used, at);
            const V model = max(window.load(Plane::Model, at), V(1e-3F));
            const V weight = used / model;
            const V excess = (data - model) * used;
            const V residual = excess * weight;
            const V half = fma(data, Lanes<V>::logOfPositive(max(V(1.0F) + residual, V(1e-10F))), -excess);
            window.store(Plane::Weight, at, weight);
            window.store(Plane::Residual, at, residual);
            halfDeviance += half;
            brightest = max(brightest, select(excess > V(0.0F), half, V(0.0F)));
            weights += weight;
            residuals += residual;
        }
        m_backgroundInformation = Lanes<V>::total(weights);
        m_backgroundGradient = Lanes<V>::total(residuals);
        m_work += 3000;
        return {2 * Lanes<V>::total(halfDeviance), 2 * greatestLane(brightest)};
    }

    /// Afterwards the window's planes and the information are those from before the last step, which was a small one.
    WARPFIT_NOINLINE GroupOutcome fit(Group& group, const StoppingRule& rule)
    {
        GroupOutcome outcome{evaluate(group), 0, false};
        float damping = 1e-4F;
        linearise(group);
        while (outcome.iterations < rule.maxIterations) {
            ++outcome.iterations;
            const float promised = solve(damping);
            Group trial = stepped(group);
            if (promised < rule.tolerance) {
                group = trial;
                outcome.misfit.deviance -= promised;
                outcome.converged = true;
                return outcome;
            }
            if (outcome.iterations > 2 && outcome.misfit.deviance - 4 * promised - 5 > rule.target)
                return outcome;
            const GroupMisfit misfit = evaluate(trial);
            // Rounding hides the smallest gains.
            if (misfit.deviance < outcome.misfit.deviance + (promised < 0.1F ? 0.1F : 0)) {
                const bool overshot = outcome.misfit.deviance - misfit.deviance < 0.25F * promised && promised > 0.1F;
                damping = overshot ? max(3 * damping, 0.01F) : 0.2F * damping;
                group = trial;
                outcome.misfit = misfit;
                linearise(group);
            } else {
                damping = max(10 * damping, 0.02F);
            }
        }
        evaluate(group);
        return outcome;
    }

    /// Inverts the information of the last fit. Returns false if it is singular.
    WARPFIT_NOINLINE bool factorise()
    {
        for (bool& isHeld : m_isHeld)
            isHeld = false;
        return decompose(0);
    }

    /// After `factorise`, the variance of the first molecule's parameter over the excess noise factor.
    [[nodiscard]] WARPFIT_NOINLINE float varianceOf(int parameter)
    {
        const int unknown = parameter == Background ? m_unknowns - 1 : parameter - (parameter > Background ? 1 : 0);
        float variance = 0;
        for (int i = unknown; i < m_unknowns; ++i) {
            float sum = i == unknown ? 1 : 0;
            for (int k = unknown; k < i; ++k)
                sum = fma(-m_lower[packed(i, k)], m_step[k], sum);
            m_step[i] = sum;
            variance = fma(sum * sum, m_inversePivot[i], variance);
        }
        return variance;
    }

    /// Sets a molecule's z and photons to those of the best of a few depths, by least squares over a flat background.
    /// It is taken to be alone in the window but for the `Rest`.
    WARPFIT_NOINLINE void scanDepth(Molecule& molecule)
    {
        constexpr int depths = 5;
        const Window<V> window = m_window;
        const float reach = abs(m_options.psf.alongX.focusNm) + m_options.psf.alongX.depthNm;
        const float lowest = clamp(-reach, m_options.lower[Shape], m_options.upper[Shape]);
        const float highest = clamp(reach, m_options.lower[Shape], m_options.upper[Shape]);
        Molecule unit = molecule;
        unit.value[Photons] = 1;
        float best = 0;
        for (int step = 0; step < depths; ++step) {
            unit.value[Shape] = lowest + (highest - lowest) * (static_cast<float>(step) + 0.5F) / depths;
            for (int at = 0; at < window.length(); at += Lanes<V>::width)
                window.store(Plane::Model, at, V(0.0F));
            draw(unit, {Plane::Model});
            V sums[4] = {V(0.0F), V(0.0F), V(0.0F), V(0.0F)};
            for (int at = 0; at < window.length(); at += Lanes<V>::width) {
                const V used = window.load(Plane::Used, at);
                const V shape = used * window.load(Plane::Model, at);
                const V light = used * (window.load(Plane::Data, at) - window.load(Plane::Rest, at));
                sums[0] += shape;
                sums[1] += light;
                sums[2] = fma(shape, shape, sums[2]);
                sums[3] = fma(shape, light, sums[3]);
            }
            const float meanShape = Lanes<V>::total(sums[0]) / max(window.usedPixels(), 1.0F);
            const float overlap = Lanes<V>::total(sums[3]) - meanShape * Lanes<V>::total(sums[1]);
            const float photons =
                overlap / max(Lanes<V>::total(sums[2]) - meanShape * Lanes<V>::total(sums[0]), 1e-12F);
            if (photons > 0 && photons * overlap > best) {
                best = photons * overlap;
                molecule.value[Shape] = unit.value[Shape];
                molecule.value[Photons] = clamp(photons, m_options.lower[Photons], m_options.upper[Photons]);
            }
        }
    }

    /// The limits of a molecule's parameter. It may lie up to two pixels outside the window.
    [[nodiscard]] WARPFIT_HOST_DEVICE float lowerBound(int parameter) const
    {
        if (parameter > Y)
            return isHeldWidth(parameter) ? 0.5F * m_options.psf.sigma : m_options.lower[parameter];
        return static_cast<float>(parameter == X ? m_window.box().left : m_window.box().top) - 2;
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE float upperBound(int parameter) const
    {
        if (parameter > Y)
            return isHeldWidth(parameter) ? 7 * m_options.psf.sigma : m_options.upper[parameter];
        return static_cast<float>(parameter == X ? m_window.box().right : m_window.box().bottom) + 2;
    }

private:
    static constexpr int blockSize = PsfType::hasDepth ? 4 : 3;
    static constexpr int maxUnknowns = 4 * (maxMembers + maxAdded) + 1; // or five for each member, which is fewer
    static constexpr int maxTriangle = maxUnknowns * (maxUnknowns + 1) / 2;

    /// Consecutive unknowns of one molecule, whose products with another block's are summed in registers.
    struct Block {
        int first;
        int count;
        RowSpan rows;
    };

    WARPFIT_HOST_DEVICE static int packed(int row, int column) { return row * (row + 1) / 2 + column; }
    WARPFIT_HOST_DEVICE static int parameterOf(int slope) { return slope < Background ? slope : slope + 1; }

    /// Whether it is a width that the model fits only for molecules that are out of focus.
    [[nodiscard]] WARPFIT_HOST_DEVICE bool isHeldWidth(int parameter) const
    {
        return parameter >= Shape && m_options.psf.model == PsfModel::Fixed;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE static const float* slopeOf(const Window<V>& window, const Block& block, int i)
    {
        return window.plane(Plane::FirstSlope + block.first + minOf(i, block.count - 1));
    }

    /// Sums the information between two blocks. A block with itself also gives its gradient and its tie to the
    /// background.
    template <bool isDiagonal>
    WARPFIT_HOST_DEVICE void sumBlock(const Block& a, const Block& b)
    {
        const Window<V> window = m_window;
        V sums[blockSize][blockSize + 2];
        const float* first[blockSize];
        const float* second[blockSize];
        WARPFIT_UNROLL
        for (int i = 0; i < blockSize; ++i) {
            first[i] = slopeOf(window, a, i);
            second[i] = slopeOf(window, b, i);
            WARPFIT_UNROLL
            for (V& sum : sums[i])
                sum = V(0.0F);
        }
        const int end = minOf(a.rows.end, b.rows.end) * window.pitch();
        for (int at = maxOf(a.rows.first, b.rows.first) * window.pitch(); at < end; at += Lanes<V>::width) {
            const V weight = window.load(Plane::Weight, at);
            WARPFIT_UNROLL
            for (int i = 0; i < blockSize; ++i) {
                const V slope = Lanes<V>::load(first[i] + at);
                const V weighted = slope * weight;
                WARPFIT_UNROLL
                for (int j = 0; j < (isDiagonal ? i + 1 : blockSize); ++j)
                    sums[i][j] = fma(weighted, Lanes<V>::load(second[j] + at), sums[i][j]);
                if constexpr (isDiagonal) {
                    sums[i][blockSize] += weighted;
                    sums[i][blockSize + 1] = fma(slope, window.load(Plane::Residual, at), sums[i][blockSize + 1]);
                }
            }
        }
        WARPFIT_UNROLL
        for (int i = 0; i < blockSize; ++i) {
            WARPFIT_UNROLL
            for (int j = 0; j < (isDiagonal ? i + 1 : blockSize); ++j) {
                if (i < a.count && j < b.count)
                    m_information[packed(a.first + i, b.first + j)] = Lanes<V>::total(sums[i][j]);
            }
            if (isDiagonal && i < a.count) {
                m_information[packed(m_unknowns - 1, a.first + i)] = Lanes<V>::total(sums[i][blockSize]);
                m_gradient[a.first + i] = Lanes<V>::total(sums[i][blockSize + 1]);
            }
        }
    }

    /// Sums the gradient and the information at the last evaluation, which must be of this group.
    WARPFIT_NOINLINE void linearise(const Group& group)
    {
        for (int a = 0; a < m_blockCount; ++a) {
            for (int b = 0; b < a; ++b)
                sumBlock<false>(m_blocks[a], m_blocks[b]);
            sumBlock<true>(m_blocks[a], m_blocks[a]);
        }
        const int last = m_unknowns - 1;
        m_information[packed(last, last)] = m_backgroundInformation;
        m_gradient[last] = m_backgroundGradient;
        m_work += static_cast<float>(800 * m_blockCount * (m_blockCount + 1));

        const auto presses = [this](int unknown, int parameter, float value) {
            return m_gradient[unknown] < 0 ? value <= lowerBound(parameter) : value >= upperBound(parameter);
        };
        for (int i = 0, unknown = 0; i < group.count; ++i) {
            for (int slope = 0; slope < 3 + group[i].freeShapes; ++slope, ++unknown)
                m_isHeld[unknown] = presses(unknown, parameterOf(slope), group[i].value[parameterOf(slope)]);
        }
        m_isHeld[last] = presses(last, Background, group.background);
    }

    /// Factorises the damped information as L·D·Lᵀ, with the floor on pivots of core/math/small_matrix.h.
    WARPFIT_HOST_DEVICE bool decompose(float damping)
    {
        bool isPositive = true;
        float scaled[maxUnknowns];
        for (int i = 0; i < m_unknowns; ++i) {
            const float diagonal = m_information[packed(i, i)];
            float pivot = fma(diagonal, damping, diagonal);
            for (int j = 0; j < i; ++j) {
                float sum = m_information[packed(i, j)];
                for (int k = 0; k < j; ++k)
                    sum = fma(-scaled[k], m_lower[packed(j, k)], sum);
                scaled[j] = sum;
                m_lower[packed(i, j)] = sum * m_inversePivot[j];
                pivot = fma(-sum, m_lower[packed(i, j)], pivot);
            }
            const float least = fma(diagonal, 1e-6F, 1e-30F);
            isPositive = isPositive && pivot > least;
            m_inversePivot[i] = m_isHeld[i] ? 0 : 1 / (pivot > least ? pivot : least);
        }
        m_work += static_cast<float>(m_unknowns * m_unknowns * (2 * m_unknowns + 40));
        return isPositive;
    }

    /// Finds the next step, and returns the fall in deviance that it promises.
    WARPFIT_HOST_DEVICE float solve(float damping)
    {
        decompose(damping);
        float promised = 0;
        for (int i = 0; i < m_unknowns; ++i) {
            float sum = m_gradient[i];
            for (int k = 0; k < i; ++k)
                sum = fma(-m_lower[packed(i, k)], m_step[k], sum);
            m_step[i] = sum;
        }
        for (int i = 0; i < m_unknowns; ++i) {
            promised = fma(m_step[i] * m_step[i], m_inversePivot[i], promised);
            m_step[i] *= m_inversePivot[i];
        }
        for (int i = m_unknowns - 1; i > 0; --i) {
            for (int k = 0; k < i; ++k)
                m_step[k] = fma(-m_lower[packed(i, k)], m_step[i], m_step[k]);
        }
        return promised;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE float moved(int parameter, float value, float step) const
    {
        float limit = parameter <= Y ? m_options.psf.sigma : 0.4F * value;
        if (PsfType::hasDepth && parameter == Shape)
            limit = 0.5F * m_options.psf.alongX.depthNm;
        const bool isLight = parameter == Photons || parameter == Background;
        const float next = isLight ? max(value + step, 0.25F * value) : value + clamp(step, -limit, limit);
        return clamp(next, lowerBound(parameter), upperBound(parameter));
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE Group stepped(Group group) const
    {
        for (int i = 0, unknown = 0; i < group.count; ++i) {
            float* const value = group[i].value;
            for (int slope = 0; slope < 3 + group[i].freeShapes; ++slope)
                value[parameterOf(slope)] = moved(parameterOf(slope), value[parameterOf(slope)], m_step[unknown++]);
            if (!PsfType::hasDepth && group[i].freeShapes == 1)
                value[ShapeY] = value[Shape];
        }
        group.background = moved(Background, group.background, m_step[m_unknowns - 1]);
        return group;
    }

    const FitOptions& m_options;
    Window<V> m_window;
    float m_work = 0;
    int m_unknowns = 0;
    int m_blockCount = 0;
    Block m_blocks[2 * (maxMembers + maxAdded)];
    float m_backgroundInformation = 0;
    float m_backgroundGradient = 0;
    float m_gradient[maxUnknowns];
    float m_step[maxUnknowns];
    float m_inversePivot[maxUnknowns];
    bool m_isHeld[maxUnknowns];
    float m_information[maxTriangle];
    float m_lower[maxTriangle];
};

} // namespace warpfit::localize
