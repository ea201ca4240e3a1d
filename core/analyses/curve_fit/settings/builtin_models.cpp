#include "core/analyses/curve_fit/settings/builtin_models.h"

#include "core/base/text.h"
#include "core/solvers/prior_text.h"

#include <algorithm>
#include <numeric>

// The built-in models, with their default priors and the candidate values from which StartFinder chooses a start. Most
// candidates take their scale from the curve: relaxation times span the reciprocals of x, widths and decay times run
// from about the mean spacing of x to about its span, and the power law and the Arrhenius law start from a straight
// line through ln|y|. The sizes of these grids and the widths of the priors are tuning choices. docs/curve_fit.md lists
// the priors. The gas constant is in J/(mol·K).

namespace warpfit::curve_fit {
namespace {

using enum PriorFamily;
constexpr double gasConstant = 8.314462618;

/// The minimum, mean and maximum of ln|v| over the values that are not 0. All three are 0 if there are none.
struct Logs {
    double least = 0;
    double mean = 0;
    double most = 0;

    explicit Logs(std::span<const double> values)
    {
        double count = 0;
        for (const double value : values) {
            if (value == 0)
                continue;
            const double logarithm = std::log(std::abs(value));
            least = count == 0 ? logarithm : std::min(least, logarithm);
            most = count == 0 ? logarithm : std::max(most, logarithm);
            mean += (logarithm - mean) / ++count;
        }
    }
};

Numbers evenly(double from, double to, int count)
{
    Numbers values(count);
    for (int i = 0; i < count; ++i)
        values[i] = std::lerp(from, to, i / (count - 1.0));
    return values;
}

Numbers geometrically(double logFrom, double logTo, int count)
{
    Numbers values = evenly(logFrom, logTo, count);
    std::ranges::transform(values, values.begin(), [](double value) { return std::exp(value); });
    return values;
}

double spanOf(const Sample& sample)
{
    const auto [low, high] = std::ranges::minmax(sample.x);
    return high > low ? high - low : 1;
}

/// The slope of the least-squares line through ln|y| against `abscissa(x)`.
template <class Abscissa>
double logSlope(const Sample& sample, const Abscissa& abscissa)
{
    double count = 0;
    std::array<double, 2> mean{};
    std::array<double, 2> products{};
    for (std::size_t i = 0; i < sample.x.size(); ++i) {
        const std::array point{abscissa(sample.x[i]), std::log(std::abs(sample.y[i]))};
        if (!isFinite(point[0] + point[1]))
            continue;
        const double offset = point[0] - mean[0];
        ++count;
        for (const int k : {0, 1}) {
            mean[k] += (point[k] - mean[k]) / count;
            products[k] += offset * (point[k] - mean[k]);
        }
    }
    return products[0] > 0 ? products[1] / products[0] : 0;
}

Numbers flowIndices(const Sample& sample)
{
    const double index = 1 + logSlope(sample, [](double x) { return std::log(x); });
    return {index, index - 0.3, index + 0.3, 0, 0.5, 1, 2};
}

Numbers relaxationTimes(const Sample& sample)
{
    const Logs logs(sample.x);
    return geometrically(-logs.most - 1, -logs.least + 1, 12);
}

Numbers activationEnergies(const Sample& sample)
{
    const double energy = gasConstant * logSlope(sample, [](double x) { return 1 / x; });
    return {energy, 0.5 * energy, 1.5 * energy};
}

Numbers decayTimes(const Sample& sample)
{
    const double logSpan = std::log(spanOf(sample));
    return geometrically(logSpan - std::log(static_cast<double>(sample.x.size())), logSpan + 2, 8);
}

Numbers centres(const Sample& sample)
{
    const auto [low, high] = std::ranges::minmax(sample.x);
    Numbers values = evenly(low, high, 17);
    const auto [dip, peak] = std::ranges::minmax_element(sample.y);
    values.insert(values.end(), {sample.x[dip - sample.y.begin()], sample.x[peak - sample.y.begin()]});
    return values;
}

Numbers widths(const Sample& sample)
{
    const double logSpan = std::log(spanOf(sample));
    return geometrically(logSpan - std::log(static_cast<double>(sample.x.size())), logSpan - 1, 6);
}

template <int... tenths>
Numbers these(const Sample& /*sample*/)
{
    return {tenths / 10.0 ...};
}

std::vector<BuiltinModel> makeModels()
{
    using enum BuiltinModel::Kind;
    const auto consistency = [](const char* unit) {
        return BuiltinParameter{"K", 0, unit, nullptr,
                                [](const Sample& s) { return makePrior(LogNormal, Logs(s.y).mean, 5); }};
    };
    const auto index = [](Numbers (*candidates)(const Sample&)) {
        return BuiltinParameter{"n", -unbounded, "", candidates,
                                [](const Sample&) { return makePrior(Normal, 0.5, 1); }};
    };
    const BuiltinParameter eta0{"eta0", 0, "Y", nullptr,
                                [](const Sample& s) { return makePrior(LogNormal, Logs(s.y).most, 2); }};
    const BuiltinParameter etaInf{
        "eta_inf", 0, "Y", nullptr, [](const Sample& s) { return makePrior(LogNormal, Logs(s.y).least - 2, 3); }, true};
    const BuiltinParameter lambda{"lambda", 0, "1/X", relaxationTimes,
                                  [](const Sample& s) { return makePrior(LogNormal, -Logs(s.x).mean, 3); }};
    const BuiltinParameter m{"m", 0, "", these<4, 7, 10, 16>,
                             [](const Sample&) { return makePrior(LogNormal, -0.3, 0.5); }};
    const BuiltinParameter yasuda{"a", 0, "", these<7, 20>,
                                  [](const Sample&) { return makePrior(LogNormal, 0.69, 0.5); }};
    const BuiltinParameter thinning = index(these<1, 3, 5, 7, 9, 13>);
    const BuiltinParameter tau0{
        "tau0", 0, "Y", nullptr, [](const Sample& s) { return makePrior(HalfNormal, std::exp(Logs(s.y).most)); }, true};
    const BuiltinParameter factor{"A", 0, "Y", nullptr,
                                  [](const Sample& s) { return makePrior(LogNormal, Logs(s.y).mean - 20, 20); }};
    const BuiltinParameter energy{"Ea", -unbounded, "J/mol", activationEnergies,
                                  [](const Sample&) { return makePrior(Normal, 5e4, 1e5); }};
    const BuiltinParameter a{"a", -unbounded, "Y"};
    const BuiltinParameter c{"c", -unbounded, "Y"};
    return {
        {"power_law", "K*x^(n-1)", Viscosity, {consistency("Y/X^(n-1)"), index(flowIndices)}},
        {"cross", "eta_inf+(eta0-eta_inf)/(1+(lambda*x)^m)", Viscosity, {eta0, etaInf, lambda, m}},
        {"carreau_yasuda",
         "eta_inf+(eta0-eta_inf)*(1+(lambda*x)^a)^((n-1)/a)",
         Viscosity,
         {eta0, etaInf, lambda, yasuda, thinning}},
        {"carreau", "eta_inf+(eta0-eta_inf)*(1+(lambda*x)^2)^((n-1)/2)", Viscosity, {eta0, etaInf, lambda, thinning}},
        {"herschel_bulkley",
         "tau0+K*x^n",
         Stress,
         {tau0, consistency("Y/X^n"), index(these<-5, 1, 3, 5, 7, 10, 14, 20, 40>)}},
        {"arrhenius", "A*exp(Ea/(8.314462618*x))", Temperature, {factor, energy}},
        {"exponential", "a*exp(-x/tau)+c", General, {a, {"tau", 0, "X", decayTimes}, c}},
        {"gaussian",
         "a*exp(-(x-mu)^2/(2*w^2))+c",
         General,
         {a, {"mu", -unbounded, "X", centres}, {"w", 0, "X", widths}, c}},
    };
}

} // namespace

curves::PointRules::X BuiltinModel::xRule() const
{
    using enum curves::PointRules::X;
    constexpr std::array rules{Positive, NotNegative, Temperature, Any};
    return rules.at(static_cast<std::size_t>(kind));
}

const std::vector<BuiltinModel>& builtinModels()
{
    static const std::vector<BuiltinModel> models = makeModels();
    return models;
}

Numbers blindCandidates(double start, const Sample& sample)
{
    const double span = spanOf(sample);
    const double typicalX = std::exp(Logs(sample.x).mean);
    const Numbers places = centres(sample);
    return {start,
            -start,
            0.5 * start,
            start / 10,
            start * 10,
            span,
            span / 10,
            1 / span,
            10 / span,
            typicalX,
            1 / typicalX,
            places.back(),
            places[places.size() - 2],
            std::exp(Logs(sample.y).most)};
}

std::string unitOf(const BuiltinParameter& parameter, const std::string& xUnit, const std::string& yUnit)
{
    const std::string& pattern = parameter.unit;
    const auto uses = [&](char letter) { return pattern.find(letter) != std::string::npos; };
    if ((uses('X') && xUnit.empty()) || (uses('Y') && yUnit.empty()))
        return "";
    if (pattern == "X")
        return xUnit;
    if (xUnit == "1/s" || xUnit == "s^-1" || xUnit == "s⁻¹") {
        if (pattern == "1/X")
            return "s";
        if (pattern == "Y/X^n")
            return yUnit + "·s^n";
        if (pattern == "Y/X^(n-1)")
            return yUnit +
                   (yUnit.ends_with("·s") || yUnit.ends_with(".s") || yUnit.ends_with(" s") ? "^n" : "·s^(n-1)");
    }
    std::string unit;
    for (const char letter : pattern)
        unit += letter == 'X' ? "(" + xUnit + ")" : (letter == 'Y' ? yUnit : std::string(1, letter));
    return unit;
}

} // namespace warpfit::curve_fit
