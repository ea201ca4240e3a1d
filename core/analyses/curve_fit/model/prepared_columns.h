#pragma once

#include "core/analyses/curve_fit/kernel/interface.h"
#include "core/analyses/curve_fit/settings/builtin_models.h"
#include "core/formula/tape.h"

namespace warpfit::curve_fit {

/// Consecutive points of a curve.
struct CurvePart {
    const curves::CurveSet* set = nullptr;
    std::int64_t curve = 0;
    std::int64_t first = 0;
    std::int64_t count = 0;
    Numbers constants; ///< those of FitSpec, and then under robust noise the reciprocal of its scale

    [[nodiscard]] std::span<const double> column(int number) const
    {
        const std::span<const double> all = set->column(curve, number);
        return all.empty() ? all : all.subspan(first, count);
    }
    [[nodiscard]] Sample sample() const { return {column(0), column(curves::yColumn)}; }
};

/// The terms of a model's tapes that depend only on the data, such as ln x. They are computed once for each curve, and
/// the tapes read them as columns.
class PreparedColumns {
public:
    PreparedColumns() = default;
    /// The graph's variables are a curve's columns, and then its constants.
    PreparedColumns(const formula::Graph& graph, std::span<const formula::Term> outputs);

    [[nodiscard]] const std::vector<formula::Term>& terms() const { return m_terms; }
    [[nodiscard]] std::size_t bytesPerPoint() const { return m_terms.size() * sizeof(double); }

    enum class Pieces : std::uint8_t { OneForEachPart, OneForAll };
    /// Computes the columns into the slot's input buffer, or with no slot into `storage`.
    [[nodiscard]] PackedPoints pack(std::span<const CurvePart> parts, formula::TapeRunner& runner, Slot* slot,
                                    Numbers& storage, Pieces pieces = Pieces::OneForEachPart) const;

private:
    std::vector<formula::Term> m_terms;
    formula::Tape m_tape;
};

} // namespace warpfit::curve_fit
