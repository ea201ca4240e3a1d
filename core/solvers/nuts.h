#pragma once

// The No-U-Turn sampler (Hoffman and Gelman 2014) with multinomial draws (Betancourt 2017). It is a state machine that
// takes one leapfrog step for each density that it is given, so no chain waits for another's tree.
//
// The chain moves in whitened coordinates z, with parameters origin + axes·z, and its energy is H = ½‖p‖² − ln π for a
// standard normal momentum p. A trajectory doubles in a random direction until it makes a U-turn or reaches `maxDepth`.
// A run of states makes a U-turn if the sum of its momenta has a dot product of 0 or less with the momentum at either
// end. As in Stan, this is also checked across the boundary of each two subtrees that are joined.
//
// Each state has the weight exp(H₀ − H). A candidate is drawn from each new subtree in proportion to these weights, and
// replaces the draw with probability min(1, subtree's weight / earlier tree's weight). Trees are built without
// recursion, by keeping one unfinished subtree for each level. adaptation.h tunes the step size and the metric.
//
// An energy error of 1000 or more is a divergence, as in Stan. Log weights are capped at 500 to prevent overflow. The
// rest are tuning choices: the first step size is 0.5, a chain starts at twice the width of the normal approximation,
// and its distance from the mode is halved while its log density is more than 50 + 10·size below the mode's.

#include "core/solvers/adaptation.h"
#include "core/solvers/random_stream.h"

namespace warpfit {

constexpr int deepestTree = 15;

struct SamplerOptions {
    int chains = 4;
    int warmup = 500;
    int draws = 1000;
    int maxDepth = 10;
    double targetAccept = 0.8;
};

/// A normal approximation to a posterior: mode + shape·z, for standard normal z.
struct Approximation {
    int size = 0;
    const double* mode = nullptr;
    const double* shape = nullptr; ///< a row-major matrix
    double logDensity = 0;         ///< at the mode
};

/// One chain. It moves in whitened coordinates, where the metric is the identity.
template <int capacity>
class Nuts {
public:
    WARPFIT_HOST_DEVICE Nuts(const Approximation& guess, const SamplerOptions& options, RandomStream random)
        : m_size(guess.size), m_options(options), m_random(random), m_metric(guess.size, options.warmup),
          m_minStart(guess.logDensity - 50 - 10 * guess.size)
    {
        for (int i = 0; i < m_size; ++i) {
            m_origin[i] = guess.mode[i];
            for (int j = 0; j < m_size; ++j)
                m_axes[j][i] = guess.shape[i * m_size + j];
        }
        m_random.fillNormal(m_leaf.position, m_size);
        scaleStart(2); // overdispersed, so that R-hat can tell
    }

    /// The point at which the caller must evaluate the log density and its gradient next.
    [[nodiscard]] WARPFIT_HOST_DEVICE const double* point() const { return m_point; }

    /// Takes the log density and its gradient there. Returns whether that completed a draw after the warm-up.
    WARPFIT_HOST_DEVICE bool take(double logDensity, const double* gradient)
    {
        receive(logDensity, gradient);
        weigh();
        return proceed();
    }

    // The three parts of `take`. Only the last branches at random, so a processor overlaps the others of several
    // chains.

    WARPFIT_HOST_DEVICE void receive(double logDensity, const double* gradient)
    {
        m_leaf.logDensity = logDensity;
        double padded[capacity];
        for (int i = 0; i < length(); ++i)
            padded[i] = i < m_size ? gradient[i] : 0;
        for (int j = 0; j < length(); ++j)
            m_leaf.gradient[j] = dot(m_axes[j], padded);
        if (m_iteration >= 0)
            kick();
    }

    WARPFIT_HOST_DEVICE void weigh()
    {
        m_loss = energy() - m_startEnergy;
        m_weight = ::exp(min(-m_loss, 500));
    }

