#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

namespace warpfit {

using Json = nlohmann::ordered_json;

/// Indented text. File names need not be UTF-8, so bytes that are not become U+FFFD.
[[nodiscard]] inline std::string jsonText(const Json& json)
{
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

template <class T>
[[nodiscard]] Json orNull(const std::optional<T>& value)
{
    return value ? Json(*value) : Json();
}

/// NaN for the `null` that NaN is written as.
[[nodiscard]] inline double numberOrNan(const Json& json)
{
    return json.is_number() ? json.get<double>() : std::numeric_limits<double>::quiet_NaN();
}

} // namespace warpfit
