#pragma once

// Posteriors by brute force in double. They share nothing with the kernels.

#include <array>
#include <limits>
#include <string>
#include <vector>

namespace warpfit::test {

struct StudentT {
    double degrees = std::numeric_limits<double>::infinity();
    double location = 0;
    double scale = std::numeric_limits<double>::infinity();

    [[nodiscard]] double logDensity(double value) const;
    /// As a job writes it, in quotes.
    [[nodiscard]] std::string text() const;
};

/// P(θ > margin) for a likelihood that is a Student t, and a proper prior.
[[nodiscard]] double exactLinearProbability(const StudentT& likelihood, const StudentT& prior, double margin);

struct Subject {
    int arm = 0;
    double covariate = 0;
    double outcome = 0; ///< a value, 0 or 1, or a time
    bool event = false;
};

struct ExactModel {
    std::string model; ///< continuous, binary or survival
    int arms = 2;
    bool hasCovariate = false;
    StudentT intercept;
    StudentT covariate;
    StudentT effect;
    StudentT sigma;
    bool isJeffreys = true; ///< in place of that
};

struct ExactPosterior {
    double above = 0; ///< the margin
    double mean = 0;
    double sd = 0;
    std::array<double, 3> quantiles{}; ///< at 2.5, 50 and 97.5 %
};

/// Of the first treated arm's effect, on a grid in all the coefficients.
[[nodiscard]] ExactPosterior exactPosterior(const std::vector<Subject>& subjects, const ExactModel& model,
                                            double margin);

} // namespace warpfit::test
