#include "core/solvers/draw_summary.h"

#include "core/solvers/quantiles.h"

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <bit>
#include <numeric>

// Summaries and convergence diagnostics of MCMC draws, following Vehtari et al. (2021).
//
// Each chain is split in half, and the S draws are replaced by the normal scores of their ranks r, Φ⁻¹((r − 3/8)/(S +
// 1/4)), which is Blom's formula. For half-chains of length n, with W the mean of their variances and B/n the variance
// of their means,
//       V = W·(n − 1)/n + B/n,    R̂ = √(V/W),    ρₜ = 1 − (W − mean autocovariance at lag t)/V.
//
// The reported R̂ is the larger of those for the draws and for their distances from the median. The effective sample
// size (ESS) is S/(1 + 2Σρₜ), with the sum truncated by Geyer's initial monotone sequence. As in Stan, it is at most
// S·log₁₀S. The tail ESS is the smaller of those for the indicators of the 5% and 95% quantiles.
//
// Autocovariances are summed directly below lag 64 and by FFT from there on; that limit affects only the speed.

namespace warpfit {
namespace {

double quantileOfSorted(std::span<const double> sorted, double share)
{
    const double position = share * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(position);
    return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], position - std::floor(position));
}

std::array<double, 2> intervalOfSorted(std::span<const double> sorted, IntervalRule rule)
{
    if (!rule.shortest)
        return {quantileOfSorted(sorted, (1 - rule.level) / 2), quantileOfSorted(sorted, (1 + rule.level) / 2)};
    const auto span = static_cast<std::size_t>(rule.level * static_cast<double>(sorted.size()));
    std::size_t best = 0;
    for (std::size_t first = 1; first + span < sorted.size(); ++first) {
        if (sorted[first + span] - sorted[first] < sorted[best + span] - sorted[best])
            best = first;
    }
    return {sorted[best], sorted[best + span]};
}

/// Chains of equal length, as the columns of a matrix, each less its own mean.
class CentredChains {
public:
    CentredChains(const std::vector<double>& values, int chains)
        : m_values(Eigen::Map<const Eigen::MatrixXd>(values.data(), std::ssize(values) / chains, chains))
    {
        const Eigen::RowVectorXd means = m_values.colwise().mean();
        m_values.rowwise() -= means;
        const auto length = static_cast<double>(m_values.rows());
        m_within = m_values.squaredNorm() / ((length - 1) * chains);
        m_total = m_within * (length - 1) / length + (means.array() - means.mean()).square().sum() / (chains - 1);
    }

    [[nodiscard]] double rhat() const { return std::sqrt(m_total / m_within); }

    /// The effective sample size, by Geyer's initial monotone sequence as Stan implements it.
    [[nodiscard]] double effectiveSize()
    {
        const auto size = static_cast<double>(m_values.size());
        if (m_total == 0)
            return size;
        double sum = 0;
        double even = 1;
        double pair = even + correlation(1);
        double least = pair;
        for (Eigen::Index lag = 2; lag < m_values.rows() - 2 && pair > 0; lag += 2) {
            sum += least;
            even = correlation(lag);
            pair = even + correlation(lag + 1);
            least = std::min(least, pair);
        }
        return size / std::max(2 * sum - 1 + (pair >= 0 ? even : std::max(even, 0.0)), 1 / std::log10(size));
    }

private:
    /// The autocorrelation at `lag`. Well-mixed chains need only a few lags, which are quickest to sum directly.
    [[nodiscard]] double correlation(Eigen::Index lag)
    {
        constexpr Eigen::Index fewLags = 64;
        if (lag >= fewLags && m_products.empty())
            findAllProducts();
        const Eigen::Index rest = m_values.rows() - lag;
        const double products =
            lag < fewLags ? m_values.topRows(rest).cwiseProduct(m_values.bottomRows(rest)).sum() : m_products[lag];
        return 1 - (m_within - products / static_cast<double>(m_values.size())) / m_total;
    }

    void findAllProducts()
    {
        const std::size_t length = std::bit_ceil(static_cast<std::size_t>(2 * m_values.rows()));
        Eigen::FFT<double> fft;
        std::vector<double> chain(length);
        std::vector<std::complex<double>> spectrum;
        std::vector<std::complex<double>> power(length);
        for (Eigen::Index i = 0; i < m_values.cols(); ++i) {
            std::copy_n(m_values.col(i).data(), m_values.rows(), chain.begin());
            fft.fwd(spectrum, chain);
            for (std::size_t k = 0; k < length; ++k)
                power[k] += std::norm(spectrum[k]);
        }
        fft.inv(m_products, power);
    }

