// Compiled once for each instruction set.
//
// Each lane of the solver fits one curve, and lanes that have ended take new curves. Short curves also go through the
// tape side by side, from a copy of their columns that has a lane for each. A longer one fills the lanes with its own
// points, and so does any curve whose tape calls the C library, where an idle lane would cost time. The choice depends
// on nothing else, so a curve's result is the same beside any others.

#include "core/analyses/curve_fit/kernel/simd_routines.h"

#include "core/analyses/curve_fit/kernel/solvers.h"
#include "core/formula/tape_kernel.h"
#include "core/math/simd_lanes.h"

namespace warpfit::curve_fit::WARPFIT_SIMD_SET {
namespace {

using warpfit::WARPFIT_SIMD_SET::Doubles;
using L = Lanes<Doubles>;
using LaneInterpreter = formula::Interpreter<Doubles, formula::cpuTilePoints / L::width>;

constexpr std::int64_t idle = -1;

double& laneOf(Doubles& value, int lane)
{
    return reinterpret_cast<double*>(&value)[lane];
}

/// The pieces that are in the lanes, with the sums over them.
class LanePieces {
public:
    explicit LanePieces(const Passes& passes)
        : m_passes(passes), m_tape(passes.model.tape), m_sums(reinterpret_cast<Doubles*>(passes.scratch)),
          m_parameters(m_sums + passes.model.sumCount()), m_columns(m_parameters + passes.model.size),
          m_starts(reinterpret_cast<std::int64_t*>(m_columns + std::ptrdiff_t{passes.columns} * longestCurveInOneLane)),
          m_scratch(m_columns + std::ptrdiff_t{passes.columns} * (longestCurveInOneLane + 1))
    {
        for (std::int64_t& number : numbers)
            number = idle;
        for (int i = 0; i < passes.columns; ++i)
            m_starts[i] = std::int64_t{i} * longestCurveInOneLane * L::width;
        for (int i = m_tape.onceCount; i < m_tape.instructionCount; ++i)
            m_longest = formula::isByLane(m_tape.instructions[i].operation) ? 0 : m_longest;
    }

    std::int64_t numbers[L::width];

    /// Gives the next pieces that have points to the idle lanes, and returns those lanes.
    L::Mask refill()
    {
        Doubles isNew(0.0);
        for (int lane = 0; lane < L::width; ++lane) {
            while (m_next < m_passes.count && m_passes.pieces[m_next].count == 0)
                ++m_next;
            if (numbers[lane] != idle || m_next == m_passes.count)
                continue;
            for (int i = 0; i < m_passes.model.size; ++i)
                laneOf(m_parameters[i], lane) = m_passes.parameters[m_next * m_passes.model.size + i];
            laneOf(m_dataNorms, lane) = m_passes.pieces[m_next].dataNorm;
            laneOf(isNew, lane) = 1;
            numbers[lane] = m_next++;
        }
        if (any(isNew > 0.0))
            copyShortPieces();
        return isNew > 0.0;
    }

    /// The parameters that came with the pieces.
    [[nodiscard]] const Doubles* parameters() const { return m_parameters; }
    [[nodiscard]] Doubles dataNorms() const { return m_dataNorms; }

    /// The sums in the wanted lanes. They last until the next call.
    WARPFIT_NOINLINE const Doubles* sumsAt(const Doubles* parameters, L::Mask isWanted)
    {
        const Doubles* ofShort = m_sums;
        if (any(isWanted && m_ends.ofLanes > 0.0)) {
            const formula::Points points{reinterpret_cast<double*>(m_columns), m_starts, 0, m_length * L::width};
            ofShort =
                LaneInterpreter(m_tape, parameters, {m_scratch}).sumByLane(points, m_ends, m_tape.outputCount).first;
        }
        const Doubles isLong = oneWhere<Doubles>(isWanted && m_ends.ofLanes == 0.0);
        if (all(isLong == 0.0))
            return ofShort;
        for (int k = 0; k < m_passes.model.sumCount(); ++k)
            m_sums[k] = ofShort[k];
        for (int lane = 0; lane < L::width; ++lane) {
            if (L::lane(isLong, lane) != 0)
                sumLongPiece(lane, parameters);
        }
        return m_sums;
    }

private:
    void sumLongPiece(int lane, const Doubles* parameters)
    {
        const Piece& piece = m_passes.pieces[numbers[lane]];
        const auto* const first = reinterpret_cast<const double*>(parameters) + lane;
        LaneInterpreter(m_tape, Strided<const double>{first, L::width}, {m_scratch})
            .sumProducts({m_passes.values, m_passes.starts, piece.first, piece.count}, m_tape.outputCount,
                         Strided<double>{&laneOf(*m_sums, lane), L::width});
    }

