#pragma once

#include "core/analyses/power/input/patient_data.h"

namespace warpfit::power {

/// A data set's sufficient statistics, in its own units.
struct DataSums {
    struct Arm {
        double patients = 0;
        double events = 0;
        double meanOutcome = 0;
        double meanCovariate = 0;
    };

    std::vector<Arm> arms;
    double meanOutcome = 0;
    double meanCovariate = 0;
    double covariateSd = 0;
    // These four describe the least-squares fit of the outcome on the arm and the covariate.
    double spread = 0; ///< the covariate's sum of squares within arms
    double slope = 0;
    double residualSquares = 0;
    double degrees = 0;

    explicit DataSums(const DataSet& set);

    /// Whether the covariate varies within the arms, so that its effect can be told from theirs.
    [[nodiscard]] bool covariateVaries() const
    {
        return spread > 1e-10 * covariateSd * covariateSd && covariateSd > 1e-13 * std::abs(meanCovariate);
    }
};

} // namespace warpfit::power
