#include "core/analyses/xpcs/g2/lag_means.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpfit::xpcs {

double LagMeans::first() const
{
    const auto found = std::ranges::find_if(means, [](double mean) { return !std::isnan(mean); });
    return found == means.end() ? notANumber : *found;
}

LagAverager::LagAverager(Numbers counts)
    : m_expected(std::move(counts)), m_counts(m_expected.size()), m_sums(m_expected.size()),
      m_nextEnds(m_expected.size()), m_pieces(m_expected.size()), m_sumsAtEnds(pieces * m_expected.size())
{
    for (std::size_t lag = 0; lag < m_expected.size(); ++lag)
        m_nextEnds[lag] = endOfPiece(lag, 0);
}

double LagAverager::endOfPiece(std::size_t lag, std::size_t piece) const
{
    const auto count = static_cast<std::size_t>(m_expected[lag]);
    const std::size_t end = (piece + 1) * (count / pieces) + std::min(piece + 1, count % pieces);
    return piece < pieces ? static_cast<double>(end) : 0;
}

void LagAverager::addRow(const double* values, int first, int end)
{
    for (int lag = first; lag < end; ++lag) {
        if (std::isnan(values[lag]))
            continue;
        m_sums[lag] += values[lag];
        if (++m_counts[lag] == m_nextEnds[lag]) {
            m_sumsAtEnds[lag * pieces + m_pieces[lag]] = m_sums[lag];
            m_nextEnds[lag] = endOfPiece(lag, ++m_pieces[lag]);
        }
    }
}

LagMeans LagAverager::finish() &&
{
    LagMeans g2{std::move(m_counts), Numbers(m_sums.size(), notANumber), Numbers(m_sums.size(), notANumber)};
    for (std::size_t lag = 0; lag < m_sums.size(); ++lag) {
        if (g2.counts[lag] > 0)
            g2.means[lag] = m_sums[lag] / g2.counts[lag];
        if (g2.counts[lag] < pieces)
            continue;
        double sum = 0;
        double squares = 0;
        double sumBefore = 0;
        double countBefore = 0;
        for (std::size_t piece = 0; piece < pieces; ++piece) {
            const double own = m_sumsAtEnds[lag * pieces + piece];
            const double count = endOfPiece(lag, piece);
            const double excess = (own - sumBefore) / (count - countBefore) - g2.means[lag];
            sum += excess;
            squares += excess * excess;
            sumBefore = own;
            countBefore = count;
        }
        g2.errors[lag] = std::sqrt(std::max(squares - sum * sum / pieces, 0.0) / (pieces * (pieces - 1)));
    }
    return g2;
}

} // namespace warpfit::xpcs
