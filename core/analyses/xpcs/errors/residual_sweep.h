#pragma once

// The sums that map_noise.cpp needs of one map, from one sweep down the rows of its upper triangle. Its memory grows
// only with the length of a row.
//
// Time is cut into cells of a quarter of a decay time, and tiles of four cells. The Jacobian is summed over squares of
// cells. The residuals are summed over squares of tiles, and over each frame's run through a tile. Tiles and runs that
// touch the diagonal are left out.

#include "core/analyses/xpcs/errors/map_noise.h"

namespace warpfit::xpcs {

struct ResidualSums {
    ColumnSquare bothSides; ///< Jᵀ·SJS
    ColumnSquare oneSide;   ///< Jᵀ·(SJ + JS)
    ColumnSquare tiles;     ///< JᵀJ as far as the tiles' sums show it
    ColumnSquare runs;
    /// Of tiles, runs and points: the sum of each one's squared sum of residuals over its number of points.
    Eigen::Vector3d squares = Eigen::Vector3d::Zero();
    /// What those three would be, in a column for each of the noise's three parts.
    Eigen::Matrix3d expected = Eigen::Matrix3d::Zero();
    double rise = 0;         ///< Σ (S − mean S)·r²
    double riseVariance = 0; ///< its variance, if the residuals were independent with a variance of 1
    Numbers byLag;           ///< Σ r
};

class ResidualSweep {
public:
    ResidualSweep(const Numbers& decayTimes, const std::vector<bool>& isSkipped, int columns, int stride);

    /// A table of `stride` frames for each column. Add a row's Jacobian to it before `addRow`.
    [[nodiscard]] double* jacobianSums() { return m_jacobian.data(); }
    /// Takes `residuals[j]` for the frames j after `row`. All the rows but the last must come, in order.
    void addRow(int row, const double* residuals);
    [[nodiscard]] ResidualSums finish() &&;

private:
    /// Σ x·xᵀ, taken many vectors at a time.
    class Gram {
    public:
        explicit Gram(int columns) : m_columns(columns), m_waiting(jacobianColumns, 128) {}
        void add(const ColumnVector& x);
        [[nodiscard]] ColumnSquare total();

    private:
        void flush();

        int m_columns;
        Eigen::Matrix<double, jacobianColumns, Eigen::Dynamic> m_waiting;
        int m_count = 0;
        ColumnSquare m_sum = ColumnSquare::Zero();
    };

    /// Sums over some points.
    struct Run {
        double residual = 0;
        double count = 0;
        double closeness = 0; ///< of S

        void operator+=(const Run& other)
        {
            residual += other.residual;
            count += other.count;
            closeness += other.closeness;
        }
    };

    struct Cell {
        int begin = 0; ///< its frames
        int end = 0;
        int tile = 0;
        double link = 0;                            ///< S between it and the cell before
        double rest = 1;                            ///< √(1 − link²) for the next cell's link
        double perFrame = 1;                        ///< one over the root of its number of fitted frames
        ColumnVector down = ColumnVector::Zero();   ///< the recurrence down its column
        ColumnVector inTile = ColumnVector::Zero(); ///< J over its column, within the current row of tiles
    };

    struct Tile {
        int begin = 0;
        int end = 0;
        double width = 1;                             ///< its number of fitted frames
        double memory = 0;                            ///< the mean over its frames of S summed over it
        Run sums;                                     ///< within the current row of tiles
        ColumnVector jacobian = ColumnVector::Zero(); ///< the same
        double countInCell = 0;                       ///< its points within the current row of cells
        ColumnVector inCell = ColumnVector::Zero();   ///< J over those
    };

    void cut(const Numbers& decayTimes);
    void measureCells(const Numbers& decayTimes, const std::vector<bool>& isSkipped);
    void addRun(const Run& run, const Tile& tile);
    [[nodiscard]] ColumnVector takeJacobian(const Cell& cell);
    void endRowOfCells();
    void endRowOfTiles(const Tile& own);

    int m_columns;
    std::ptrdiff_t m_stride;
    Numbers m_steps; ///< S between each frame and the one before
    std::vector<Cell> m_cells;
    std::vector<Tile> m_tiles;
    std::size_t m_cell = 0; ///< of the current row
    Numbers m_jacobian;
    std::vector<Run> m_columnRuns;               ///< by frame, within the current row of tiles
    ColumnVector m_above = ColumnVector::Zero(); ///< the two-sided recurrence above the current diagonal cell
    Gram m_bothSides;
    Gram m_oneSide;
    Gram m_tileGram;
    Gram m_runGram;
    Run m_all;
    double m_squaredCloseness = 0;
    ResidualSums m_sums;
};

} // namespace warpfit::xpcs
