#include "core/signal/smoothing_matrix.h"

#include "core/signal/filters.h"
#include "core/signal/kernel/pass.h"

#include <numeric>

namespace warpfit::dsp {

SmoothingMatrix::SmoothingMatrix(const Step& step, std::span<const double> x)
    : m_width(2 * std::get<Smoothing>(step.action).radius + 1), m_firsts(x.size()), m_weights(x.size() * m_width)
{
    PlannedOperation planned = smoothingOperation(std::get<Smoothing>(step.action));
    Operation& operation = planned.operation;
    operation.numbers = planned.numbers.data();
    operation.regionCount = static_cast<int>(step.only.size() / 2);
    operation.regions = step.only.data();
    const std::int64_t last = std::ssize(x) - 1;
    const Segment whole{.total = last + 1};
    for (std::int64_t i = 0; i <= last; ++i) {
        m_firsts[i] = std::clamp<std::int64_t>(i - operation.radius, 0, last - 2 * std::int64_t{operation.radius});
        const auto add = [&](std::int64_t point, double share) {
            m_weights[i * m_width + point - m_firsts[i]] += share;
        };
        if (!isInRegions(operation, x[i])) {
            add(i, 1);
            continue;
        }
        const int first = windowStart(operation, i, last - i);
        const auto distance = [&](int offset) { return extended(whole, x.data(), Edges::Odd, i + offset) - x[i]; };
        const LocalPolynomial<double, decltype(distance)> fit(operation, first, distance);
        for (int offset = first; offset <= first + 2 * operation.radius; ++offset) {
            const double share = fit.shareOf(offset);
            const std::int64_t point = i + offset;
            const std::int64_t end = std::clamp<std::int64_t>(point, 0, last);
            if (point == end || operation.edges == Edges::Nearest) {
                add(end, share);
            } else if (operation.edges == Edges::Reflect) {
                add(2 * end - point + (point < 0 ? -1 : 1), share);
            } else {
                add(end, 2 * share);
                add(2 * end - point, -share);
            }
        }
    }
}

void SmoothingMatrix::apply(std::span<double> values) const
{
    const Numbers given(values.begin(), values.end());
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::span row = std::span(m_weights).subspan(i * m_width, m_width);
        values[i] = std::transform_reduce(row.begin(), row.end(), &given[m_firsts[i]], 0.0);
    }
}

void SmoothingMatrix::applyTransposed(std::span<double> values) const
{
    const Numbers given(values.begin(), values.end());
    std::ranges::fill(values, 0);
    for (std::size_t i = 0; i < values.size(); ++i) {
        for (std::size_t j = 0; j < m_width; ++j)
            values[m_firsts[i] + j] += m_weights[i * m_width + j] * given[i];
    }
}

} // namespace warpfit::dsp
