#include "core/analyses/curve_fit/fit_examples.h"

#include "core/analyses/curve_fit/settings/fit_spec.h"
#include "core/base/text.h"
#include "core/io/files/pending_file.h"

namespace warpfit::curve_fit {
namespace {

constexpr const char* flowCurvesJob =
#include "examples/flow_curves.inc"
    ;
constexpr const char* yieldStressJob =
#include "examples/yield_stress.inc"
    ;

/// `value` with a relative error, as an instrument would print it.
std::string measured(double value, double error, RandomStream& random)
{
    double score = 0;
    random.fillNormal(&score, 1);
    return roundedNumber(value * std::exp(error * score), 5);
}

void writeFlowCurves(const std::filesystem::path& path)
{
    RandomStream random(1, 0, 0);
    std::string text = "Temperature (°C),Shear rate (1/s),Viscosity (Pa·s)\n";
    for (int celsius = 10; celsius <= 60; celsius += 10) {
        const double shift = std::exp(35'000 / 8.314462618 * (1 / (celsius + 273.15) - 1 / 293.15));
        for (const double rate : spaced(0.01, 1e4, 31, true)) {
            const double viscosity = shift * (0.05 + 19.95 / (1 + std::pow(0.5 * shift * rate, 0.8)));
            text += concat(celsius, ",", roundedNumber(rate, 5), ",", measured(viscosity, 0.03, random), "\n");
        }
    }
    writeTextFile(path, text);
}

void writeGel(const std::filesystem::path& path)
{
    RandomStream random(1, 1, 0);
    std::string text = "Shear rate (1/s),Stress (Pa)\n";
    for (const double rate : spaced(0.05, 200, 19, true))
        text += concat(roundedNumber(rate, 5), ",", measured(18 + 7 * std::pow(rate, 0.45), 0.06, random), "\n");
    writeTextFile(path, text);
}

} // namespace

std::vector<Example> fitExamples()
{
    return {{"flow_curves",
             "Flow curves at six temperatures",
             "The Cross model by least squares, and the trend of its viscosity with temperature.",
             flowCurvesJob,
             {{"flow_curves.csv", writeFlowCurves}}},
            {"yield_stress",
             "A gel's yield stress",
             "The Herschel-Bulkley model by Bayesian sampling, with bands and a derived value.",
             yieldStressJob,
             {{"gel.csv", writeGel}}}};
}

} // namespace warpfit::curve_fit
