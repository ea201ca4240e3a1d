#pragma once

#include "core/analyses/curve_fit/model/prepared_columns.h"
#include "core/analyses/curve_fit/settings/fit_spec.h"
#include "core/curves/curve_input.h"

#include <list>

namespace warpfit::curve_fit {

/// Some curves, ready for a model.
struct LoadedCurves {
    std::vector<CurvePart> parts;
    std::list<curves::CurveSet> sets; ///< the points of those that the input does not hold

    /// Takes at most `longestBatchCurve` points from all along each curve.
    void thin();
};

/// A job's curves. Those of a stack of images are not in `curves` unless steps have changed them.
struct FitInput : curves::CurveInput {
    Integers counts;           ///< of each curve's points
    std::vector<bool> hasBadX; ///< for each curve, whether a step rejected its x; empty if there are no steps
    std::shared_ptr<const curves::PixelStack> stack;
    curves::CurveChoice choice; ///< this and the next are for reading the stack
    curves::PointRules rules;

    [[nodiscard]] static FitInput of(curves::CurveSet set);

    [[nodiscard]] std::int64_t size() const { return std::ssize(counts); }
    /// 0, 1, 2 and so on.
    [[nodiscard]] Integers allCurves() const;
    /// The curves, with the spec's constants. Several threads may load at once.
    [[nodiscard]] LoadedCurves load(std::span<const std::int64_t> numbers, const FitSpec& spec) const;
    [[nodiscard]] const Column& condition(const std::string& name) const;
};

/// The curves, after any steps but the spec's smoothers. Long ones and stacks need scratch files in `folder`. Throws
/// InputError or Cancelled.
[[nodiscard]] FitInput readFitInput(const CurveFitSpec& spec, const Performance& performance,
                                    const std::filesystem::path& folder, const std::stop_token& stop);

/// The spec with what it takes from the data: the unit of x, and a global fit's origin. Throws InputError if the data
/// do not suit it.
[[nodiscard]] FitSpec adaptedTo(const FitInput& input, FitSpec spec);

} // namespace warpfit::curve_fit
