#include "core/formula/tape.h"

#include <algorithm>
#include <numeric>
#include <set>

// Compiles terms of a graph into a tape: a list of instructions without branches, in the graph's order. Terms that are
// the same at every point come first and are computed once. Each other term is either read from a column of data or
// given a register, which is reused after the last instruction that reads it (linear-scan allocation).

namespace warpfit::formula {
namespace {

/// For each term that `outputs` need, the last term that reads it. An output is read after all of them.
std::map<Term, Term> lastReaders(const Graph& graph, std::span<const Term> outputs, std::span<const Term> columns)
{
    std::map<Term, Term> readers;
    for (const Term output : outputs)
        readers[output] = std::numeric_limits<Term>::max();
    for (auto entry = readers.rbegin(); entry != readers.rend(); ++entry) {
        const Term term = entry->first;
        for (const Term operand : graph[term].operands) {
            if (operand != noTerm && std::ranges::count(columns, term) == 0)
                readers.try_emplace(operand, term);
        }
        entry = std::make_reverse_iterator(std::next(readers.find(term))); // inserting moves a reverse iterator
    }
    return readers;
}

/// Hands out registers, and takes each back after its last reader.
class Registers {
public:
    [[nodiscard]] int take() { return m_free.empty() ? m_count++ : m_free.extract(m_free.begin()).value(); }
    void giveBack(int number) { m_free.insert(number); }
    [[nodiscard]] int count() const { return m_count; }

private:
    std::set<int> m_free;
    int m_count = 0;
};

} // namespace

Tape::Tape(const Graph& graph, std::span<const Term> outputs, std::span<const Term> columns)
{
    const std::map<Term, Term> readers = lastReaders(graph, outputs, columns);
    std::map<Term, int> slots{{noTerm, 0}};
    const auto emit = [&](Term term, int slot) {
        const auto [a, b, c] = graph[term].operands;
        m_instructions.push_back({graph[term].operation, slots[term] = slot, slots[a], slots[b], slots[c]});
    };
    for (const auto& [term, reader] : readers) {
        if (graph[term].operation == Operation::Parameter)
            m_counts.parameterCount = std::max(m_counts.parameterCount, graph[term].index + 1);
    }
    for (const auto& [term, reader] : readers) {
        if (graph[term].operation == Operation::Parameter) {
            slots[term] = graph[term].index;
        } else if (graph[term].operation == Operation::Constant) {
            slots[term] = m_counts.parameterCount + m_counts.constantCount++;
            m_constants.push_back(graph[term].value);
        }
    }
    for (const auto& [term, reader] : readers) {
        if (graph[term].variables.none() && !slots.contains(term)) {
            emit(term, m_counts.uniformSlots());
            ++m_counts.onceCount;
        }
    }

    const int firstRegister = m_counts.uniformSlots();
    Registers registers;
    for (const auto& [term, reader] : readers) {
        if (slots.contains(term))
            continue;
        if (const auto column = std::ranges::find(columns, term); column != columns.end()) {
            slots[term] = ~static_cast<int>(column - columns.begin());
            continue;
        }
        for (const Term operand : graph[term].operands) {
            if (operand != noTerm && slots[operand] >= firstRegister && readers.at(operand) == term)
                registers.giveBack(slots[operand] - firstRegister);
        }
        emit(term, firstRegister + registers.take());
    }
    for (const Term output : outputs)
        m_outputs.push_back(slots[output]);
    m_counts.instructionCount = static_cast<int>(m_instructions.size());
    m_counts.registerCount = registers.count();
    m_counts.outputCount = static_cast<int>(outputs.size());
}

TapeView Tape::view() const
{
    TapeView view = m_counts;
    view.instructions = m_instructions.data();
    view.constants = m_constants.data();
    view.outputs = m_outputs.data();
    return view;
}

std::vector<Term> dataTerms(const Graph& graph, std::span<const Term> outputs)
{
    std::set<Term> terms(outputs.begin(), outputs.end());
    for (const Term part : graph.partsOf(outputs)) {
        if (graph[part].parameters.any())
            terms.insert(graph[part].operands.begin(), graph[part].operands.end());
    }
    std::erase_if(terms, [&](Term term) {
        return term == noTerm || graph[term].variables.none() || graph[term].parameters.any();
    });
    return {terms.begin(), terms.end()};
}

TapeRunner::TapeRunner(SimdSet set) : m_routines(WARPFIT_FOR_SIMD_SET(set, tapeRoutines)) {}

void TapeRunner::evaluate(const TapeView& tape, const double* parameters, const Points& points, double* const* outputs)
{
    m_routines.evaluate(tape, parameters, points, outputs, scratchFor(tape));
}

void TapeRunner::sumProducts(const TapeView& tape, const double* parameters, const Points& points, int rows,
                             double* sums)
{
    m_routines.sumProducts(tape, parameters, points, rows, sums, scratchFor(tape));
}

TapeRunner::Columns TapeRunner::outputs(const Tape& tape, const double* parameters,
                                        const std::vector<std::span<const double>>& columns, std::size_t count)
{
    const auto length = static_cast<std::size_t>(padded(static_cast<std::int64_t>(count)));
    std::vector<double> values(columns.size() * length, 1.0);
    std::vector<std::int64_t> starts;
    for (const std::span<const double> column : columns) {
        starts.push_back(static_cast<std::int64_t>(starts.size() * length));
        std::ranges::copy(column, values.begin() + starts.back());
    }
    Columns results(tape.view().outputCount, std::vector<double>(length));
    std::vector<double*> targets;
    for (std::vector<double>& result : results)
        targets.push_back(result.data());
    evaluate(tape.view(), parameters, {values.data(), starts.data(), 0, static_cast<std::int64_t>(count)},
             targets.data());
    for (std::vector<double>& result : results)
        result.resize(count);
    return results;
}

std::span<const double> TapeRunner::values(const Tape& tape, const double* parameters)
{
    const TapeView view = tape.view();
    m_values.resize(view.outputCount + pointsPadding);
    m_targets.resize(view.outputCount);
    std::iota(m_targets.begin(), m_targets.end(), m_values.data()); // each output overwrites the padding of the last
    evaluate(view, parameters, {.count = 1}, m_targets.data());
    return std::span(m_values).first(view.outputCount);
}

LaneStorage* TapeRunner::scratchFor(const TapeView& tape)
{
    if (const std::size_t length = tape.scratchLength(cpuTilePoints / pointsPadding); m_scratch.size() < length)
        m_scratch.resize(length);
    return m_scratch.data();
}

} // namespace warpfit::formula
