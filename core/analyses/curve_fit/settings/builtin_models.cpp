#include "core/analyses/curve_fit/settings/builtin_models.h"

#include "core/base/text.h"
#include "core/solvers/prior_text.h"

#include <algorithm>
#include <numeric>

// The built-in models, with their default priors and the few values that they suggest to the search for a start: the
// power law and the Arrhenius law follow from a straight line through ln|y|, and the times of a sum of terms are spread
// evenly in their logarithm. The widths of the priors are tuning choices, and docs/curve_fit.md lists them. The gas
// constant is in J/(mol·K).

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

double flowIndex(const Sample& sample)
{
    return 1 + logSlope(sample, [](double x) { return std::log(x); });
}

double activationEnergy(const Sample& sample)
{
    return gasConstant * logSlope(sample, [](double x) { return 1 / x; });
}

/// With eta_inf above eta0 and n above 1, a Carreau model mimics thinning, and goes on to a negative viscosity.
bool staysPositive(std::span<const double> values)
{
    return values[1] <= values[0] || values.back() <= 1;
}

/// `pattern` with the term's number in the place of each #.
std::string numbered(std::string_view pattern, int term)
{
    return join(split(pattern, '#'), concat(term));
}

std::string sumOf(std::string_view pattern, int terms)
{
    std::vector<std::string> parts;
    for (int term = 1; term <= terms; ++term)
        parts.push_back(numbered(pattern, term));
    return join(parts, "+");
}

BuiltinModel exponentials(const ModelChoice& choice)
{
    BuiltinModel model{choice, {sumOf("a#*exp(-(x-x0)/tau#)", choice.terms) + "+c"}};
    for (int term = 1; term <= choice.terms; ++term) {
        const auto guess = [share = (term - 0.5) / choice.terms](const Sample& sample) {
            const auto [low, high] = std::ranges::minmax(sample.x);
            return (high - low) * std::pow(static_cast<double>(sample.x.size()), share - 1);
        };
        model.parameters.insert(model.parameters.end(),
                                {{numbered("a#", term), -unbounded, "Y"}, {numbered("tau#", term), 0, "X", guess}});
    }
    model.parameters.push_back({"c", -unbounded, "Y"});
    return model;
}

BuiltinModel maxwell(const ModelChoice& choice)
{
    BuiltinModel model{
        choice,
        {sumOf("G#*(x*tau#)^2/(1+(x*tau#)^2)", choice.terms), sumOf("G#*(x*tau#)/(1+(x*tau#)^2)", choice.terms)},
        BuiltinModel::Kind::Moduli};
    for (int term = 1; term <= choice.terms; ++term) {
        const auto guess = [share = (term - 0.5) / choice.terms](const Sample& sample) {
            const Logs logs(sample.x);
            return std::exp(std::lerp(-logs.most - 1, 1 - logs.least, share));
        };
        model.parameters.insert(model.parameters.end(),
                                {{numbered("G#", term), 0, "Y"}, {numbered("tau#", term), 0, "1/X", guess}});
    }
    return model;
}

BuiltinModel peaks(const ModelChoice& choice)
{
    // The Voigt profile's half width is that of Olivero and Longbothum (1977), after two steps of Newton's method.
    constexpr std::array<std::array<const char*, 3>, 3> shapes{
        {{"area#*exp(-((x-centre#)/sigma#)^2/2)/(sigma#*sqrt(2*pi))", "area#/(sigma#*sqrt(2*pi))",
          "sigma#*sqrt(8*ln(2))"},
         {"area#/(1+((x-centre#)/gamma#)^2)/(gamma#*pi)", "area#/(gamma#*pi)", "2*gamma#"},
         {"area#*voigt(x-centre#,sigma#,gamma#)", "area#*voigt(0,sigma#,gamma#)",
          "s=sigma#; g=gamma#; half=voigt(0,s,g)/2; a=0.5346*g+sqrt(0.2166*g^2+2*ln(2)*s^2);"
          "slope=(voigt(1.001*a,s,g)-voigt(0.999*a,s,g))/(0.002*a); b=a-(voigt(a,s,g)-half)/slope;"
          "2*(b-(voigt(b,s,g)-half)/slope)"}}};
    const auto& [shape, height, width] = shapes.at(static_cast<std::size_t>(choice.shape));
    constexpr std::array backgrounds{"0", "c", "c+slope*x"};
    BuiltinModel model{choice, {sumOf(shape, choice.terms)}};
    if (choice.terms == 0 || choice.background != Background::None)
        model.formulas.front() +=
            concat(choice.terms > 0 ? "+" : "", backgrounds.at(static_cast<std::size_t>(choice.background)));
    for (int term = 1; term <= choice.terms; ++term) {
        model.parameters.insert(model.parameters.end(), {{numbered("area#", term), -unbounded, "Y·X"},
                                                         {numbered("centre#", term), -unbounded, "X"}});
        if (choice.shape != PeakShape::Lorentzian)
            model.parameters.push_back({numbered("sigma#", term), 0, "X"});
        if (choice.shape != PeakShape::Gaussian)
            model.parameters.push_back({numbered("gamma#", term), 0, "X"});
        model.derived.push_back({{.name = numbered("height#", term), .unit = "Y"}, numbered(height, term)});
        model.derived.push_back({{.name = numbered("fwhm#", term), .unit = "X"}, numbered(width, term)});
    }
    if (choice.background != Background::None)
        model.parameters.push_back({"c", -unbounded, "Y"});
    if (choice.background == Background::Linear)
        model.parameters.push_back({"slope", -unbounded, "Y/X"});
    return model;
}

