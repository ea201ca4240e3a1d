#include "core/analyses/curve_fit/fit_examples.h"

#include "core/analyses/curve_fit/settings/fit_spec.h"
#include "core/base/text.h"
#include "core/io/images/tiff.h"

namespace warpfit::curve_fit {
namespace {

constexpr const char* flowCurvesJob =
#include "examples/flow_curves.inc"
    ;
constexpr const char* yieldStressJob =
#include "examples/yield_stress.inc"
    ;
constexpr const char* doseResponseJob =
#include "examples/dose_response.inc"
    ;
constexpr const char* spectrumPeaksJob =
#include "examples/spectrum_peaks.inc"
    ;
constexpr const char* lifetimeMapJob =
#include "examples/lifetime_map.inc"
    ;

double normalScore(RandomStream& random)
{
    double score = 0;
    random.fillNormal(&score, 1);
    return score;
}

/// `value` with a relative error, as an instrument would print it.
std::string measured(double value, double error, RandomStream& random)
{
    return roundedNumber(value * std::exp(error * normalScore(random)), 5);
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

void writePlate(const std::filesystem::path& path)
{
    RandomStream random(1, 2, 0);
    std::string text = "Compound,Dose (nM),Response (%)\n";
    for (int compound = 0; compound < 8; ++compound) {
        const double half = 8 * std::pow(2.0, compound);
        for (int well = 0; well < 22; ++well) {
            const int dilution = well / 2;
            const double dose = dilution == 0 ? 0 : 0.5 * std::pow(3.0, dilution);
            const double response = compound + (100 - compound) / (1 + std::pow(dose / half, 0.9 + 0.08 * compound));
            const double fault = compound == 0 && well == 15 ? 55 : 0;
            text += concat(std::string(1, static_cast<char>('A' + compound)), ",", dose, ",",
                           roundedNumber(response + fault + 3 * normalScore(random), 4), "\n");
        }
    }
    writeTextFile(path, text);
}

void writeRaman(const std::filesystem::path& path)
{
    RandomStream random(1, 3, 0);
    std::string text = "Raman shift (1/cm),Intensity\n";
    for (int shift = 700; shift <= 1700; ++shift) {
        double intensity = 300 - 0.1 * shift + 12 * normalScore(random);
        for (const auto& [centre, height, width] :
             {std::array{852.0, 260.0, 9.0}, {1003, 900, 4}, {1032, 240, 7}, {1448, 480, 16}, {1605, 330, 11}})
            intensity += height / (1 + square((shift - centre) / width));
        text += concat(shift, ",", roundedNumber(intensity, 5), "\n");
    }
    writeTextFile(path, text);
}

void writeDecays(const std::filesystem::path& path)
{
    constexpr ImageShape shape{64, 64, 80, SampleType::U16};
    RandomStream random(1, 4, 0);
    std::vector<std::uint16_t> counts;
    for (int bin = 0; bin < shape.count; ++bin) {
        for (int row = 0; row < shape.height; ++row) {
            for (int column = 0; column < shape.width; ++column) {
                const double inCell =
                    1 - square((column - 40) / 36.0) - square((row - 32 - 0.2 * (column - 40)) / 24.0);
                const double lifetime = std::hypot(column - 47, row - 31) < 10 ? 1.6 : 2.8;
                double left = random.uniform() *
                              std::exp(1 + 160 * std::sqrt(std::max(inCell, 0.0)) * std::exp(-0.2 * bin / lifetime));
                for (counts.push_back(0); left > 1; ++counts.back()) // Knuth's method
                    left *= random.uniform();
            }
        }
    }
    PendingFile file(path);
    writeTiff(file, shape, std::as_bytes(std::span(counts)), std::nullopt);
    file.publish();
}

} // namespace

std::vector<Example> fitExamples()
{
    return {{"dose_response",
             "A dose-response plate",
             "Hill curves that share their top, fitted so that a bad well does not move them.",
             doseResponseJob,
             {{"plate.csv", writePlate}}},
            {"spectrum_peaks",
             "The peaks of a spectrum",
             "Finds how many Lorentzian bands there are, with their centres, heights and widths.",
             spectrumPeaksJob,
             {{"raman.csv", writeRaman}}},
            {"lifetime_map",
             "A map of fluorescence lifetimes",
             "A decay fitted to the photon counts of each pixel of a stack.",
             lifetimeMapJob,
             {{"decays.tif", writeDecays}}},
            {"flow_curves",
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
