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

/// The netCDF library has marked its files since version 4.4.1, and always marks some of their variables.
bool isNetcdfVariable(hid_t dataset)
{
    return H5Aexists(dataset, "_Netcdf4Coordinates") > 0 || H5Aexists(dataset, "_Netcdf4Dimid") > 0 ||
           H5Aexists_by_name(dataset, "/", "_NCProperties", H5P_DEFAULT) > 0;
}

/// An attribute may have been written with more digits than the data.
double withDigitsOf(hid_t type, double number)
{
    const bool isSingle = H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == 4;
    return isSingle && std::abs(number) <= std::numeric_limits<float>::max() ? static_cast<float>(number) : number;
}

std::optional<Packing::Range> validRangeOf(hid_t dataset, hid_t type, const Packing& packing)
{
    Packing::Range range;
    const auto bound = [&](const char* name, double number) {
        // CF asks for stored numbers, but writers who give real bounds to packed integers mean the unpacked values.
        const Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT));
        range.isUnpacked =
            H5Tget_class(type) == H5T_INTEGER && H5Tget_class(Handle(H5Aget_type(attribute))) == H5T_FLOAT;
        return withDigitsOf(type, number) + (number < 0 && !range.isUnpacked ? packing.wrap : 0);
    };
    if (const std::vector<double> both = numbersOfAttribute(dataset, "valid_range"); !both.empty()) {
        if (both.size() != 2)
            throw Error("its attribute valid_range is not two numbers");
        range.least = bound("valid_range", both.front());
        range.most = bound("valid_range", both.back());
        return range;
    }
    const std::vector<double> least = numbersOfAttribute(dataset, "valid_min");
    const std::vector<double> most = numbersOfAttribute(dataset, "valid_max");
    if (!least.empty())
        range.least = bound("valid_min", least.front());
    if (!most.empty())
        range.most = bound("valid_max", most.front());
    return least.empty() && most.empty() ? std::nullopt : std::optional(range);
}

} // namespace

double Packing::unpacked(double stored) const
{
    return (stored < 0 ? stored + wrap : stored) * scale + offset;
}

void Packing::apply(std::span<double> values) const
{
    for (const double marker : missing)
        std::ranges::replace(values, marker, notANumber);
    if (defaultFill)
        std::ranges::replace(values, *defaultFill, notANumber);
    if (valid) {
        const auto isOutside = [this, range = *valid](double stored) {
            const double whole = stored < 0 ? stored + wrap : stored;
            const double value = range.isUnpacked ? unpacked(stored) : whole;
            return value < range.least || value > range.most;
        };
        std::ranges::replace_if(values, isOutside, notANumber);
    }
    for (double& value : changesValues() ? values : std::span<double>())
        value = unpacked(value);
}

Packing packingOf(hid_t dataset)
{
    Packing packing{.scale = coefficientOf(dataset, "scale_factor", 1),
                    .offset = coefficientOf(dataset, "add_offset", 0),
                    .missing = numbersOfAttribute(dataset, "_FillValue")};
    const Handle type(H5Dget_type(dataset));
    const std::optional<double> fill = chosenFillOf(dataset);
    const bool hasMarker = !packing.missing.empty();
    // netCDF writes its default for a masked point even in a variable whose filling is turned off.
    if (!hasMarker && (fill == netcdfFillOf(type) || isNetcdfVariable(dataset)))
        packing.defaultFill = netcdfFillOf(type);
    std::ranges::copy(numbersOfAttribute(dataset, "missing_value"), std::back_inserter(packing.missing));
    std::erase_if(packing.missing, [](double marker) { return std::isnan(marker); });
    for (double& marker : packing.missing)
        marker = withDigitsOf(type, marker);

    if (const std::string text = readTextAttribute(dataset, "_Unsigned");
        H5Tget_class(type) != H5T_FLOAT && (text == "true" || text == "True"))
        packing.wrap = std::ldexp(1.0, 8 * static_cast<int>(H5Tget_size(type)));
    packing.valid = validRangeOf(dataset, type, packing);
    packing.marksUnwritten = fill && (fill == packing.defaultFill || (hasMarker && std::isnan(*fill)) ||
                                      std::ranges::count(packing.missing, *fill) > 0);
    return packing;
}

} // namespace warpfit::h5
