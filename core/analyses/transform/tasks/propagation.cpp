#include "core/analyses/transform/tasks/propagation.h"

#include "core/base/text.h"

// Monte Carlo propagation of uncertainty. Each draw adds independent N(0, sigma) noise to every input point and runs
// all the steps again. With d the difference between a draw's result and the nominal result, which has no added noise,
//       sd = √((Σd² − (Σd)²/n)/(n − 1))
//
// over the n usable draws, for each output point and each integral. This is the sample standard deviation about the
// draws' own mean; subtracting the nominal result only avoids cancellation. A draw is unusable if the steps leave it
// with other points than the nominal result has.
//
// The noise depends only on the seed, the curve, the draw and the point, and sums are taken in the order of the draws,
// so batching does not change the result. The batch size of about 2²⁰ points is a tuning choice.

namespace warpfit::transform {
namespace {

using namespace dsp;

double spreadOf(double sum, double squares, double count)
{
    return count < 2 ? notANumber : std::sqrt(max(squares - sum * sum / count, 0) / (count - 1));
}

/// Sums the draws' differences from the nominal result, and their squares, in the order of the draws.
class Accumulator {
public:
    Accumulator(const Storage& storage, const Transformed& nominal)
        : m_nominal(nominal), m_sums(storage, false, nominal.series.y->size()),
          m_squares(std::make_shared<Store>(storage, false, m_sums.size())), m_counts(nominal.series.curves.size()),
          m_integrals(nominal.integrals.size(), std::vector<std::array<double, 2>>(m_counts.size()))
    {
    }

    /// Adds a batch of draws. `drawn` holds the same number of draws of each curve, one curve after another.
    void add(const Transformed& drawn)
    {
        const std::size_t each = drawn.series.curves.size() / m_counts.size();
        for (std::size_t index = 0; index < m_counts.size(); ++index) {
            std::vector<const Signal*> usable;
            for (std::size_t k = index * each; k < (index + 1) * each; ++k) {
                if (!hasNominalPoints(drawn.series, drawn.series.curves[k]))
                    continue;
                usable.push_back(&drawn.series.curves[k]);
                for (std::size_t i = 0; i < m_integrals.size(); ++i) {
                    const double difference = drawn.integrals[i][k] - m_nominal.integrals[i][index];
                    m_integrals[i][index] = {m_integrals[i][index][0] + difference,
                                             m_integrals[i][index][1] + square(difference)};
                }
            }
            addPoints(index, drawn.series, usable);
            m_counts[index] += static_cast<double>(usable.size());
        }
        m_isFirst = false;
    }

    Spreads finish(std::int64_t draws) &&
    {
        Spreads spreads{m_squares, std::vector<Numbers>(m_integrals.size())};
        for (std::size_t index = 0; index < m_counts.size(); ++index) {
            const Signal& curve = m_nominal.series.curves[index];
            forEachPart(curve, [&](IndexRange part) {
                const IndexRange stored{curve.firstY + part.first, part.count};
                Numbers values = m_squares->values(stored);
                std::ranges::transform(m_sums.values(stored), values, values.begin(), [&](double sum, double squares) {
                    return spreadOf(sum, squares, m_counts[index]);
                });
                m_squares->write(stored.first, values);
            });
            for (std::size_t i = 0; i < m_integrals.size(); ++i)
                spreads.integrals[i].push_back(
                    spreadOf(m_integrals[i][index][0], m_integrals[i][index][1], m_counts[index]));
        }
        if (const auto fewest = std::ranges::min_element(m_counts); *fewest < static_cast<double>(draws)) {
            spreads.warnings.push_back(
                concat("The y_sd of curve ", fewest - m_counts.begin(), " rests on only ", *fewest, " of ", draws,
                       " draws. With noise added, the steps kept other points, so the rest were left out."));
        }
        return spreads;
    }

private:
    [[nodiscard]] bool hasNominalPoints(const Signals& drawn, const Signal& draw) const
    {
        const Signal& curve = m_nominal.series.curves[draw.curve];
        bool isSame = draw.count == curve.count;
        if (draw.dropped > 0 || curve.dropped > 0)
            forEachPart(curve, [&](IndexRange part) {
                isSame = isSame && drawn.xOf(draw, part) == m_nominal.series.xOf(curve, part);
            });
        return isSame;
    }

    void addPoints(std::size_t index, const Signals& drawn, const std::vector<const Signal*>& draws)
    {
        const Signal& curve = m_nominal.series.curves[index];
        forEachPart(curve, [&](IndexRange part) {
            const IndexRange stored{curve.firstY + part.first, part.count};
            const Numbers nominal = m_nominal.series.yOf(curve, part);
            Numbers sums = m_isFirst ? Numbers(part.count) : m_sums.values(stored);
            Numbers squares = m_isFirst ? sums : m_squares->values(stored);
            for (const Signal* draw : draws) {
                const Numbers y = drawn.yOf(*draw, part);
                for (std::size_t i = 0; i < y.size(); ++i) {
                    sums[i] += y[i] - nominal[i];
                    squares[i] += square(y[i] - nominal[i]);
                }
            }
            m_sums.write(stored.first, sums);
            m_squares->write(stored.first, squares);
        });
    }

    const Transformed& m_nominal;
    Store m_sums;
    std::shared_ptr<Store> m_squares;
    Numbers m_counts; ///< the number of usable draws of each curve
    std::vector<std::vector<std::array<double, 2>>> m_integrals;
    bool m_isFirst = true;
};

} // namespace

Spreads propagate(const PipelineContext& context, const Signals& input, const std::vector<Step>& steps,
                  const Transformed& nominal, std::int64_t draws)
{
    // Each draw is a curve of its own, and enough go together to fill a device.
    const std::int64_t points = std::max(input.points(), nominal.series.points()) + 32 * std::ssize(input.curves);
    const std::int64_t atOnce = std::max<std::int64_t>((1 << 20) / points, 1);
    Accumulator accumulator(context.storage, nominal);
    for (std::int64_t first = 0; first < draws; first += atOnce) {
        Signals copies{{}, input.x, input.y, input.sigma};
        for (Signal curve : input.curves) {
            for (curve.draw = first; curve.draw < std::min(first + atOnce, draws); ++curve.draw)
                copies.curves.push_back(curve);
        }
        StepPipeline pipeline(context, std::move(copies));
        pipeline.perturb(concat("Draw ", first + 1, " of ", draws));
        accumulator.add(pipeline.run(steps));
    }
    return std::move(accumulator).finish(draws);
}

} // namespace warpfit::transform
