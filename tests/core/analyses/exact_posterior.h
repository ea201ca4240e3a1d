#pragma once

// Posteriors by brute force in double. They share nothing with the kernels.

#include "core/analyses/power/trial_types.h"

#include <vector>

namespace warpfit::test {

/// P(θ > margin) for a Student t likelihood, given as a Prior, and a proper prior.
[[nodiscard]] double exactLinearProbability(const power::Prior& likelihood, const power::Prior& prior, double margin);

struct Patient {
    int arm = 0;
    double covariate = 0;
    bool event = false;
};

/// P(θ > margin) in a logistic regression with the design's priors, on a grid in all its coefficients.
[[nodiscard]] double exactBinaryProbability(const std::vector<Patient>& patients, const power::TrialDesign& design,
                                            double margin);

} // namespace warpfit::test
