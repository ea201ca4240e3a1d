#include "core/analyses/power/prior_settings.h"

#include "core/base/call_text.h"
#include "core/base/text.h"

namespace warpfit::power {
namespace {

[[noreturn]] void refuse(const Settings& settings, const std::string& key, std::string_view wanted)
{
    settings.fail(key, concat("is ", inQuotes(settings.text(key)), ", but ", wanted, "."));
}

} // namespace

Prior priorOf(const Settings& settings, const std::string& key, Prior fallback, double unit)
{
    if (!settings.has(key))
        return fallback;
    Call call = parseCall(settings.text(key));
    if (call.is("flat", 0))
        return {};
    if (call.is("normal", 2) || call.is("cauchy", 2))
        call.arguments.insert(call.arguments.begin(), call.name == "normal" ? HUGE_VAL : 1);
    else if (!call.is("student_t", 3))
        refuse(settings, key,
               "must be normal(mean, sd), student_t(df, location, scale), cauchy(location, scale) or flat");

    const double degrees = call.arguments[0];
    const double location = call.arguments[1] / unit;
    const double scale = call.arguments[2] / unit;
    if (scale <= 0 || degrees <= 0)
        refuse(settings, key, "its scale and degrees of freedom must be above 0");
    if (scale < 1e-9 || scale > 1e12 || std::abs(location) > 1e6 || degrees < 0.01)
        refuse(settings, key,
               "beside the outcome's spread its scale must be 1e-9 to 1e12 and its location within 1e6, with at least "
               "0.01 degrees of freedom");
    constexpr double asGoodAsNormal = 1e7;
    return {degrees > asGoodAsNormal ? infinity : static_cast<float>(degrees), static_cast<float>(location),
            static_cast<float>(scale)};
}

std::optional<double> knownSigmaOf(const Settings& settings)
{
    const Call call = parseCall(settings.text("priors.sigma"));
    if (call.is("jeffreys", 0))
        return std::nullopt;
    if (!call.is("constant", 1) || call.arguments[0] <= 0)
        refuse(settings, "priors.sigma", "must be jeffreys, or constant(value) with a value above 0");
    return call.arguments[0];
}

} // namespace warpfit::power