    /// The other lanes get a copy of the longest of them.
    void copyShortPieces()
    {
        const Piece* pieces[L::width] = {};
        Piece longest;
        m_ends.allCountUpTo = INT64_MAX;
        for (int lane = 0; lane < L::width; ++lane) {
            laneOf(m_ends.ofLanes, lane) = 0;
            if (numbers[lane] == idle || m_passes.pieces[numbers[lane]].count > m_longest)
                continue;
            pieces[lane] = &m_passes.pieces[numbers[lane]];
            longest = pieces[lane]->count > longest.count ? *pieces[lane] : longest;
            const std::int64_t end = pieces[lane]->count * L::width;
            laneOf(m_ends.ofLanes, lane) = static_cast<double>(end);
            m_ends.allCountUpTo = end < m_ends.allCountUpTo ? end : m_ends.allCountUpTo;
        }
        m_length = longest.count;
        for (std::int64_t point = 0; point < m_length; point += L::width) {
            const double* firsts[L::width];
            for (int lane = 0; lane < L::width; ++lane)
                firsts[lane] = m_passes.values + point +
                               (pieces[lane] && point < pieces[lane]->count ? *pieces[lane] : longest).first;
            for (std::ptrdiff_t column = 0; column < m_passes.columns; ++column)
                L::transpose(firsts, m_passes.starts[column], m_columns + column * longestCurveInOneLane + point);
        }
    }

    const Passes& m_passes;
    const formula::TapeView& m_tape;
    std::int64_t m_longest = longestCurveInOneLane; ///< of the pieces that count as short
    std::int64_t m_next = 0;
    Doubles* m_sums;
    Doubles* m_parameters;
    Doubles* m_columns;
    std::int64_t* m_starts;
    Doubles* m_scratch;
    Doubles m_dataNorms{};
    LaneInterpreter::Ends m_ends{};
    std::int64_t m_length = 0; ///< of the longest short piece
};

struct FitArrays {
    FitOutcome* outcomes;
    double* points;
    double* inverses;
};

/// Writes the fits that have ended, and makes their lanes idle.
template <int capacity, class Size>
void reportEnded(const Solver<capacity, Size, Doubles>& solver, Size size, LanePieces& lanes, const FitArrays& fits)
{
    Doubles inverse[capacity * capacity];
    const Doubles condition = findInverse(solver, size, inverse);
    for (int lane = 0; lane < L::width; ++lane) {
        const std::int64_t fit = lanes.numbers[lane];
        if (fit == idle || solver.state(lane) == SolverState::Running)
            continue;
        lanes.numbers[lane] = idle;
        if (solver.state(lane) == SolverState::BadStart)
            continue;
        fits.outcomes[fit] = {solver.state(lane), solver.iterations(lane), L::lane(solver.rss(), lane),
                              L::lane(condition, lane)};
        for (int i = 0; i < size; ++i)
            fits.points[fit * size + i] = L::lane(solver.point()[i], lane);
        for (int i = 0; i < size * size; ++i)
            fits.inverses[fit * size * size + i] = L::lane(inverse[i], lane);
    }
}

template <int capacity, class Size>
WARPFIT_NOINLINE void fitAll(const Passes& passes, const FitArrays& fits)
{
    const ModelView& model = passes.model;
    LanePieces lanes(passes);
    Solver<capacity, Size, Doubles> solver(model.problem(0), lanes.parameters());
    solver.abandon();
    for (;;) {
        const L::Mask isNew = lanes.refill();
        solver.restart(isNew, model.problem(0), lanes.parameters(), lanes.dataNorms());
        fixHeld(model, solver);
        const double busy = L::total(oneWhere<Doubles>(solver.running()));
        if (busy == 0)
            return;
        // A report and a refill cost as much for one lane as for all, so they wait for a quarter of the lanes.
        do {
            solver.take(lanes.sumsAt(solver.trial(), solver.running()));
        } while (L::total(oneWhere<Doubles>(solver.running())) > 0.75 * busy);
        reportEnded<capacity, Size>(solver, model.size, lanes, fits);
    }
}

void fit(const Passes& passes, FitOutcome* outcomes, double* points, double* inverses)
{
    const FitArrays fits{outcomes, points, inverses};
    if (passes.model.size == 2)
        fitAll<2, ExactSize<2>>(passes, fits);
    else if (passes.model.size == 3)
        fitAll<3, ExactSize<3>>(passes, fits);
    else if (passes.model.size == 4)
        fitAll<4, ExactSize<4>>(passes, fits);
    else if (passes.model.size <= 8)
        fitAll<8, int>(passes, fits);
    else
        fitAll<maxUnknowns, int>(passes, fits);
}

[[gnu::flatten]] void sum(const Passes& passes, double* sums)
{
    LanePieces lanes(passes);
    const int count = passes.model.sumCount();
    for (L::Mask isBusy = lanes.refill(); any(isBusy); isBusy = lanes.refill()) {
        const auto* found = reinterpret_cast<const double*>(lanes.sumsAt(lanes.parameters(), isBusy));
        for (int lane = 0; lane < L::width && lanes.numbers[lane] != idle; ++lane) {
            for (int k = 0; k < count; ++k)
                sums[lanes.numbers[lane] * count + k] = found[k * L::width + lane];
            lanes.numbers[lane] = idle;
        }
    }
}

} // namespace

const CurveRoutines curveRoutines{fit, sum};

} // namespace warpfit::curve_fit::WARPFIT_SIMD_SET
