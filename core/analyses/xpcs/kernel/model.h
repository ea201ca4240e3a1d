#pragma once

// The model of a two-time correlation map under diffusion and laminar shear (He et al. 2024,
// doi:10.1073/pnas.2401162121):
//   c2(t1, t2) = offset + contrast·exp(−q²·∫D)·sinc²(x/2),   x = q·gap·cos(phi0 − phi)·∫g
//   D(t) = D0·t^alpha + D_offset,   g(t) = gamma_dot_t0·t^beta + gamma_dot_t_offset
// The integrals run from t1 to t2. The static model has no sinc factor. The homodyne form uses sinc⁴(x/2π) instead, to
// reproduce version 2 of the Python package homodyne. Units are Å, s and degrees.
//
// Derivatives are taken with respect to the coefficients of three basis functions for each rate (see RateAt) and to
// phi0. The code calls these seven derivatives "slopes"; tasks/coordinates.h converts them. The basis is centred on a
// reference time a quarter of the way through the window (at least 1.5·dt into it), which is a tuning choice.

#include "core/analyses/xpcs/kernel/pass.h"
#include "core/io/data/table.h"

#include <array>

namespace warpfit::xpcs {

/// A rate is amplitude·t^exponent + offset.
constexpr int amplitudePart = 0;
constexpr int exponentPart = 1;
constexpr int offsetPart = 2;
constexpr int partsOfRate = 3;
/// Each rate's value is the index of its first parameter.
enum Rate : std::uint8_t { Diffusion = 0, Shear = partsOfRate };
constexpr int phi0Index = 2 * partsOfRate;

using Parameters = std::array<double, slopeCount>;

inline constexpr std::array parameterNames{"D0",  "alpha", "D_offset", "gamma_dot_t0", "beta", "gamma_dot_t_offset",
                                           "phi0"};
inline constexpr std::array parameterUnits{"Å²/s", "", "Å²/s", "1/s", "", "1/s", "°"};

/// A detector bin, in 1/Å and degrees.
struct Bin {
    double q = 0;
    double phi = 0;
};

/// Wraps an angle into (−period/2, period/2].
[[nodiscard]] double wrapped(double degrees, double period = 360);

struct Scaling {
    double offset = 0;
    double contrast = 1;
};

/// φ = ((t/t_ref)^exponent − 1)/exponent and ∂φ/∂exponent, given ln(t/t_ref).
[[nodiscard]] std::array<double, 2> bendOf(double exponent, double logTime);

/// A rate at one time, and the basis functions that span its derivatives: 1, φ and ∂φ/∂exponent. Unlike the derivatives
/// with respect to the parameters, these stay linearly independent as the exponent nears 0.
struct RateAt {
    double value = 0;
    std::array<double, 3> basis{};
};

/// All that the model needs besides its parameters.
struct Experiment {
    bool isFlow = false;
    bool isHomodyneForm = false;
    double gap = 0;
    double dt = 1;
    int frames = 0;
    std::vector<Bin> bins;
    double startTime = 0; ///< the time of frame 0

    [[nodiscard]] int parameterCount() const { return isFlow ? slopeCount : partsOfRate; }
    [[nodiscard]] std::vector<Rate> rates() const
    {
        return isFlow ? std::vector{Diffusion, Shear} : std::vector{Diffusion};
    }
    [[nodiscard]] double timeOf(double frame) const { return startTime + frame * dt; }
    [[nodiscard]] double referenceTime() const { return timeOf(std::max(frames / 4.0, 1.5)); }
    /// The default description of a pass, which has the linear loss and computes JᵀJ.
    [[nodiscard]] Pass pass() const;

    [[nodiscard]] RateAt rateAt(const Parameters& parameters, Rate rate, double time) const;
    /// The rate's mean over the fitted frames.
    [[nodiscard]] RateAt meanRate(const Parameters& parameters, Rate rate) const;
    /// The shear phase for a unit of strain along the flow.
    [[nodiscard]] double phaseScale(int map) const;
    [[nodiscard]] MapTerms termsOf(const Parameters& parameters, int map, Scaling scaling) const;
    /// The factors of the Jacobian's columns that are constant over a map, and that a pass therefore leaves out.
    [[nodiscard]] Parameters slopeFactors(const Parameters& parameters, int map) const;

    /// These fill the tables that FrameTable and MapTable list. Each table is `pass().stride` long.
    void fillFrameTables(const Parameters& parameters, double* tables) const;
    void fillMapTables(const double* frameTables, const MapTerms& map, double* tables) const;
};

/// Evaluates one map's model row by row, for pictures and simulation.
class MapModel {
public:
    MapModel(const Experiment& experiment, const Parameters& parameters, int map, Scaling scaling = {});

    /// Sets `values[j]` for the frames j after `row`.
    void fillRow(int row, double* values) const;
    /// Turns a row's values into residuals, and adds its Jacobian to `sums`, as MapRoutines describes.
    void addJacobian(int row, double* values, double* sums) const;
    /// For each frame, how many decay times have passed: q²·∫D, plus the shear phase in units of the integral of the
    /// shear factor.
    [[nodiscard]] Numbers decayTimes() const;

private:
    Pass m_pass;
    int m_frames;
    MapTerms m_terms;
    Numbers m_tables;
};

} // namespace warpfit::xpcs
