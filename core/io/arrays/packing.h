#pragma once

#include "core/io/files/hdf5.h"

#include <limits>
#include <span>

namespace warpfit::h5 {

/// What the attributes of the netCDF and CF conventions say a dataset's stored numbers mean.
struct Packing {
    struct Range {
        double least = -std::numeric_limits<double>::infinity();
        double most = std::numeric_limits<double>::infinity();
        bool isUnpacked = false; ///< whether it bounds what the numbers mean, and not what is stored
    };

    double scale = 1;  ///< scale_factor
    double offset = 0; ///< add_offset
    double wrap = 0;   ///< what is added to a negative integer under _Unsigned
    /// _FillValue and missing_value, as they are stored.
    std::vector<double> missing;
    /// What netCDF writes for a missing value where there is no _FillValue.
    std::optional<double> defaultFill;
    /// valid_range, or valid_min and valid_max. What lies outside is missing.
    std::optional<Range> valid;
    /// Whether the parts that were never written read as missing.
    bool marksUnwritten = false;

    [[nodiscard]] bool changesValues() const { return scale != 1 || offset != 0 || wrap != 0; }
    [[nodiscard]] bool marksMissing() const { return !missing.empty() || defaultFill || valid; }
    /// What a stored number means if it is not missing.
    [[nodiscard]] double unpacked(double stored) const;
    /// Turns stored numbers into what they mean, and missing ones into NaN.
    void apply(std::span<double> values) const;
};

/// Throws Error if one of those attributes is not a number.
[[nodiscard]] Packing packingOf(hid_t dataset);

} // namespace warpfit::h5
