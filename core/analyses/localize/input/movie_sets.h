#pragma once

#include "core/analyses/localize/settings/spot_spec.h"

namespace warpfit::localize {

/// A file, or the files that one acquisition was split into.
struct MovieSet {
    std::string name; ///< the first file's without its ending; no two sets have the same
    InputList files;
};

/// Throws InputError.
[[nodiscard]] std::vector<MovieSet> movieSetsOf(const ImageSpec& spec);

} // namespace warpfit::localize
