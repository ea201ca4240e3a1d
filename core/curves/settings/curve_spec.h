#pragma once

#include "core/curves/settings/condition_spec.h"
#include "core/tables/read_options.h"

namespace warpfit::curves {

/// Which pixels of a stack of images are curves.
struct PixelMask {
    SettingPlace place;
    std::optional<double> leastPeak;
    std::optional<InputList> image;

    [[nodiscard]] bool isGiven() const { return leastPeak || image; }
};

/// Which curves a job is about, and how they are read.
struct CurveSpec {
    InputList input;
    tables::ReadOptions reading;
    CurveChoice choice;
    ConditionSpec conditions;
    SettingPlace selection; ///< what is to blame if no curve is left
    PixelMask mask;
};

/// Throws InputError.
[[nodiscard]] CurveSpec curveSpecOf(const Settings& settings);

/// The job's `read` keys, with what the reader must know of the columns and tables that it chooses.
[[nodiscard]] tables::ReadOptions readOptionsFor(const CurveChoice& choice, const Settings& settings);

} // namespace warpfit::curves
