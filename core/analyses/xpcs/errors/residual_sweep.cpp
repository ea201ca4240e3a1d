#include "core/analyses/xpcs/errors/residual_sweep.h"

#include <algorithm>
#include <cmath>
#include <utility>

// S = exp(−|u₁ − u₂|) is the covariance of a Markov process, so it factors as U·Uᵀ, where applying Uᵀ is the forward
// recurrence yₖ = xₖ + ρₖ·yₖ₋₁ followed by a scaling with √(1 − ρₖ₊₁²). Jᵀ·SJS is then the Gram matrix of J after that
// recurrence along both axes, and Jᵀ·(SJ + JS) after it along one. The map is symmetric, so what the recurrences need
// from below the diagonal is known from above it.
//
// A sum of n residuals has the variance n·(w₁·(t·t′ + c) + w₂·(t + t′) + w₃), where t is S summed over the tile on one
// side, t′ the same for the other side or 1 for a run, and c the part that comes from the mirror image of the sum.
//
// A cell spans at most 1/32 of the frames, and a tile at least two cells. These sizes are tuning choices.

namespace warpfit::xpcs {

void ResidualSweep::Gram::add(const ColumnVector& x)
{
    m_waiting.col(m_count++) = x;
    if (m_count == m_waiting.cols())
        flush();
}

void ResidualSweep::Gram::flush()
{
    const auto waiting = m_waiting.topLeftCorner(m_columns, m_count);
    m_sum.topLeftCorner(m_columns, m_columns).noalias() += waiting * waiting.transpose();
    m_count = 0;
}

ColumnSquare ResidualSweep::Gram::total()
{
    flush();
    return m_sum;
}

ResidualSweep::ResidualSweep(const Numbers& decayTimes, const std::vector<bool>& isSkipped, int columns, int stride)
    : m_columns(columns), m_stride(stride), m_steps(decayTimes.size()), m_jacobian(columns * m_stride),
      m_columnRuns(decayTimes.size()), m_bothSides(columns), m_oneSide(columns), m_tileGram(columns), m_runGram(columns)
{
    for (std::size_t frame = 1; frame < decayTimes.size(); ++frame)
        m_steps[frame] = std::exp(-std::clamp(decayTimes[frame] - decayTimes[frame - 1], 0.0, longestDecay));
    m_sums.byLag.resize(decayTimes.size());
    cut(decayTimes);
    measureCells(decayTimes, isSkipped);
}

void ResidualSweep::cut(const Numbers& decayTimes)
{
    constexpr double cellSpan = 0.25;
    constexpr double tileSpan = 1;
    const auto frames = static_cast<int>(decayTimes.size());
    Numbers spans;
    double cells = -1e-9;
    for (int frame = 0; frame < frames; ++frame) {
        const int later = std::max(frame, 1);
        const double step = std::max(decayTimes[later] - decayTimes[later - 1], cellSpan * 32 / frames);
        const double before = std::floor(cells);
        cells += std::min(step / cellSpan, 1.0);
        if (std::floor(cells) > before) {
            m_cells.push_back({.begin = frame});
            spans.push_back(0);
        }
        m_cells.back().end = frame + 1;
        spans.back() += step;
    }
    double tiles = 0;
    double last = -1;
    for (std::size_t k = 0; k < m_cells.size(); ++k) {
        const double share = std::min(spans[k] / tileSpan, 0.5);
        tiles += share;
        if (const double number = std::floor(tiles - share / 2); number > std::exchange(last, number))
            m_tiles.push_back({.begin = m_cells[k].begin});
        m_tiles.back().end = m_cells[k].end;
        m_cells[k].tile = static_cast<int>(m_tiles.size()) - 1;
    }
}

void ResidualSweep::measureCells(const Numbers& decayTimes, const std::vector<bool>& isSkipped)
{
    const auto weightOf = [&isSkipped](int frame) { return frame == 0 || isSkipped[frame] ? 0.0 : 1.0; };
    double before = 0;
    for (std::size_t k = 0; k < m_cells.size(); ++k) {
        Cell& cell = m_cells[k];
        double time = 0;
        double fitted = 0;
        for (int frame = cell.begin; frame < cell.end; ++frame) {
            time += decayTimes[frame] / (cell.end - cell.begin);
            fitted += weightOf(frame);
        }
        cell.perFrame = 1 / std::sqrt(std::max(fitted, 1.0));
        if (k > 0) {
            cell.link = std::exp(-std::clamp(time - before, 0.0, longestDecay));
            m_cells[k - 1].rest = std::sqrt(1 - square(cell.link));
        }
        before = time;
    }
    for (Tile& tile : m_tiles) {
        double earlier = 0; // S summed over the tile's earlier frames
        double fitted = 0;
        for (int frame = tile.begin; frame < tile.end; ++frame) {
            earlier *= m_steps[frame];
            tile.memory += weightOf(frame) * (1 + 2 * earlier);
            earlier += weightOf(frame);
            fitted += weightOf(frame);
        }
        tile.width = std::max(fitted, 1.0);
        tile.memory /= tile.width;
    }
}

void ResidualSweep::addRow(int row, const double* residuals)
{
    const std::size_t own = m_cells[m_cell].tile;
    double closeness = 1;
    double squares = 0;
    double squaredCloseness = 0;
    double rise = 0;
    for (std::size_t number = own; number < m_tiles.size(); ++number) {
        Tile& tile = m_tiles[number];
        Run run;
        for (int j = std::max(tile.begin, row + 1); j < tile.end; ++j) {
            closeness = max(closeness * m_steps[j], minDecay);
            const Run point{residuals[j], 1, closeness};
            if (std::isnan(point.residual))
                continue;
            run += point;
            m_columnRuns[j] += point;
            m_sums.byLag[j - row] += point.residual;
            squares += square(point.residual);
            squaredCloseness += square(closeness);
            rise += closeness * square(point.residual);
        }
        m_all += run;
        if (number > own) {
            addRun(run, tile);
            tile.sums += run;
            tile.countInCell += run.count;
        }
    }
    m_sums.squares(2) += squares;
    m_squaredCloseness += squaredCloseness;
    m_sums.rise += rise;
    if (row + 1 == m_cells[m_cell].end)
        endRowOfCells();
    if (row + 1 == m_tiles[own].end)
        endRowOfTiles(m_tiles[own]);
}

void ResidualSweep::addRun(const Run& run, const Tile& tile)
{
    if (run.count == 0)
        return;
    m_sums.squares(1) += square(run.residual) / run.count;
    m_sums.expected.row(1) += Eigen::RowVector3d(tile.memory + square(run.closeness) / tile.width, 1 + tile.memory, 1);
}

ColumnVector ResidualSweep::takeJacobian(const Cell& cell)
{
    ColumnVector sum = ColumnVector::Zero();
    for (int frame = cell.begin; frame < cell.end; ++frame) {
        for (int column = 0; column < m_columns; ++column)
            sum(column) += std::exchange(m_jacobian[column * m_stride + frame], 0);
    }
    return sum;
}

void ResidualSweep::endRowOfCells()
{
    Cell& own = m_cells[m_cell++];
    own.down = own.link * own.down + 2 * takeJacobian(own);
    ColumnVector along = own.down;
    ColumnVector both = own.link * m_above + along;
    m_bothSides.add(std::sqrt(0.5) * square(own.rest) * both);
    m_oneSide.add(own.rest * own.perFrame * along);
    for (Cell& cell : std::span(m_cells).subspan(m_cell)) {
        const ColumnVector sum = takeJacobian(cell);
        cell.down = own.link * cell.down + sum;
        along = cell.link * along + sum;
        both = cell.link * both + cell.down;
        if (cell.begin == own.end)
            m_above = both;
        m_bothSides.add(own.rest * cell.rest * both);
        m_oneSide.add(own.rest * cell.perFrame * cell.down);
        m_oneSide.add(cell.rest * own.perFrame * along);
        cell.inTile += sum;
        m_tiles[cell.tile].inCell += sum;
    }
    for (Tile& tile : std::span(m_tiles).subspan(own.tile + 1)) {
        if (tile.countInCell > 0)
            m_runGram.add(tile.inCell / std::sqrt(std::exchange(tile.countInCell, 0)));
        tile.jacobian += tile.inCell;
        tile.inCell.setZero();
    }
}

void ResidualSweep::endRowOfTiles(const Tile& own)
{
    for (Cell& cell : std::span(m_cells).subspan(m_cell)) {
        double count = 0;
        for (int frame = cell.begin; frame < cell.end; ++frame) {
            count += m_columnRuns[frame].count;
            addRun(std::exchange(m_columnRuns[frame], {}), own);
        }
        if (count > 0)
            m_runGram.add(cell.inTile / std::sqrt(count));
        cell.inTile.setZero();
    }
    for (Tile& tile : std::span(m_tiles).subspan(&own - m_tiles.data() + 1)) {
        if (const Run sums = std::exchange(tile.sums, {}); sums.count > 0) {
            m_sums.squares(0) += square(sums.residual) / sums.count;
            m_sums.expected.row(0) +=
                Eigen::RowVector3d(own.memory * tile.memory + square(sums.closeness) / (own.width * tile.width),
                                   own.memory + tile.memory, 1);
            m_tileGram.add(tile.jacobian / std::sqrt(sums.count));
        }
        tile.jacobian.setZero();
    }
}

ResidualSums ResidualSweep::finish() &&
{
    endRowOfCells();
    m_sums.bothSides = m_bothSides.total();
    m_sums.oneSide = m_oneSide.total();
    m_sums.tiles = m_tileGram.total();
    m_sums.runs = m_runGram.total();
    m_sums.expected.row(2) << m_all.count + m_squaredCloseness, 2 * m_all.count, m_all.count;
    const double mean = m_all.closeness / std::max(m_all.count, 1.0);
    m_sums.rise -= mean * m_sums.squares(2);
    m_sums.riseVariance = 2 * std::max(m_squaredCloseness - mean * m_all.closeness, 0.0);
    return std::move(m_sums);
}

} // namespace warpfit::xpcs
