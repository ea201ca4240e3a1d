#pragma once

// The one table of the distributions that jobs may write, as priors or as true values.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace warpfit {

enum class DistributionName : std::uint8_t {
    Normal,
    LogNormal,
    HalfNormal,
    Uniform,
    LogUniform,
    Exponential,
    Gamma,
    StudentT,
    Cauchy,
    Beta,
    Flat,
    Jeffreys,
    Constant,
};

struct WrittenDistribution {
    DistributionName name = DistributionName::Flat;
    std::array<double, 3> arguments{};

    /// "normal(0.7, 0.3)"
    [[nodiscard]] std::string text() const;
};

/// Reads text such as "student_t(3, 0, 1)". Names match whatever their case and underscores, and a Cauchy distribution
/// comes back as Student's t. Throws std::invalid_argument with what it must be, unless it is one of `allowed` with
/// arguments that suit it.
[[nodiscard]] WrittenDistribution parseDistribution(const std::string& text, std::span<const DistributionName> allowed);

/// Their forms, such as "normal(mean, sd)".
[[nodiscard]] std::vector<std::string> distributionForms(std::span<const DistributionName> names);

/// A density, for drawing.
struct DensitySketch {
    double from = 0;
    double to = 0;
    std::vector<double> heights; ///< evenly spaced, with the highest at 1; none if there is no density to draw
};

[[nodiscard]] DensitySketch sketchOf(const std::string& text);

} // namespace warpfit
