#pragma once

#include "core/analyses/curve_fit/bayes/joint_model.h"
#include "core/analyses/curve_fit/tasks/fit_stage.h"

namespace warpfit::curve_fit {

/// Another mode of a posterior, which gives another curve.
struct SecondMode {
    double share = 0; ///< of the mass, by Laplace's approximation
    Numbers point;    ///< the free parameters
};

/// The posteriors to sample: one for each of some curves, or one for all the curves of a joint model.
struct Posteriors {
    const JointModel* joint = nullptr;
    Integers curves; ///< 0 alone for a joint model
    std::vector<BoundedPrior> priors;
    Numbers approximations;
    std::map<std::int64_t, SecondMode> secondModes; ///< by curve, where one holds over 1% of the mass

    /// The points of some of these, as a piece for each.
    [[nodiscard]] PackedPoints pack(const FitWork& work, IndexRange some, formula::TapeRunner& runner, Slot* slot,
                                    Numbers& storage) const;
    /// These posteriors alone, by their places here.
    [[nodiscard]] Posteriors only(std::span<const std::size_t> places) const;
};

/// Approximates the posterior of each curve that has enough points and a finite density. `rows` are their fits.
[[nodiscard]] Posteriors approximatePosteriors(const FitWork& work, const FitRows& rows);
/// The same for a joint model, which must be that of `work`.
[[nodiscard]] Posteriors approximatePosteriors(const FitWork& work, const JointModel& joint);

} // namespace warpfit::curve_fit
