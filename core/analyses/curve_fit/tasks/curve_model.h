#pragma once

#include "core/analyses/curve_fit/kernel/interface.h"
#include "core/analyses/curve_fit/settings/fit_spec.h"
#include "core/formula/tape.h"

namespace warpfit::curve_fit {

/// Consecutive points of a curve.
struct CurvePart {
    const curves::CurveSet* set = nullptr;
    std::int64_t curve = 0;
    std::int64_t first = 0;
    std::int64_t count = 0;

    [[nodiscard]] static CurvePart whole(const curves::CurveSet& set, std::int64_t curve)
    {
        return {&set, curve, 0, set[curve].count};
    }
    [[nodiscard]] std::span<const double> column(int number) const
    {
        return set->column(curve, number).subspan(first, count);
    }
    [[nodiscard]] Sample sample() const { return {column(0), column(curves::yColumn)}; }
};

/// A tape whose terms that depend only on the data, such as ln x, are computed beforehand by a second tape.
class PreparedTape {
public:
    PreparedTape() = default;
    PreparedTape(const formula::Graph& graph, std::span<const formula::Term> outputs,
                 std::span<const formula::Term> columns);

    [[nodiscard]] formula::TapeView view() const { return m_tape.view(); }
    [[nodiscard]] std::size_t bytesPerPoint() const { return m_prepare.view().outputCount * sizeof(double); }
    /// Computes the terms that depend only on the data, into the slot's input buffer or into `storage`.
    [[nodiscard]] PackedPoints pack(std::span<const CurvePart> parts, formula::TapeRunner& runner, Slot& slot) const;
    [[nodiscard]] PackedPoints pack(const CurvePart& part, formula::TapeRunner& runner, Numbers& storage) const;

private:
    [[nodiscard]] PackedPoints pack(std::span<const CurvePart> parts, formula::TapeRunner& runner,
                                    const std::function<double*(std::size_t)>& allocate) const;

    formula::Tape m_prepare;
    formula::Tape m_tape;
};

/// A job's formulas, compiled. Fixed parameters are constants in them; the others are numbered in their order.
struct CurveModel {
    explicit CurveModel(FitSpec given);

    FitSpec spec;
    std::vector<Parameter> free;
    PreparedTape residuals; ///< the residuals and their Jacobian

    std::vector<int> linear;      ///< free parameters that the model is linear in, all at once
    std::vector<int> offsets;     ///< free parameters that add a term of their own to f
    PreparedTape linearResiduals; ///< with derivatives by the linear parameters; relative to y under log noise

    formula::Tape curve;          ///< f and its gradient, from columns of x
    formula::Tape curveOverDraws; ///< f from columns of the free parameters, with x as its parameters
    formula::Tape derived;        ///< from the same columns: each derived value, followed by its gradient
    std::vector<bool> derivedVaries;

    [[nodiscard]] int size() const { return static_cast<int>(free.size()); }
    /// The model as the kernels see it. The view is valid for as long as this object lives.
    [[nodiscard]] ModelView view() const;
    /// An estimate of LeastSquaresProblem::dataNorm for these points.
    [[nodiscard]] double dataNorm(const CurvePart& part) const;
    /// A rough estimate of the time that one core takes to evaluate `residuals` at this many points.
    [[nodiscard]] double secondsPerPass(double points) const;
};

} // namespace warpfit::curve_fit