/// Those that take no number of terms.
std::vector<BuiltinModel> makeModels()
{
    using enum BuiltinModel::Kind;
    const auto consistency = [](const char* unit) {
        return BuiltinParameter{"K", 0, unit, nullptr,
                                [](const Sample& s) { return makePrior(LogNormal, Logs(s.y).mean, 5); }};
    };
    const auto index = [](double (*guess)(const Sample&)) {
        return BuiltinParameter{"n", -unbounded, "", guess, [](const Sample&) { return makePrior(Normal, 0.5, 1); }};
    };
    const BuiltinParameter eta0{"eta0", 0, "Y", nullptr,
                                [](const Sample& s) { return makePrior(LogNormal, Logs(s.y).most, 2); }};
    const BuiltinParameter etaInf{
        "eta_inf", 0, "Y", nullptr, [](const Sample& s) { return makePrior(LogNormal, Logs(s.y).least - 2, 3); }, true};
    const BuiltinParameter lambda{"lambda", 0, "1/X", nullptr,
                                  [](const Sample& s) { return makePrior(LogNormal, -Logs(s.x).mean, 3); }};
    const BuiltinParameter m{"m", 0, "", nullptr, [](const Sample&) { return makePrior(LogNormal, -0.3, 0.5); }};
    const BuiltinParameter yasuda{"a", 0, "", nullptr, [](const Sample&) { return makePrior(LogNormal, 0.69, 0.5); }};
    const BuiltinParameter thinning = index(nullptr);
    const BuiltinParameter tau0{
        "tau0", 0, "Y", nullptr, [](const Sample& s) { return makePrior(HalfNormal, std::exp(Logs(s.y).most)); }, true};
    const BuiltinParameter factor{"A", 0, "Y", nullptr,
                                  [](const Sample& s) { return makePrior(LogNormal, Logs(s.y).mean - 20, 20); }};
    const BuiltinParameter energy{"Ea", -unbounded, "J/mol", activationEnergy,
                                  [](const Sample&) { return makePrior(Normal, 5e4, 1e5); }};
    const BuiltinParameter a{"a", -unbounded, "Y"};
    const BuiltinParameter c{"c", -unbounded, "Y"};
    const BuiltinParameter tau{"tau", 0, "X"};
    return {
        {{"power_law"}, {"K*x^(n-1)"}, Viscosity, {consistency("Y/X^(n-1)"), index(flowIndex)}},
        {{"cross"}, {"eta_inf+(eta0-eta_inf)/(1+(lambda*x)^m)"}, Viscosity, {eta0, etaInf, lambda, m}},
        {{"carreau_yasuda"},
         {"eta_inf+(eta0-eta_inf)*(1+(lambda*x)^a)^((n-1)/a)"},
         Viscosity,
         {eta0, etaInf, lambda, yasuda, thinning},
         {},
         staysPositive},
        {{"carreau"},
         {"eta_inf+(eta0-eta_inf)*(1+(lambda*x)^2)^((n-1)/2)"},
         Viscosity,
         {eta0, etaInf, lambda, thinning},
         {},
         staysPositive},
        {{"herschel_bulkley"}, {"tau0+K*x^n"}, Stress, {tau0, consistency("Y/X^n"), index(nullptr)}},
        {{"arrhenius"}, {"A*exp(Ea/(8.314462618*x))"}, Temperature, {factor, energy}},
        {{"exponential"}, {"a*exp(-(x-x0)/tau)+c"}, General, {a, tau, c}},
        {{"stretched_exponential"}, {"a*exp(-(x/tau)^beta)+c"}, General, {a, tau, {"beta", 0}, c}},
        {{"gaussian"}, {"a*exp(-(x-mu)^2/(2*w^2))+c"}, General, {a, {"mu", -unbounded, "X"}, {"w", 0, "X"}, c}},
        {{"hill"},
         {"bottom+(top-bottom)/(1+(ec50/x)^slope)"},
         General,
         {{"bottom", -unbounded, "Y"}, {"top", -unbounded, "Y"}, {"ec50", 0, "X"}, {"slope"}}},
        {{"michaelis_menten"}, {"vmax*x/(K+x)"}, General, {{"vmax", -unbounded, "Y"}, {"K", 0, "X"}}},
    };
}

} // namespace

int ModelChoice::maxTerms() const
{
    if (name == "peaks")
        return maxPeaks;
    return name == "exponentials" || name == "maxwell" ? 15 : 0;
}

curves::PointRules::X BuiltinModel::xRule() const
{
    using enum curves::PointRules::X;
    constexpr std::array rules{Positive, NotNegative, Temperature, Positive, Any};
    return rules.at(static_cast<std::size_t>(kind));
}

std::vector<std::string> builtinModelNames()
{
    std::vector<std::string> names;
    for (const BuiltinModel& model : makeModels())
        names.push_back(model.choice.name);
    names.insert(names.end(), {"exponentials", "peaks", "maxwell"});
    return names;
}

BuiltinModel builtinModel(const ModelChoice& choice)
{
    if (choice.name == "peaks")
        return peaks(choice);
    if (choice.maxTerms() > 0)
        return choice.name == "maxwell" ? maxwell(choice) : exponentials(choice);
    static const std::vector<BuiltinModel> models = makeModels();
    return *std::ranges::find(models, choice.name, [](const BuiltinModel& model) { return model.choice.name; });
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
        unit += letter == 'X' ? (xUnit.find_first_of("/·.*^ ") == std::string::npos ? xUnit : "(" + xUnit + ")")
                              : (letter == 'Y' ? yUnit : std::string(1, letter));
    return unit;
}

} // namespace warpfit::curve_fit