    Eigen::MatrixXd m_values;
    double m_within = 0;
    double m_total = 0;
    std::vector<double> m_products; ///< summed over the chains, by lag
};

/// Blom's normal score for a rank that is counted from 0.
double scoreOf(double rank, std::size_t count)
{
    return normalQuantile((rank + 0.625) / (static_cast<double>(count) + 0.25));
}

} // namespace

std::array<double, 2> intervalOf(std::span<double> draws, IntervalRule rule)
{
    if (draws.empty() || !std::ranges::all_of(draws, isFinite<double>))
        return {notANumber, notANumber};
    // Only the two ends need to be in order.
    const auto end = static_cast<std::ptrdiff_t>((1 - rule.level) * static_cast<double>(draws.size())) + 3;
    if (2 * end >= std::ssize(draws)) {
        std::ranges::sort(draws);
    } else {
        std::nth_element(draws.begin(), draws.begin() + end, draws.end());
        std::nth_element(draws.begin() + end, draws.end() - end, draws.end());
        std::sort(draws.begin(), draws.begin() + end);
        std::sort(draws.end() - end, draws.end());
    }
    return intervalOfSorted(draws, rule);
}

DrawSummariser::DrawSummariser(int chains, int draws, IntervalRule rule)
    : m_chains(chains), m_draws(draws), m_rule(rule), m_scores(static_cast<std::size_t>(2 * chains) * (draws / 2))
{
    for (std::size_t rank = 0; rank < m_scores.size(); ++rank)
        m_scores[rank] = scoreOf(static_cast<double>(rank), m_scores.size());
}

DrawSummary DrawSummariser::summarise(std::span<const double> draws) const
{
    if (!std::ranges::all_of(draws, isFinite<double>))
        return {};
    std::vector<double> sorted(draws.begin(), draws.end());
    std::ranges::sort(sorted);
    const auto [low, high] = intervalOfSorted(sorted, m_rule);
    const double median = quantileOfSorted(sorted, 0.5);
    if (sorted.front() == sorted.back())
        return {median, 0, median, median, median};
    const Eigen::Map<const Eigen::ArrayXd> all(sorted.data(), std::ssize(sorted));
    const double mean = all.mean();
    DrawSummary summary{mean, std::sqrt((all - mean).square().sum() / static_cast<double>(all.size() - 1)), low, high,
                        median};

    const std::vector<double> split = halves(draws);
    const auto changed = [&split](auto change) {
        std::vector<double> values(split.size());
        std::ranges::transform(split, values.begin(), change);
        return values;
    };
    const auto tailSize = [&](double share) {
        const double limit = quantileOfSorted(sorted, share);
        return CentredChains(changed([limit](double x) { return x <= limit ? 1 : 0; }), 2 * m_chains).effectiveSize();
    };
    CentredChains bulk(normalScores(split), 2 * m_chains);
    const CentredChains folded(normalScores(changed([median](double x) { return std::abs(x - median); })),
                               2 * m_chains);
    summary.rhat = std::fmax(bulk.rhat(), folded.rhat());
    summary.essBulk = bulk.effectiveSize();
    summary.essTail = std::min(tailSize(0.05), tailSize(0.95));
    return summary;
}

std::vector<double> DrawSummariser::halves(std::span<const double> draws) const
{
    std::vector<double> values;
    values.reserve(m_scores.size());
    for (int chain = 0; chain < m_chains; ++chain) {
        const auto own = draws.subspan(static_cast<std::size_t>(chain) * m_draws, m_draws);
        values.insert(values.end(), own.begin(), own.begin() + m_draws / 2);
        values.insert(values.end(), own.end() - m_draws / 2, own.end());
    }
    return values;
}

std::vector<double> DrawSummariser::normalScores(const std::vector<double>& values) const
{
    std::vector<std::pair<double, std::size_t>> order(values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
        order[i] = {values[i], i};
    std::ranges::sort(order, {}, &std::pair<double, std::size_t>::first);
    std::vector<double> scores(values.size());
    for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
        while (end < order.size() && order[end].first == order[first].first)
            ++end;
        // Equal values share their mean rank.
        const double score =
            end == first + 1 ? m_scores[first] : scoreOf(static_cast<double>(first + end - 1) / 2, order.size());
        for (std::size_t i = first; i < end; ++i)
            scores[order[i].second] = score;
    }
    return scores;
}

} // namespace warpfit