    WARPFIT_HOST_DEVICE bool proceed()
    {
        if (m_iteration < 0) {
            tryStart();
            return false;
        }
        if (growTree()) {
            leap();
            return false;
        }
        const bool isDraw = m_iteration >= m_options.warmup;
        if (!isDraw)
            adapt();
        beginTrajectory();
        return isDraw;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE int drawsMade() const { return m_iteration - m_options.warmup; }
    [[nodiscard]] WARPFIT_HOST_DEVICE bool isDone() const { return drawsMade() >= m_options.draws; }
    /// The latest draw. `values` has room for `capacity`.
    WARPFIT_HOST_DEVICE void draw(double* values) const { unwhiten(m_draw.position, values); }
    /// The number of divergent trajectories after the warm-up.
    [[nodiscard]] WARPFIT_HOST_DEVICE int divergences() const { return m_divergences; }

private:
    struct State {
        double position[capacity];
        double momentum[capacity];
        double gradient[capacity];
        double logDensity;
    };

    /// A run of consecutive states: the momenta at its two ends, and the sum of all its momenta.
    struct Span {
        double first[capacity];
        double last[capacity];
        double sum[capacity];
    };

    /// The shortest vectors are padded with zeros, since loops of a known length are much quicker.
    [[nodiscard]] WARPFIT_HOST_DEVICE int length() const { return capacity <= 4 ? capacity : m_size; }

    WARPFIT_HOST_DEVICE void scaleStart(double factor)
    {
        for (int i = 0; i < length(); ++i)
            m_leaf.position[i] *= factor;
        unwhiten(m_leaf.position, m_point);
    }

    /// A start far out in the tails is drawn in toward the mode.
    WARPFIT_HOST_DEVICE void tryStart()
    {
        const bool usable = m_leaf.logDensity > m_minStart && isFinite(dot(m_leaf.gradient, m_leaf.gradient));
        if (!usable && ++m_startsTried < 60) {
            scaleStart(0.5);
            return;
        }
        m_draw = m_leaf;
        beginTrajectory();
    }

    WARPFIT_HOST_DEVICE void beginTrajectory()
    {
        ++m_iteration;
        m_random.fillNormal(m_draw.momentum, m_size);
        m_leaf = m_otherEnd = m_draw;
        m_startEnergy = energy();
        for (int i = 0; i < length(); ++i)
            m_treeSum[i] = m_draw.momentum[i];
        m_treeWeight = 1;
        m_acceptance = 0;
        m_depth = 0;
        beginSubtree();
        leap();
    }

    /// Chooses the direction of the next doubling at random. The ends are swapped if need be, so that `m_leaf` is
    /// always the end that grows.
    WARPFIT_HOST_DEVICE void beginSubtree()
    {
        if (m_random.uniform() < 0.5) {
            const State end = m_leaf;
            m_leaf = m_otherEnd;
            m_otherEnd = end;
            m_direction = -m_direction;
        }
        // The tree so far waits at this depth, to be joined with the new subtree.
        Span& tree = m_waiting[m_depth];
        for (int i = 0; i < length(); ++i) {
            tree.first[i] = m_otherEnd.momentum[i];
            tree.last[i] = m_leaf.momentum[i];
            tree.sum[i] = m_treeSum[i];
        }
        m_leaves = 0;
        m_subtreeWeight = 0;
    }

    /// Adds the leaf. Returns whether the trajectory goes on.
    WARPFIT_HOST_DEVICE bool growTree()
    {
        const int number = m_leaves++;
        if (!(m_loss < 1000)) {
            m_divergences += m_iteration >= m_options.warmup ? 1 : 0;
            return false;
        }
        m_acceptance += min(m_weight, 1);
        m_subtreeWeight += m_weight;
        if (number == 0 || m_random.uniform() * m_subtreeWeight < m_weight)
            m_candidate = m_leaf;

        // Each trailing 1 in the leaf's number is a subtree that it completes.
        Span span;
        for (int i = 0; i < length(); ++i)
            span.first[i] = span.last[i] = span.sum[i] = m_leaf.momentum[i];
        int level = 0;
        for (; (number >> level & 1) != 0; ++level) {
            if (!join(m_waiting[level], span))
                return false;
        }
        if (level < m_depth) {
            m_waiting[level] = span;
            return true;
        }

        if (m_random.uniform() * m_treeWeight < m_subtreeWeight)
            m_draw = m_candidate;
        m_treeWeight += m_subtreeWeight;
        if (!join(m_waiting[m_depth], span) || m_depth + 1 == m_options.maxDepth)
            return false;
        for (int i = 0; i < length(); ++i)
            m_treeSum[i] = span.sum[i];
        ++m_depth;
        beginSubtree();
        return true;
    }

    /// Merges `earlier` into `later`. Returns false on a U-turn, either of the whole or of one part extended by the
    /// nearest state of the other.
    WARPFIT_HOST_DEVICE bool join(const Span& earlier, Span& later) const
    {
        double along[6] = {};
        for (int i = 0; i < length(); ++i) {
            const double whole = earlier.sum[i] + later.sum[i];
            const double front = earlier.sum[i] + later.first[i];
            const double back = earlier.last[i] + later.sum[i];
            along[0] += whole * earlier.first[i];
            along[1] += whole * later.last[i];
            along[2] += front * earlier.first[i];
            along[3] += front * later.first[i];
            along[4] += back * earlier.last[i];
            along[5] += back * later.last[i];
            later.first[i] = earlier.first[i];
            later.sum[i] = whole;
        }
        return along[0] > 0 && along[1] > 0 && along[2] > 0 && along[3] > 0 && along[4] > 0 && along[5] > 0;
    }

    WARPFIT_HOST_DEVICE void adapt()
    {
        const int steps = (1 << m_depth) - 1 + m_leaves;
        m_step = m_stepSize.next(m_options.targetAccept - m_acceptance / steps);
        TriangularSystem<capacity> root;
        if (m_metric.add(m_iteration, m_draw.position, root)) {
            rewhiten(root);
            m_step = 0.5;
            m_stepSize = StepSizeTuner(m_step);
        } else if (m_iteration + 1 == m_options.warmup) {
            m_step = m_stepSize.settled();
        }
    }

    /// Changes coordinates so that the current draw is the origin and the estimated covariance RᵀR becomes the
    /// identity.
    WARPFIT_HOST_DEVICE void rewhiten(const TriangularSystem<capacity>& root)
    {
        unwhiten(m_draw.position, m_origin);
        const auto multiply = [&](auto element) {
            for (int i = 0; i < m_size; ++i) {
                *element(i) *= root.r[i][i];
                for (int j = i + 1; j < m_size; ++j)
                    *element(i) += root.r[i][j] * *element(j);
            }
        };
        multiply([&](int i) { return &m_draw.gradient[i]; });
        for (int k = 0; k < m_size; ++k) {
            multiply([&](int i) { return &m_axes[i][k]; });
            m_draw.position[k] = 0;
        }
    }

    WARPFIT_HOST_DEVICE void kick()
    {
        for (int i = 0; i < length(); ++i)
            m_leaf.momentum[i] += 0.5 * m_direction * m_step * m_leaf.gradient[i];
    }

    /// The part of a leapfrog step that needs no new gradient.
    WARPFIT_HOST_DEVICE void leap()
    {
        kick();
        for (int i = 0; i < length(); ++i)
            m_leaf.position[i] += m_direction * m_step * m_leaf.momentum[i];
        unwhiten(m_leaf.position, m_point);
    }

    WARPFIT_HOST_DEVICE void unwhiten(const double* position, double* values) const
    {
        double offset[capacity] = {};
        for (int j = 0; j < length(); ++j) {
            for (int i = 0; i < length(); ++i)
                offset[i] += m_axes[j][i] * position[j];
        }
        for (int i = 0; i < length(); ++i)
            values[i] = m_origin[i] + offset[i];
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE double energy() const
    {
        return 0.5 * dot(m_leaf.momentum, m_leaf.momentum) - m_leaf.logDensity;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE double dot(const double* a, const double* b) const
    {
        double sum = 0;
        for (int i = 0; i < length(); ++i)
            sum += a[i] * b[i];
        return sum;
    }

    int m_size;
    SamplerOptions m_options;
    RandomStream m_random;
    MetricTuner<capacity> m_metric;
    double m_step = 0.5;
    StepSizeTuner m_stepSize{0.5};
    double m_origin[capacity] = {};
    double m_axes[capacity][capacity] = {}; ///< the columns of the shape
    double m_minStart;
    int m_startsTried = 0;

    int m_iteration = -1;
    int m_divergences = 0;
    State m_draw{};
    double m_point[capacity] = {};

    State m_leaf{};
    double m_loss = 0; ///< the leaf's energy, less the start's
    double m_weight = 0;
    State m_otherEnd{};
    State m_candidate{}; ///< drawn from the subtree
    double m_direction = 1;
    double m_startEnergy = 0;
    double m_acceptance = 0;
    double m_treeSum[capacity] = {};
    double m_treeWeight = 0;
    double m_subtreeWeight = 0;
    int m_depth = 0;
    int m_leaves = 0;                 ///< in the current subtree
    Span m_waiting[deepestTree] = {}; ///< for each level, a subtree that awaits its second half
};

} // namespace warpfit
