#include "core/analyses/power/input/data_sums.h"

#include <cmath>

namespace warpfit::power {

DataSums::DataSums(const DataSet& set) : arms(set.arms.size())
{
    double count = 0;
    for (const Patient& patient : set.patients) {
        Arm& arm = arms[patient.arm];
        arm.patients += 1;
        arm.events += patient.hasEvent ? 1 : 0;
        arm.meanOutcome += (patient.outcome - arm.meanOutcome) / arm.patients;
        arm.meanCovariate += (patient.covariate - arm.meanCovariate) / arm.patients;
        count += 1;
        meanOutcome += (patient.outcome - meanOutcome) / count;
        meanCovariate += (patient.covariate - meanCovariate) / count;
    }
    double products = 0;
    double covariateSquares = 0;
    for (const Patient& patient : set.patients) {
        const double x = patient.covariate - arms[patient.arm].meanCovariate;
        spread += x * x;
        products += x * (patient.outcome - arms[patient.arm].meanOutcome);
        covariateSquares += std::pow(patient.covariate - meanCovariate, 2);
    }
    covariateSd = std::sqrt(covariateSquares / std::max(count - 1, 1.0));
    slope = covariateVaries() ? products / spread : 0;
    for (const Patient& patient : set.patients) {
        const Arm& arm = arms[patient.arm];
        residualSquares +=
            std::pow(patient.outcome - arm.meanOutcome - slope * (patient.covariate - arm.meanCovariate), 2);
    }
    degrees = count - static_cast<double>(arms.size()) - (set.hasCovariate ? 1 : 0);
}

} // namespace warpfit::power
