// Compiled once for each instruction set.

#include "core/math/simd_lanes.h"

#include "core/analyses/power/neural/learning_routines.h"

// Eigen's code differs between the sets, so each gets it under a name of its own.
#define WARPFIT_PASTE(a, b) a##b
#define WARPFIT_EIGEN_FOR(set) WARPFIT_PASTE(eigen_, set)
#define Eigen WARPFIT_EIGEN_FOR(WARPFIT_SIMD_SET) // NOLINT(readability-identifier-naming)
#include <Eigen/Core>

namespace warpfit::power::WARPFIT_SIMD_SET {
namespace {

using warpfit::WARPFIT_SIMD_SET::Floats;

struct OneShard {
    int shard;

    template <class Work>
    WARPFIT_NOINLINE void forEach(int count, const Work& work) const
    {
        for (int i = 0; i < count; i += Lanes<Floats>::width)
            work.template at<Floats>(shard, i);
    }

    template <Turn turn>
    void multiply(const Matrix& left, const Matrix& right, const Matrix& product) const
    {
        using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
        const auto mapped = [this](const Matrix& matrix) {
            return Eigen::Map<Rows>(matrix.of(shard), matrix.rows, matrix.columns);
        };
        if constexpr (turn == Turn::Left)
            mapped(product).noalias() = mapped(left).transpose() * mapped(right);
        else if constexpr (turn == Turn::Right)
            mapped(product).noalias() = mapped(left) * mapped(right).transpose();
        else
            mapped(product).noalias() = mapped(left) * mapped(right);
    }
};

void findShardGradient(const TrainingArrays& arrays, int step, int shard)
{
    findGradient(OneShard{shard}, arrays, step);
}

void takeWholeStep(const TrainingArrays& arrays, int step)
{
    takeStep(OneShard{0}, arrays, step);
}

} // namespace

const LearningRoutines learningRoutines{findShardGradient, takeWholeStep};

} // namespace warpfit::power::WARPFIT_SIMD_SET
