#pragma once

// The transport and shear rates, their integrals, and the shape of a map that follows from them.

#include "core/analyses/xpcs/kernel/pass.h"
#include "core/io/data/table.h"

#include <array>

namespace warpfit::xpcs {

/// A rate is amplitude·t^exponent + offset.
constexpr int amplitudePart = 0;
constexpr int exponentPart = 1;
constexpr int offsetPart = 2;
constexpr int partsOfRate = 3;
/// The first parameter of each.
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

/// Into (−period/2, period/2].
[[nodiscard]] double wrapped(double degrees, double period = 360);

struct Scaling {
    double offset = 0;
    double contrast = 1;
};

/// A rate at one time, and its derivatives in the basis 1, φ = ((t/t_ref)^exponent − 1)/exponent, ∂φ/∂exponent. Unlike
/// those in its parameters, these stay apart as the exponent nears 0.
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

    [[nodiscard]] int parameterCount() const { return isFlow ? slopeCount : partsOfRate; }
    [[nodiscard]] std::vector<Rate> rates() const
    {
        return isFlow ? std::vector{Diffusion, Shear} : std::vector{Diffusion};
    }
    [[nodiscard]] double referenceTime() const { return dt * std::max(frames / 4.0, 1.5); }
    /// With the linear loss, and curvature.
    [[nodiscard]] Pass pass() const;

    [[nodiscard]] RateAt rateAt(const Parameters& parameters, Rate rate, double time) const;
    /// Over the fitted frames.
    [[nodiscard]] RateAt meanRate(const Parameters& parameters, Rate rate) const;
    /// The shear phase for a unit of strain along the flow.
    [[nodiscard]] double phaseScale(int map) const;
    [[nodiscard]] MapTerms termsOf(const Parameters& parameters, int map, Scaling scaling) const;
    /// What a pass leaves out of a map's slopes.
    [[nodiscard]] Parameters slopeFactors(const Parameters& parameters, int map) const;

    /// Each is `pass().stride` long.
    void fillFrameTables(const Parameters& parameters, double* tables) const;
    void fillMapTables(const double* frameTables, const MapTerms& map, double* tables) const;
};

/// One map's model, for showing.
class MapModel {
public:
    MapModel(const Experiment& experiment, const Parameters& parameters, int map, Scaling scaling = {});

    /// Sets `values[j]` for the frames j after `row`.
    void fillRow(int row, double* values) const;

private:
    Pass m_pass;
    int m_frames;
    MapTerms m_terms;
    Numbers m_tables;
};

} // namespace warpfit::xpcs
