#pragma once

// A job's `steps`, checked.

#include "core/formula/parser.h"
#include "core/job/settings/settings.h"
#include "core/signal/pass_stage.h"

#include <variant>

namespace warpfit::dsp {

struct Smoothing {
    enum class Kind : std::uint8_t { Gaussian, Average, Median, Savgol };
    Kind kind = Kind::Gaussian;
    int radius = 0;
    double sigma = 0;
    int order = 0;
    Edges edges = Edges::Reflect;
};

struct Derivative {
    int order = 1;
    int side = 0; ///< 1 for forward, −1 for backward
};

struct CumulativeIntegral {};

struct Integral {
    std::array<double, 2> range{};
};

struct Normalize {
    enum class Method : std::uint8_t { MinMax, ZScore, Robust, Max };
    Method method = Method::MinMax;
    std::array<double, 2> to{0, 1};
};

struct Baseline {
    enum class Method : std::uint8_t { Polynomial, First, Last, Min, Als };
    Method method = Method::Polynomial;
    int degree = 1;
    Regions regions;
    std::int64_t points = 10;
    std::optional<double> lambda;
    double p = 0;
    int iterations = 0;
};

struct Interpolate {
    enum class Method : std::uint8_t { Linear, LogLog, Pchip };
    Method method = Method::Linear;
    Numbers x;
};

struct Crop {
    Regions regions;
};

struct Spectrum {
    enum class Output : std::uint8_t { Amplitude, Psd, Real, Imaginary, Phase };
    Output output = Output::Amplitude;
    bool hann = false;
};

/// The parameters of a formula step's tape.
inline constexpr std::array<std::string_view, 4> statisticNames{"ymin", "ymax", "ymean", "ystd"};

struct Formulas {
    formula::Tape tape; ///< see Action::Formula
    bool changesY = false;
    bool changesX = false;
    std::string xUnit;
    std::string yUnit;
};

struct Step {
    int number = 0; ///< its position in the job, counted from 1
    std::string name;
    Regions only;
    std::variant<Smoothing, Derivative, CumulativeIntegral, Integral, Normalize, Baseline, Interpolate, Crop, Spectrum,
                 Formulas>
        action;

    /// "Step 2 (baseline)"
    [[nodiscard]] std::string title() const;
    /// Whether a known sigma still describes y afterwards, if only as an upper limit.
    [[nodiscard]] bool keepsSigma() const;
    /// Whether it smooths, and not by a median.
    [[nodiscard]] bool isLinearSmoother() const;
    /// Whether it makes each new point from several, other than by smoothing.
    [[nodiscard]] bool mixesPoints() const;
    /// Whether it runs on the CPU whatever the device.
    [[nodiscard]] bool staysOnCpu() const;
    /// Whether it holds each curve in memory whole.
    [[nodiscard]] bool loadsCurves() const;
};

/// Reads the job's enabled steps. Throws InputError.
[[nodiscard]] std::vector<Step> stepsOf(const Settings& settings);

/// What to call x after the steps.
[[nodiscard]] std::string xNameAfter(const std::vector<Step>& steps, std::string name);
/// The units of x and y after the steps.
[[nodiscard]] std::array<std::string, 2> unitsAfter(const std::vector<Step>& steps, std::array<std::string, 2> units);

} // namespace warpfit::dsp
