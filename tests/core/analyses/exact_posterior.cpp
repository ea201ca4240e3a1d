#include "tests/core/analyses/exact_posterior.h"

#include <algorithm>
#include <array>
#include <functional>

namespace warpfit::test {
namespace {

using Function = std::function<double(double)>;

double logDensity(const power::Prior& prior, double value)
{
    const double z = (value - prior.location) / prior.scale;
    return prior.isNormal() ? -z * z / 2 : -(prior.degrees + 1.0) / 2 * std::log1p(z * z / prior.degrees);
}

/// The share of the mass above `margin`, by the midpoint rule between all the points, and the margin.
double shareAbove(std::vector<double> points, double margin, const Function& logPosterior)
{
    points.push_back(margin);
    std::ranges::sort(points);
    std::vector<double> logs(points.size() - 1);
    for (std::size_t i = 0; i < logs.size(); ++i)
        logs[i] = logPosterior((points[i] + points[i + 1]) / 2);
    const double highest = std::ranges::max(logs);
    std::array<double, 2> mass{};
    for (std::size_t i = 0; i < logs.size(); ++i)
        mass.at(points[i] >= margin ? 1 : 0) += std::exp(logs[i] - highest) * (points[i + 1] - points[i]);
    return mass[1] / (mass[0] + mass[1]);
}

/// Points that are `step`·`scale` apart near the centre, and ever further out to `reach`.
void addPoints(std::vector<double>& points, double centre, double scale, double reach, double step)
{
    const int count = static_cast<int>(std::asinh(reach / scale) / step) + 1;
    for (int i = -count; i <= count; ++i)
        points.push_back(centre + scale * std::sinh(i * step));
}

/// The log of the integral of a function with one peak: the trapezoid rule, outward until nothing is left.
double logIntegral(const Function& logValue, double& peak, double step)
{
    double highest = logValue(peak);
    double sum = 1;
    const double start = peak;
    for (const double direction : {-step, step}) {
        double value = highest;
        for (int i = 1; value > highest - 12; ++i) {
            value = logValue(start + i * direction);
            if (value > highest) {
                sum *= std::exp(highest - value);
                highest = value;
                peak = start + i * direction;
            }
            sum += std::exp(value - highest);
        }
    }
    return highest + std::log(sum);
}

} // namespace

double exactLinearProbability(const power::Prior& likelihood, const power::Prior& prior, double margin)
{
    std::vector<double> points;
    for (const power::Prior& factor : {likelihood, prior})
        addPoints(points, factor.location, factor.scale, 1e7, 0.004);
    return shareAbove(points, margin,
                      [&](double theta) { return logDensity(likelihood, theta) + logDensity(prior, theta); });
}

double exactBinaryProbability(const std::vector<Patient>& patients, const power::TrialDesign& design, double margin)
{
    const auto count = static_cast<double>(patients.size());
    double treated = 0;
    double meanCovariate = 0;
    std::array<std::array<double, 2>, 2> cells{{{0.5, 0.5}, {0.5, 0.5}}};
    for (const Patient& patient : patients) {
        treated += patient.arm / count;
        meanCovariate += patient.covariate / count;
        ++cells.at(patient.arm).at(patient.event ? 1 : 0);
    }
    const double estimate = std::log(cells[1][1] * cells[0][0] / (cells[1][0] * cells[0][1]));
    const double error = std::sqrt(1 / cells[0][0] + 1 / cells[0][1] + 1 / cells[1][0] + 1 / cells[1][1]);
    std::vector<double> points;
    addPoints(points, estimate, 2 * error, 40 * error, 0.03);
    if (design.effectPrior.scale < error)
        addPoints(points, design.effectPrior.location, design.effectPrior.scale, 2 * error, 0.06);

    const double step = 2.2 / std::sqrt(count); // about the least standard error of the other coefficients
    double intercept = 0;
    double slope = 0;
    return shareAbove(points, margin, [&](double effect) {
        const auto overIntercept = [&](double b) {
            std::vector<double> odds;
            odds.reserve(patients.size());
            for (const Patient& patient : patients)
                odds.push_back(std::exp(effect * (patient.arm - treated) + b * (patient.covariate - meanCovariate)));
            const auto logJoint = [&](double a) {
                const double base = std::exp(a);
                long double inverseLikelihood = 1;
                for (std::size_t i = 0; i < odds.size(); ++i)
                    inverseLikelihood *= 1 + (patients[i].event ? 1 / (base * odds[i]) : base * odds[i]);
                return logDensity(design.interceptPrior, a) - static_cast<double>(std::log(inverseLikelihood));
            };
            return logIntegral(logJoint, intercept, step) + logDensity(design.covariatePrior, b);
        };
        return logDensity(design.effectPrior, effect) +
               (design.hasCovariate ? logIntegral(overIntercept, slope, step) : overIntercept(0));
    });
}

} // namespace warpfit::test
