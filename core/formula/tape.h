#pragma once

#include "core/formula/graph.h"
#include "core/formula/tape_routines.h"

namespace warpfit::formula {

/// Terms of a graph, compiled into instructions.
class Tape {
public:
    Tape() = default;
    /// Column number i holds the term `columns[i]`, which is then read and not worked out. Every variable must be
    /// among them or inside one of them.
    Tape(const Graph& graph, std::span<const Term> outputs, std::span<const Term> columns);

    /// Valid while this tape is.
    [[nodiscard]] TapeView view() const;

private:
    std::vector<Instruction> m_instructions;
    std::vector<double> m_constants;
    std::vector<int> m_outputs;
    TapeView m_counts;
};

/// The largest parts of `outputs` that vary from point to point but not with the parameters. A fit works them out once.
[[nodiscard]] std::vector<Term> dataTerms(const Graph& graph, std::span<const Term> outputs);

/// Runs tapes on the CPU, for one thread.
class TapeRunner {
public:
    using Columns = std::vector<std::vector<double>>;

    explicit TapeRunner(SimdSet set = chosenSimdSet());

    /// These two run the functions of the same names in Interpreter (tape_kernel.h).
    void evaluate(const TapeView& tape, const double* parameters, const Points& points, double* const* outputs);
    void sumProducts(const TapeView& tape, const double* parameters, const Points& points, int rows, double* sums);

    /// Every output at `count` points. The columns need no padding.
    [[nodiscard]] Columns outputs(const Tape& tape, const double* parameters,
                                  const std::vector<std::span<const double>>& columns, std::size_t count);

    /// The outputs of a tape that reads no column. They last until the next call.
    [[nodiscard]] std::span<const double> values(const Tape& tape, const double* parameters);

private:
    [[nodiscard]] LaneStorage* scratchFor(const TapeView& tape);

    const TapeRoutines& m_routines;
    std::vector<LaneStorage> m_scratch;
    std::vector<double> m_values;
    std::vector<double*> m_targets;
};

} // namespace warpfit::formula
