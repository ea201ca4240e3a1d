#pragma once

// The covariance of the residuals of a two-time map, as a least-squares fit feels it.

#include "core/analyses/xpcs/input/map_store.h"
#include "core/engine/run_context.h"

#include <Eigen/Core>

namespace warpfit::xpcs {

/// The columns of one map's Jacobian are its offset, its contrast and then the parameters that shape it.
constexpr int jacobianColumns = 2 + slopeCount;
using ColumnVector = Eigen::Matrix<double, jacobianColumns, 1>;
using ColumnSquare = Eigen::Matrix<double, jacobianColumns, jacobianColumns>;

/// A fit, as far as one of its maps goes.
struct FittedMap {
    int columns = jacobianColumns; ///< how many are in use
    Numbers decayTimes;            ///< u, for each frame
    double contrast = 0;
    ColumnSquare plain = ColumnSquare::Zero();   ///< this map's JᵀJ
    ColumnSquare inverse = ColumnSquare::Zero(); ///< this map's block of the whole fit's (JᵀJ)⁺
    /// Turns a row's values into residuals, and adds its Jacobian, without `factors`, to a table for each column.
    /// The row and the tables are `Pass::stride` long, and a point that is not fitted is NaN.
    std::function<void(int row, double* values, double* sums)> addRow;
    ColumnVector factors = ColumnVector::Ones();
};

/// The evidence on whether residuals are independent. That of several maps adds up.
struct Whiteness {
    double tiles = 0; ///< the sum of the tiles' squared scores
    double tileCount = 0;
    double runs = 0;
    double runCount = 0;
    double rise = 0; ///< of the squared residuals toward the diagonal
    double riseVariance = 0;

    Whiteness& operator+=(const Whiteness& other);
    [[nodiscard]] bool isWhite() const;
};

struct MapNoise {
    ColumnSquare meat = ColumnSquare::Zero(); ///< JᵀKJ, for the residuals' covariance K
    Whiteness whiteness;
    double squares = 0;   ///< of the residuals
    Numbers residualSums; ///< by lag
};

/// Reads each map once more, and measures its noise about the fit that `fitOf` gives. Threads may call that at once.
/// Throws InputError or Cancelled.
[[nodiscard]] std::vector<MapNoise> measureNoise(const MapStore& store, RunContext& context,
                                                 const std::function<FittedMap(int map)>& fitOf);

} // namespace warpfit::xpcs
