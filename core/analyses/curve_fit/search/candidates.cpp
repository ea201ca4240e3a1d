#include "core/analyses/curve_fit/search/candidates.h"

#include <complex>

// A parameter's role and unit (formula_structure.cpp) say where to draw it:
// - A position lies at one of the points. A quarter of the draws take the point that the fit so far misses most.
// - A frequency is below the highest that the usual gap of x can show. Half of the draws are peaks of the periodogram.
// - A size in units of x is log-uniform from half the least gap to three times the reach of x, and further where the
//   data lie far from 0. One in units of y is within a factor of 4 of the largest |y|.
// - A pure number is a fraction, or lies between 0.2 and 30.
// About one draw in ten is negative. All these numbers are tuning choices.

namespace warpfit::curve_fit {
namespace {

using Role = ParameterScale::Role;

/// The four highest peaks of the periodogram, which is taken at up to 1,024 of the points.
Numbers strongestFrequencies(std::span<const double> x, const Eigen::ArrayXd& values, const Spacing& spacing)
{
    const double step = std::max(pi / (2 * spacing.span), pi / spacing.usualGap / 32768);
    const Eigen::Index count = std::min<Eigen::Index>(values.size(), 1024);
    Eigen::ArrayXcd terms(count);
    Eigen::ArrayXcd turns(count);
    for (Eigen::Index i = 0; i < count; ++i) {
        const auto k = static_cast<double>(i);
        const double jitter = count < values.size() ? std::fmod(k * k * std::numbers::phi, 1) : 0;
        const auto point =
            static_cast<Eigen::Index>((k + jitter) * (static_cast<double>(values.size()) / static_cast<double>(count)));
        terms[i] = values[point];
        turns[i] = std::polar(1.0, step * (x[point] - x[0]));
    }
    terms -= terms.mean();
    std::vector<std::array<double, 2>> peaks;
    std::array<double, 3> power{};
    for (int k = 1; k * step <= pi / spacing.usualGap; ++k) {
        terms *= turns;
        power = {power[1], power[2], std::norm(terms.sum())};
        if (power[1] > power[0] && power[1] >= power[2])
            peaks.push_back(
                {power[1], step * (k - 1 + (power[2] - power[0]) / (2 * (2 * power[1] - power[0] - power[2])))});
    }
    std::ranges::sort(peaks, std::greater{});
    Numbers frequencies(std::min<std::size_t>(peaks.size(), 4));
    for (std::size_t i = 0; i < frequencies.size(); ++i)
        frequencies[i] = peaks[i][1];
    return frequencies;
}

double withinBounds(double value, const Parameter& parameter, double place)
{
    if (value < parameter.lower || value > parameter.upper)
        value = -value;
    if (value >= parameter.lower && value <= parameter.upper)
        return value;
    if (isFinite(parameter.upper - parameter.lower))
        return parameter.lower > 0 ? parameter.lower * std::pow(parameter.upper / parameter.lower, place)
                                   : std::lerp(parameter.lower, parameter.upper, place);
    const double bound = isFinite(parameter.lower) ? parameter.lower : parameter.upper;
    return bound +
           std::copysign(std::max(std::abs(value), place * std::abs(bound)), isFinite(parameter.lower) ? 1 : -1);
}

} // namespace

const std::vector<Candidates::Uniforms>& Candidates::uniforms(int round, int count)
{
    std::vector<Uniforms>& all = m_uniforms[{round, count}];
    for (auto parameter = static_cast<int>(all.size()) / count; parameter < m_model.size(); ++parameter) {
        RandomStream random(0, round, parameter);
        const std::size_t first = all.size();
        for (int i = 0; i < count; ++i) {
            all.push_back({(i + random.uniform()) / count, random.uniform(), random.uniform(), random.uniform()});
            std::swap(all.back(), all[first + static_cast<std::size_t>(random.uniform() * (i + 1))]);
        }
    }
    return all;
}

const Spacing& Candidates::spacingOf(int curve, int variable)
{
    const std::span<const double> values = m_batch.part(curve).column(variable);
    return m_spacings.try_emplace({values.data(), values.size()}, values).first->second;
}

Candidates::Clues Candidates::cluesOf(int curve, const double* fitted, const std::vector<int>& drawn)
{
    const CurvePart& part = m_batch.part(curve);
    Eigen::ArrayXd rest = Eigen::ArrayXd::Map(part.sample().y.data(), part.count);
    Clues clues{.curve = curve, .height = rest.abs().maxCoeff(), .landmarks = std::vector<Numbers>(m_model.size())};
    if (const bool hasFit = fitted != nullptr; hasFit && m_batch.evaluate(m_model.misses, curve, fitted).allFinite())
        rest = -m_batch.evaluate(m_model.misses, curve, fitted).col(0);
    const auto [low, high] = std::ranges::minmax_element(rest);
    clues.extremes = {static_cast<std::size_t>(high - rest.begin()), static_cast<std::size_t>(low - rest.begin())};
    for (const int i : drawn) {
        const ParameterScale& scale = m_model.structure.scales[i];
        if (scale.landmark) {
            Numbers& values = clues.landmarks[i] = Numbers(formula::padded(part.count));
            m_runner.evaluate(scale.landmark->view(), part.constants.data(),
                              {part.set->values(), (*part.set)[part.curve].starts.data(), part.first, part.count},
                              std::array{values.data()}.data());
            values.resize(part.count);
        }
        if (scale.role == Role::Frequency && clues.frequencies.empty()) {
            const int variable = scale.powers.front().first;
            clues.frequencies = strongestFrequencies(part.column(variable), rest, spacingOf(curve, variable));
        }
    }
    return clues;
}

double Candidates::drawPosition(const Numbers& landmarks, const Uniforms& u, const Clues& clues)
{
    const Abscissa& abscissa = m_batch.abscissa(clues.curve);
    const auto at = [&](double rank) { return landmarks[abscissa.pointAt(static_cast<std::size_t>(rank))]; };
    const auto last = static_cast<double>(landmarks.size() - 1);
    if (u.kind < 0.25)
        return landmarks[clues.extremes.at(u.other < 0.7 ? 0 : 1)];
    if (u.kind > 0.9)
        return std::lerp(at(0), at(last), 3 * u.place - 1);
    return std::lerp(at(u.place * last), at(std::ceil(u.place * last)), std::fmod(u.place * last, 1));
}

double Candidates::drawSize(const ParameterScale& scale, const Uniforms& u, const Clues& clues)
{
    const bool hasPosition = std::ranges::count(m_model.structure.scales, Role::Position, &ParameterScale::role) > 0;
    double logarithm = 0;
    for (const auto& [variable, power] : scale.powers) {
        if (variable < curves::maxVariables) {
            const Spacing& x = spacingOf(clues.curve, variable);
            const double reach =
                hasPosition || m_model.spec.hasOrigin() ? x.span : std::max(x.span, square(x.largest) / x.span);
            logarithm += power * std::lerp(std::log(x.leastGap / 2), std::log(3 * reach), u.place);
        } else if (variable == curves::yColumn) {
            logarithm +=
                power * std::log(clues.height * std::pow(4, 2 * (scale.powers.size() > 1 ? u.other : u.place) - 1));
        } else if (variable >= curves::columnCount) {
            const double constant = std::abs(m_batch.part(clues.curve).constants[variable - curves::columnCount]);
            logarithm += power * (std::log(constant > 0 ? constant : 1) + 8 * u.other - 4);
        }
    }
    if (scale.powers.empty())
        logarithm = u.other < 0.35 ? std::log(u.place) : (u.other < 0.75 ? 2.08 * u.place - 0.69 : 5 * u.place - 1.6);
    return scale.factor * std::exp(logarithm) * (u.kind > (scale.powers.empty() ? 0.85 : 0.9) ? -1 : 1);
}

double Candidates::draw(int parameter, const Uniforms& u, const Clues& clues)
{
    const ParameterScale& scale = m_model.structure.scales[parameter];
    if (scale.role == Role::Phase)
        return scale.factor * pi * (2 * u.place - 1);
    if (scale.role == Role::Frequency) {
        const auto [variable, power] = scale.powers.front();
        const double highest = pi / spacingOf(clues.curve, variable).usualGap;
        const double frequency = u.kind < 0.5 && !clues.frequencies.empty()
                                     ? clues.frequencies[static_cast<std::size_t>(
                                           square(u.other) * static_cast<double>(clues.frequencies.size()))]
                                     : u.place * highest * (u.kind < 0.75 ? 0.1 : 1);
        return scale.factor * std::pow(frequency, -power);
    }
    if (scale.role == Role::Position)
        return drawPosition(clues.landmarks[parameter], u, clues);
    if (scale.landmark && u.kind < 0.3)
        return drawPosition(clues.landmarks[parameter], {u.place, u.kind / 0.3, u.other}, clues);
    return drawSize(scale, u, clues) * (m_model.amplitudes[parameter] ? 0.1 : 1);
}

void Candidates::add(int curve, const double* base, const std::vector<int>& drawn, int round, int count, Trials& trials)
{
    const std::vector<Uniforms>& all = uniforms(round, count);
    const Clues clues = cluesOf(curve, round > 0 ? base : nullptr, drawn);
    Sample sample = m_batch.part(curve).sample();
    Numbers kelvins;
    if (m_model.spec.toKelvin(1) != 1) {
        std::ranges::transform(sample.x, std::back_inserter(kelvins), m_model.spec.toKelvin);
        sample.x = kelvins;
    }
    for (int k = 0; k < count; ++k) {
        double* point = trials.add(curve, base);
        const bool keepsSome = round > 0 && drawn.size() > 1 && 2 * k < count;
        for (const int i : drawn) {
            const Parameter& parameter = m_model.free[i];
            const Uniforms& u = all[i * count + k];
            const bool isGuessed = round == 0 && k == 0 && parameter.builtin && parameter.builtin->guess;
            if (!keepsSome || u.keep < 0.5 || i == drawn[k % drawn.size()] || !isFinite(base[i]))
                point[i] =
                    withinBounds(isGuessed ? parameter.builtin->guess(sample) : draw(i, u, clues), parameter, u.place);
        }
    }
}

bool Candidates::isAlias(int curve, const double* point)
{
    for (std::size_t i = 0; i < m_model.structure.scales.size(); ++i) {
        const ParameterScale& scale = m_model.structure.scales[i];
        if (scale.role != Role::Frequency)
            continue;
        const auto [variable, power] = scale.powers.front();
        if (std::pow(std::abs(point[i]) / scale.factor, -power) * spacingOf(curve, variable).usualGap > 1.0001 * pi)
            return true;
    }
    return false;
}

} // namespace warpfit::curve_fit
