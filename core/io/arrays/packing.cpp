#include "core/io/arrays/packing.h"

#include "core/base/not_a_number.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace warpfit::h5 {
namespace {

/// Some writers give a number as text.
std::vector<double> numbersOfAttribute(hid_t dataset, const char* name)
{
    if (H5Aexists(dataset, name) <= 0)
        return {};
    if (const std::optional<double> written = parseNumber(trimmed(readTextAttribute(dataset, name))))
        return {*written};
    const Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT));
    std::vector<double> values(
        std::clamp<hssize_t>(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))), 0, 65));
    if (values.size() > 64 || (!values.empty() && H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()) < 0))
        throw Error(concat("its attribute ", name, " is not a number"));
    return values;
}

double coefficientOf(hid_t dataset, const char* name, double otherwise)
{
    const std::vector<double> values = numbersOfAttribute(dataset, name);
    if (values.size() > 1 || (values.size() == 1 && !std::isfinite(values.front())))
        throw Error(concat("its attribute ", name, " is not one finite number"));
    return values.empty() ? otherwise : values.front();
}

/// NC_FILL_SHORT and its kin. Bytes have one too, but netCDF's own tools do not take it for missing.
std::optional<double> netcdfFillOf(hid_t type)
{
    const int bits = 8 * static_cast<int>(H5Tget_size(type));
    if (H5Tget_class(type) == H5T_FLOAT)
        return std::ldexp(15.0, 119);
    if (bits == 8)
        return std::nullopt;
    return H5Tget_sign(type) == H5T_SGN_NONE ? std::ldexp(1.0, bits) - 1 : 1 - std::ldexp(1.0, bits - 1);
}

/// The value that HDF5 gives to what was never written, if the writer chose one.
std::optional<double> chosenFillOf(hid_t dataset)
{
    const Handle creation(H5Dget_create_plist(dataset));
    H5D_fill_value_t kind{};
    H5D_fill_time_t time{};
    double value = 0;
    if (H5Pfill_value_defined(creation, &kind) < 0 || kind != H5D_FILL_VALUE_USER_DEFINED ||
        H5Pget_fill_time(creation, &time) < 0 || time == H5D_FILL_TIME_NEVER ||
        H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &value) < 0)
        return std::nullopt;
    return value;
}

} // namespace

void Packing::apply(std::span<double> values) const
{
    for (const double marker : missing)
        std::ranges::replace(values, marker, notANumber);
    if (defaultFill)
        std::ranges::replace(values, *defaultFill, notANumber);
    for (double& value : changesValues() ? values : std::span<double>())
        value = (value < 0 ? value + wrap : value) * scale + offset;
}

Packing packingOf(hid_t dataset)
{
    Packing packing{.scale = coefficientOf(dataset, "scale_factor", 1),
                    .offset = coefficientOf(dataset, "add_offset", 0),
                    .missing = numbersOfAttribute(dataset, "_FillValue")};
    const Handle type(H5Dget_type(dataset));
    const std::optional<double> fill = chosenFillOf(dataset);
    const bool hasMarker = !packing.missing.empty();
    if (!hasMarker && fill == netcdfFillOf(type))
        packing.defaultFill = fill;
    std::ranges::copy(numbersOfAttribute(dataset, "missing_value"), std::back_inserter(packing.missing));
    std::erase_if(packing.missing, [](double marker) { return std::isnan(marker); });

    const bool isFloat = H5Tget_class(type) == H5T_FLOAT;
    for (double& marker : packing.missing) { // which may have been written with more digits than the data
        if (isFloat && H5Tget_size(type) == 4 && std::abs(marker) <= std::numeric_limits<float>::max())
            marker = static_cast<float>(marker);
    }
    if (const std::string text = readTextAttribute(dataset, "_Unsigned");
        !isFloat && (text == "true" || text == "True"))
        packing.wrap = std::ldexp(1.0, 8 * static_cast<int>(H5Tget_size(type)));
    packing.marksUnwritten = fill && (packing.defaultFill || (hasMarker && std::isnan(*fill)) ||
                                      std::ranges::count(packing.missing, *fill) > 0);
    return packing;
}

} // namespace warpfit::h5
