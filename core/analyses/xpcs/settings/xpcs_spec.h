#pragma once

#include "core/analyses/xpcs/settings/fit_spec.h"
#include "core/io/data/json.h"
#include "core/io/data/table.h"

namespace warpfit::xpcs {

constexpr int minFrames = 4;

/// The rings that a job names.
struct RingChoice {
    Numbers qs;            ///< none for the file's only ring, or for all of them
    bool isPlural = false; ///< written as a list, or as all
};

/// Which of a file's maps and frames a job fits, and what it says of the experiment.
struct SelectionSpec {
    bool isFlow = false;
    bool isHomodyneForm = false;
    double gap = 0;
    Located<std::array<double, 2>> frames; ///< the first and the last, from 1; a last of −1 is the file's
    Located<int> minLag;
    Located<Integers> badFrames; ///< from 1
    Located<RingChoice> rings;
    double qTolerance = 0;
    Located<std::optional<std::vector<std::array<double, 2>>>> angles; ///< ranges, in degrees
    bool fallsBackToAllAngles = false;
    Located<std::optional<double>> dt;
    std::optional<double> age; ///< the sample's, in seconds, at the file's first frame
};

/// A q-map that is an image of bin numbers, with the q and phi of each.
struct LabelImageSpec {
    InputList image;
    Located<Numbers> qs;
    Located<Numbers> phis; ///< none if all are 0
};

struct CorrelationSpec {
    std::string dataset;
    InputList qmap; ///< pySimpleMask's file, unless there is a `labelImage`
    std::optional<LabelImageSpec> labelImage;
    Located<bool> twoTime;
    bool multiTau = true;
};

/// All that an xpcs job says.
struct XpcsSpec {
    InputList input;
    std::optional<CorrelationSpec> correlation; ///< if the input is frames
    SelectionSpec selection;
    Located<std::optional<Model>> model; ///< none if frames are only to be correlated
    FitSpec fit;
    G2Spec g2;
    Json description; ///< the job's own words for its model and method, for the summary

    /// Whether its model is of whole two-time maps.
    [[nodiscard]] bool fitsMaps() const { return model.value && model.value != Model::G2; }
};

/// Throws InputError.
[[nodiscard]] XpcsSpec xpcsSpecOf(const Settings& settings);

/// Of the warnings of unused keys, those that name a parameter or the age. The other keys do no harm.
[[nodiscard]] std::vector<Warning> unusedParameters(const Settings& settings);

} // namespace warpfit::xpcs
