#pragma once

// What the window shows of a job's input, before it is run.

#include "core/analyses/xpcs/input/selection.h"
#include "core/analyses/xpcs/output/xpcs_views.h"

#include <stop_token>

namespace warpfit::xpcs {

struct MapsPreview {
    std::vector<Bin> bins; ///< all of the file's
    Selection selection;   ///< of all its rings
    int shown = 0;         ///< among the file's maps
    /// One map, with the model at the job's starts; or one bin of a multi-tau result.
    std::variant<MapPair, Chart> content;
};

/// Previews the job's first file. The map shown is `wanted` if that is in one of the job's rings, or else the first
/// that is selected. Throws InputError or Cancelled.
[[nodiscard]] MapsPreview previewMaps(const XpcsSpec& spec, int wanted, const std::stop_token& stop);

struct FramesPreview {
    int height = 0;
    int width = 0;
    Numbers logMean; ///< log10 of the mean of some frames, by pixel; NaN where it is masked or dark
    Numbers bins;    ///< each pixel's dynamic bin; NaN where it is masked
    std::string description;
    std::vector<std::string> warnings;
};

/// Throws InputError or Cancelled.
[[nodiscard]] FramesPreview previewFrames(const XpcsSpec& spec, const CorrelationSpec& correlation,
                                          const std::stop_token& stop);

} // namespace warpfit::xpcs
