#pragma once

#include "core/base/fact.h"
#include "core/engine/progress.h"
#include "core/io/result.h"

#include <array>

namespace warpfit::localize {

/// What a summary says that the table does not.
struct RunDetails {
    bool isMovie = false;
    std::string model;
    std::int64_t images = 0;
    double pixelNm = 0;
    std::array<double, 2> fieldNm{};
    std::vector<float> noiseRatios;
    double computeSeconds = 0;
};

/// The summary's `result`. Warns of what looks wrong in it.
[[nodiscard]] Json summarize(const Result& result, const RunDetails& details, Progress& progress);

[[nodiscard]] Facts localizeHeadline(const Result& result);

} // namespace warpfit::localize
