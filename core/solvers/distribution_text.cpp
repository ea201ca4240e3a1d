#include "core/solvers/distribution_text.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>

namespace warpfit {
namespace {

using Arguments = std::array<double, 3>;

struct Form {
    const char* name;
    const char* arguments = "";
    std::size_t count = 0;
    const char* rule = "";
    bool (*holds)(const Arguments&) = [](const Arguments& /*arguments*/) { return true; };

    [[nodiscard]] std::string text() const { return count == 0 ? name : concat(name, "(", arguments, ")"); }
};

template <int... places>
bool arePositive(const Arguments& arguments)
{
    return ((arguments[places] > 0) && ...);
}

bool isRising(const Arguments& ends)
{
    return ends[0] < ends[1];
}

bool isRisingAboveZero(const Arguments& ends)
{
    return ends[0] > 0 && isRising(ends);
}

/// In the order of DistributionName.
const std::array forms{
    Form{"normal", "mean, sd", 2, "an sd above 0", arePositive<1>},
    Form{"lognormal", "meanlog, sdlog", 2, "an sdlog above 0", arePositive<1>},
    Form{"halfnormal", "sd", 1, "an sd above 0", arePositive<0>},
    Form{"uniform", "low, high", 2, "low below high", isRising},
    Form{"loguniform", "low, high", 2, "low above 0 and below high", isRisingAboveZero},
    Form{"exponential", "rate", 1, "a rate above 0", arePositive<0>},
    Form{"gamma", "shape, rate", 2, "both above 0", arePositive<0, 1>},
    Form{"student_t", "df, location, scale", 3, "df and scale above 0", arePositive<0, 2>},
    Form{"cauchy", "location, scale", 2, "a scale above 0", arePositive<1>},
    Form{"beta", "a, b", 2, "both above 0", arePositive<0, 1>},
    Form{"flat"},
    Form{"jeffreys"},
    Form{"constant", "value", 1, "a value above 0", arePositive<0>},
};

/// The name is empty if the text has another form.
struct ParsedCall {
    std::string name;
    std::vector<double> arguments;
};

ParsedCall parseCall(std::string written)
{
    // What is pasted from a protocol has typographic spaces and minus signs.
    for (const auto& [fancy, plain] : {std::pair<std::string_view, const char*>{"\u00A0", " "}, {"\u2212", "-"}}) {
        for (auto at = written.find(fancy); at != std::string::npos; at = written.find(fancy, at))
            written.replace(at, fancy.size(), plain);
    }
    const std::string_view text = trimmed(written);
    const auto open = text.find('(');
    ParsedCall call{std::string(trimmed(text.substr(0, open)))};
    if (open == std::string_view::npos)
        return call;
    if (!text.ends_with(')'))
        return {};
    for (const std::string& argument : split(text.substr(open + 1, text.size() - open - 2), ',')) {
        const auto number = parseNumber(trimmed(argument));
        if (!number)
            return {};
        call.arguments.push_back(*number);
    }
    return call;
}

std::string folded(std::string name)
{
    std::erase(name, '_');
    std::ranges::transform(name, name.begin(),
                           [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
    return name;
}

/// The range that holds most of a distribution, and its log density up to a constant.
std::pair<std::array<double, 2>, std::function<double(double)>> outlineOf(const WrittenDistribution& written)
{
    using enum DistributionName;
    const double a = written.arguments[0];
    const double b = written.arguments[1];
    const double c = written.arguments[2];
    const auto bell = [](double z) { return -z * z / 2; };
    switch (written.name) {
    case Normal:
        return {{a - 3.5 * b, a + 3.5 * b}, [=](double x) { return bell((x - a) / b); }};
    case LogNormal:
        return {{0, std::exp(a + 2.5 * b)}, [=](double x) { return bell((std::log(x) - a) / b) - std::log(x); }};
    case HalfNormal:
        return {{0, 3.5 * a}, [=](double x) { return bell(x / a); }};
    case Uniform:
        return {{a, b}, [](double /*x*/) { return 0.0; }};
    case LogUniform:
        return {{a, b}, [](double x) { return -std::log(x); }};
    case Exponential:
        return {{0, 5 / a}, [=](double x) { return -a * x; }};
    case Gamma:
        return {{0, (a + 4 * std::sqrt(a)) / b}, [=](double x) { return (a - 1) * std::log(x) - b * x; }};
    case StudentT:
        return {{b - 5 * c, b + 5 * c},
                [=](double x) { return -(a + 1) / 2 * std::log1p(std::pow((x - b) / c, 2) / a); }};
    case Beta:
        return {{0, 1}, [=](double x) { return (a - 1) * std::log(x) + (b - 1) * std::log1p(-x); }};
    default:
        return {};
    }
}

} // namespace

std::vector<std::string> distributionForms(std::span<const DistributionName> names)
{
    std::vector<std::string> texts(names.size());
    std::ranges::transform(names, texts.begin(),
                           [](DistributionName name) { return forms.at(static_cast<std::size_t>(name)).text(); });
    return texts;
}

DensitySketch sketchOf(const std::string& text)
{
    std::array<DistributionName, forms.size()> all{};
    std::ranges::generate(all, [next = 0]() mutable { return static_cast<DistributionName>(next++); });
    try {
        const auto [range, logDensity] = outlineOf(parseDistribution(text, all));
        if (!logDensity || !std::isfinite(range[1] - range[0]))
            return {};
        DensitySketch sketch{range[0], range[1], std::vector<double>(120)};
        for (std::size_t i = 0; i < sketch.heights.size(); ++i)
            sketch.heights[i] = logDensity(std::lerp(range[0], range[1], (static_cast<double>(i) + 0.5) / 120));
        const double highest = std::ranges::max(sketch.heights);
        for (double& height : sketch.heights)
            height = std::exp(height - highest);
        return sketch;
    } catch (const std::invalid_argument&) {
        return {};
    }
}

std::string WrittenDistribution::text() const
{
    const Form& form = forms.at(static_cast<std::size_t>(name));
    std::vector<std::string> numbers(form.count);
    std::ranges::transform(std::span(arguments).first(form.count), numbers.begin(), exactNumber);
    return numbers.empty() ? form.name : concat(form.name, "(", join(numbers, ", "), ")");
}

WrittenDistribution parseDistribution(const std::string& text, std::span<const DistributionName> allowed)
{
    const ParsedCall call = parseCall(text);
    std::vector<std::string> choices;
    for (const DistributionName name : allowed) {
        const Form& form = forms.at(static_cast<std::size_t>(name));
        choices.push_back(form.text());
        if (folded(call.name) != folded(form.name) || call.arguments.size() != form.count)
            continue;
        Arguments arguments{};
        std::ranges::copy(call.arguments, arguments.begin());
        if (!form.holds(arguments))
            throw std::invalid_argument(concat(form.text(), " with ", form.rule));
        if (name == DistributionName::Cauchy)
            return {DistributionName::StudentT, {1, arguments[0], arguments[1]}};
        return {name, arguments};
    }
    throw std::invalid_argument(alternatives(choices));
}

} // namespace warpfit
