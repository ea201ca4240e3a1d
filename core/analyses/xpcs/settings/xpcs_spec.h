#pragma once

#include "core/analyses/xpcs/settings/fit_spec.h"
#include "core/io/data/json.h"
#include "core/io/data/table.h"

namespace warpfit::xpcs {

constexpr int minFrames = 4;

/// Which of a file's maps and frames a job fits, and what it says of the experiment.
struct SelectionSpec {
    bool isFlow = false;
    bool isHomodyneForm = false;
    double gap = 0;
    Located<std::array<double, 2>> frames; ///< the first and the last, from 1; a last of −1 is the file's
    Located<int> minLag;
    Integers badFrames; ///< from 1
    Located<std::optional<double>> q;
    double qTolerance = 0;
    Located<std::optional<std::vector<std::array<double, 2>>>> angles; ///< ranges, in degrees
    bool fallsBackToAllAngles = false;
    Located<std::optional<double>> dt;
};

/// All that an xpcs job says.
struct XpcsSpec {
    InputList input;
    SelectionSpec selection;
    FitSpec fit;
    Json description; ///< the job's own words for its model and method, for the summary
};

/// Throws InputError.
[[nodiscard]] XpcsSpec xpcsSpecOf(const Settings& settings);

/// Of the warnings of unused keys, those that name a parameter. The other keys do no harm.
[[nodiscard]] std::vector<Warning> unusedParameters(const Settings& settings);

} // namespace warpfit::xpcs
