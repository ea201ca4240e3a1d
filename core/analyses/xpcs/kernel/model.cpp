#include "core/analyses/xpcs/kernel/model.h"

#include "core/analyses/xpcs/kernel/simd_routines.h"

#include <algorithm>
#include <cmath>

// Tabulates the model of model.h, so that a pass needs no exponential or sine for each point. Each rate and its basis
// functions are integrated cumulatively by the trapezoid rule, and the integral between two frames is a difference of
// two entries. Each map also gets the decay from one frame to the next, and the sine and cosine of each frame's shear
// phase.
//
// A rate has a floor of 1e-10, which keeps it positive; its derivatives are 0 there. For x = exponent·ln(t/t_ref), the
// closed forms of φ and ∂φ/∂exponent cancel near x = 0, so below |x| = 2e-3 their Taylor series to x³ are used. The
// first omitted term is then about 2e-13 of the sum or less.

namespace warpfit::xpcs {
namespace {

constexpr double minRate = 1e-10;
constexpr double degree = pi / 180;

/// `atReference` is amplitude·t_ref^exponent.
RateAt rateOf(double atReference, double exponent, double offset, double logTime)
{
    const auto [bend, slope] = bendOf(exponent, logTime);
    const double value = atReference + offset + atReference * exponent * bend;
    return value > minRate ? RateAt{value, {1, bend, slope}} : RateAt{minRate};
}

/// Calls `visit(k, the integral from frame 1 to frame k)`, by the trapezoid rule. Frame 0 is taken dt/2 later.
template <class Visit>
void integrate(const Experiment& experiment, const Parameters& parameters, Rate rate, const Visit& visit)
{
    const double exponent = parameters[rate + exponentPart];
    const double atReference = parameters[rate + amplitudePart] * std::pow(experiment.referenceTime(), exponent);
    const auto at = [&](double frame) {
        return rateOf(atReference, exponent, parameters[rate + offsetPart],
                      std::log(experiment.timeOf(frame) / experiment.referenceTime()));
    };
    const auto added = [](RateAt sum, const RateAt& from, const RateAt& to, double step) {
        sum.value += step * (from.value + to.value) / 2;
        for (std::size_t i = 0; i < 3; ++i)
            sum.basis[i] += step * (from.basis[i] + to.basis[i]) / 2;
        return sum;
    };
    RateAt last = at(1);
    visit(0, added({}, at(0.5), last, -experiment.dt));
    RateAt sum;
    visit(1, sum);
    for (int frame = 2; frame < experiment.frames; ++frame) {
        const RateAt next = at(frame);
        sum = added(sum, last, next, experiment.dt);
        visit(frame, sum);
        last = next;
    }
}

} // namespace

std::array<double, 2> bendOf(double exponent, double logTime)
{
    const double x = exponent * logTime;
    if (std::abs(x) < 2e-3) {
        return {logTime * (1 + x * (1 / 2.0 + x * (1 / 6.0 + x / 24))),
                logTime * logTime * (1 / 2.0 + x * (1 / 3.0 + x * (1 / 8.0 + x / 30)))};
    }
    const double power = std::exp(x);
    const double bend = (power - 1) / exponent;
    return {bend, (logTime * power - bend) / exponent};
}

double wrapped(double degrees, double period)
{
    return degrees - period * std::ceil(degrees / period - 0.5);
}

Pass Experiment::pass() const
{
    return {.isFlow = isFlow,
            .isFourthPower = isHomodyneForm,
            .stride = (frames / stripColumns + 1) * stripColumns,
            .maps = static_cast<int>(bins.size())};
}

RateAt Experiment::rateAt(const Parameters& parameters, Rate rate, double time) const
{
    const double exponent = parameters[rate + exponentPart];
    return rateOf(parameters[rate + amplitudePart] * std::pow(referenceTime(), exponent), exponent,
                  parameters[rate + offsetPart], std::log(time / referenceTime()));
}

RateAt Experiment::meanRate(const Parameters& parameters, Rate rate) const
{
    RateAt mean;
    integrate(*this, parameters, rate, [&mean](int /*frame*/, const RateAt& sum) { mean = sum; });
    const double span = (frames - 2) * dt;
    return {mean.value / span, {mean.basis[0] / span, mean.basis[1] / span, mean.basis[2] / span}};
}

double Experiment::phaseScale(int map) const
{
    return isFlow ? bins[map].q * gap / (isHomodyneForm ? 2 * pi : 2) : 0;
}

MapTerms Experiment::termsOf(const Parameters& parameters, int map, Scaling scaling) const
{
    return {square(bins[map].q), phaseScale(map) * std::cos((parameters[phi0Index] - bins[map].phi) * degree),
            scaling.offset, scaling.contrast};
}

Parameters Experiment::slopeFactors(const Parameters& parameters, int map) const
{
    const MapTerms terms = termsOf(parameters, map, {});
    const double turn = -phaseScale(map) * degree * std::sin((parameters[phi0Index] - bins[map].phi) * degree);
    return {-terms.qSquared,
            -terms.qSquared,
            -terms.qSquared,
            terms.phasePerStrain,
            terms.phasePerStrain,
            terms.phasePerStrain,
            turn};
}

void Experiment::fillFrameTables(const Parameters& parameters, double* tables) const
{
    const std::ptrdiff_t stride = pass().stride;
    std::fill_n(tables, FrameTableCount * stride, 0);
    for (const Rate rate : rates()) {
        integrate(*this, parameters, rate, [&](int frame, const RateAt& sum) {
            tables[(rate == Diffusion ? Spread : Strain) * stride + frame] = sum.value;
            for (int i = 0; i < 3; ++i)
                tables[(rate + i) * stride + frame] = sum.basis[i];
        });
    }
    for (int table = 0; table < FrameNumber; ++table)
        std::fill(tables + table * stride + frames, tables + (table + 1) * stride, tables[table * stride + frames - 1]);
    for (int frame = 0; frame < stride; ++frame)
        tables[FrameNumber * stride + frame] = frame;
}

void Experiment::fillMapTables(const double* frameTables, const MapTerms& map, double* tables) const
{
    const std::ptrdiff_t stride = pass().stride;
    const double* spread = frameTables + Spread * stride;
    std::fill_n(tables, MapTableCount * stride, 0);
    for (int frame = 0; frame < frames; ++frame) {
        tables[Step * stride + frame] =
            std::exp(-std::min(map.qSquared * (spread[frame + 1] - spread[frame]), longestDecay));
        const double phase = map.phasePerStrain * frameTables[Strain * stride + frame];
        tables[Sine * stride + frame] = std::sin(phase);
        tables[Cosine * stride + frame] = std::cos(phase);
    }
}

MapModel::MapModel(const Experiment& experiment, const Parameters& parameters, int map, Scaling scaling)
    : m_pass(experiment.pass()), m_frames(experiment.frames), m_terms(experiment.termsOf(parameters, map, scaling)),
      m_tables(m_pass.mapTables(1))
{
    experiment.fillFrameTables(parameters, m_tables.data());
    experiment.fillMapTables(m_tables.data(), m_terms, &m_tables[m_pass.mapTables(0)]);
}

void MapModel::fillRow(int row, double* values) const
{
    const std::ptrdiff_t stride = m_pass.stride;
    const double* strain = &m_tables[Strain * stride];
    const double* step = &m_tables[m_pass.mapTables(0)];
    const double* sine = step + Sine * stride;
    const double* cosine = step + Cosine * stride;
    double decay = 1;
    for (int j = row + 1; j < m_frames; ++j) {
        decay = std::max(decay * step[j - 1], minDecay);
        const double shear = m_pass.isFlow
                                 ? shearFactor(m_terms.phasePerStrain * (strain[j] - strain[row]),
                                               sine[j] * cosine[row] - cosine[j] * sine[row], 0.0, m_pass.isFourthPower)
                                       .value
                                 : 1;
        values[j] = m_terms.offset + m_terms.contrast * decay * shear;
    }
}

void MapModel::addJacobian(int row, double* values, double* sums) const
{
    static const MapRoutines& routines = WARPFIT_FOR_SIMD_SET(chosenSimdSet(), mapRoutines);
    routines.addJacobian(m_pass, m_terms, m_tables.data(), row, values, sums);
}

Numbers MapModel::decayTimes() const
{
    // Over positive phases, sinc² integrates to π/2 and sinc⁴ to π/3.
    const double perStrain = std::abs(m_terms.phasePerStrain) * (m_pass.isFourthPower ? 3 : 2) / pi;
    const std::ptrdiff_t stride = m_pass.stride;
    Numbers times(m_frames);
    for (int frame = 0; frame < m_frames; ++frame)
        times[frame] =
            m_terms.qSquared * m_tables[Spread * stride + frame] + perStrain * m_tables[Strain * stride + frame];
    return times;
}

} // namespace warpfit::xpcs
