#include "core/signal/signal_input.h"

namespace warpfit::dsp {
namespace {

class SignalSink final : public curves::PointSink {
public:
    SignalSink(Storage storage, const curves::CurveChoice& choice)
        : m_storage(std::move(storage)), m_grid(choice.grid.value_or(curves::Grid{})), m_hasSigma(choice.hasSigma())
    {
    }

    [[nodiscard]] std::int64_t maxPointsAtOnce() const override { return 1 << 16; }
    [[nodiscard]] double bytesNeeded(double values) override
    {
        m_values += values;
        return m_storage.maxBytes == SIZE_MAX ? 2 * sizeof(double) * m_values : 0;
    }

    void add(const curves::RawCurve& curve, const curves::PointFilter::Kept& kept) override
    {
        const bool isSingle = curve.isSingle && !kept.isConverted;
        if (!m_writer)
            m_writer.emplace(m_storage, isSingle, m_hasSigma);
        if (!isSingle)
            m_writer->widen(m_storage);
        if (curve.firstPoint == 0) {
            const bool isEven = curve.columns[0].empty() && m_grid.values.empty();
            m_writer->begin(
                {.even = isEven ? std::optional(EvenX{m_grid.start, m_grid.step}) : std::nullopt, .curve = m_curves++});
        }
        m_writer->add(kept.columns[0], kept.columns[curves::yColumn], kept.columns[curves::sigmaColumn]);
    }

    [[nodiscard]] Signals finish() && { return std::move(*m_writer).finish(); }

private:
    Storage m_storage;
    curves::Grid m_grid;
    bool m_hasSigma;
    std::optional<SignalWriter> m_writer;
    double m_values = 0;
    std::uint32_t m_curves = 0;
};

} // namespace

Storage storageFor(const Performance& performance, const std::filesystem::path& folder)
{
    return {folder,
            performance.loadsAllInput() ? SIZE_MAX : std::min<std::size_t>(performance.hostBudgetBytes / 16, 1 << 24)};
}

SignalInput readSignals(const curves::CurveSpec& spec, const Performance& performance, const Storage& storage,
                        const std::stop_token& stop, const curves::PixelStack* stack)
{
    SignalSink sink(storage, spec.choice);
    curves::CurveLabels labels = curves::readPoints(spec, {}, performance, sink, stop, stack);
    return {std::move(labels), std::move(sink).finish()};
}

} // namespace warpfit::dsp
