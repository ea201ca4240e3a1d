#pragma once

#include "core/analyses/power/input/patient_data.h"
#include "core/analyses/power/kernel/design.h"

namespace warpfit::power {

/// The estimates of a pilot study, on the linear predictor's scale. Those that its data do not give are NaN.
struct Pilot {
    double intercept = notANumber; ///< the control's level at the covariate's mean
    Numbers effects;
    double covariate = notANumber; ///< per SD
    double sigma = notANumber;

    /// Estimates by least squares for a linear model, and by maximum likelihood for the others.
    [[nodiscard]] static Pilot estimate(const DataSet& set, Family family);

    [[nodiscard]] Json json() const;
    [[nodiscard]] static Pilot fromJson(const Json& json);
};

} // namespace warpfit::power
