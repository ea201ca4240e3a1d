#pragma once

#include "core/analyses/localize/spot_kernels.h"
#include "core/io/image_series.h"
#include "core/io/result.h"
#include "core/job/settings.h"

namespace warpfit::localize {

/// A job's data, opened, and all that fitting them needs.
struct LocalizeInput {
    ImageSeries series;
    IndexRange images;
    bool isMovie = false;
    SpotSetup setup;
    std::vector<InputRecord> maps;
    std::vector<std::string> warnings;
};

/// Whether `data.kind: auto` takes such images for a movie.
[[nodiscard]] bool looksLikeMovie(const ImageShape& shape);

/// Throws InputError if the files cannot be read, or do not suit the settings.
[[nodiscard]] LocalizeInput openInput(const Settings& settings);

} // namespace warpfit::localize
