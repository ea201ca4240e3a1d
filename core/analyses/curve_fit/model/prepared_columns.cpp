#include "core/analyses/curve_fit/model/prepared_columns.h"

#include <atomic>

namespace warpfit::curve_fit {

PreparedColumns::PreparedColumns(const formula::Graph& graph, std::span<const formula::Term> outputs)
    : m_terms(formula::dataTerms(graph, outputs))
{
    formula::Graph own;
    std::vector<formula::Term> leaves(formula::maxLeaves);
    for (int i = 0; i < formula::maxLeaves; ++i)
        leaves[i] = i < curves::columnCount ? own.variable(i) : own.parameter(i - curves::columnCount);
    std::vector<formula::Term> adopted(m_terms.size());
    std::ranges::transform(m_terms, adopted.begin(),
                           [&](formula::Term term) { return own.adopt(graph, term, leaves); });
    m_tape = {own, adopted, std::span(leaves).first(curves::columnCount)};
}

PackedPoints PreparedColumns::pack(std::span<const CurvePart> parts, formula::TapeRunner& runner, Slot* slot,
                                   Numbers& storage, Pieces pieces) const
{
    static std::atomic<std::uint64_t> packings = 0;
    PackedPoints packed{.identity = ++packings};
    packed.pieces.reserve(parts.size());
    std::int64_t end = 0;
    for (const CurvePart& part : parts) {
        packed.pieces.push_back({end, part.count});
        end += pieces == Pieces::OneForAll ? part.count : formula::padded(part.count);
    }
    const std::int64_t length = formula::padded(end) + formula::pointsPadding;
    const std::size_t count = length * m_terms.size();
    storage.resize(slot ? 0 : count);
    double* values = slot ? reinterpret_cast<double*>(slot->lendInput(count * sizeof(double)).data()) : storage.data();
    packed.values = {values, count};
    for (std::size_t column = 0; column < m_terms.size(); ++column)
        packed.starts.push_back(static_cast<std::int64_t>(column) * length);

    const formula::TapeView tape = m_tape.view();
    std::vector<double*> targets(m_terms.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const CurvePart& part = parts[i];
        std::ranges::transform(packed.starts, targets.begin(),
                               [&](std::int64_t start) { return values + start + packed.pieces[i].first; });
        runner.evaluate(tape, part.constants.data(),
                        {part.set->values(), (*part.set)[part.curve].starts.data(), part.first, part.count},
                        targets.data());
    }
    if (pieces == Pieces::OneForAll)
        packed.pieces = {{0, end}};
    return packed;
}

} // namespace warpfit::curve_fit
