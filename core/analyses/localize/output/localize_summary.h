#pragma once

#include "core/analyses/localize/settings/spot_spec.h"
#include "core/base/fact.h"
#include "core/engine/progress.h"
#include "core/engine/stage.h"
#include "core/io/results/result.h"

#include <array>

namespace warpfit::localize {

/// Describes the movie or stack in which the spots were found.
struct Acquisition {
    bool isMovie = false;
    PsfModel model = PsfModel::Fixed;
    double pixelNm = 0; ///< NaN for another program's table that does not say
    std::array<double, 2> fieldNm{};
    IndexRange frames;

    /// Reads it from the `result` section of a summary.
    [[nodiscard]] static Acquisition of(const Json& own, const Table& spots);
    [[nodiscard]] bool hasDepth() const { return localize::hasDepth(model); }
    [[nodiscard]] int axes() const { return hasDepth() ? 3 : 2; }
};

/// The range from the first frame that has a spot to the last.
[[nodiscard]] IndexRange framesIn(const Table& spots);

/// The root mean square of the errors of x and y.
[[nodiscard]] Numbers lateralPrecision(const TableRows& spots);

/// What a summary says that the table does not.
struct RunDetails {
    Acquisition acquisition;
    std::int64_t images = 0;
    double noiseRatio = notANumber;
    double sigmaNm = notANumber;
    Json camera;
    double computeSeconds = notANumber;
};

/// Builds the summary's `result`, except for the entries that depend on the filter and the drift. Warns of values that
/// look wrong.
[[nodiscard]] Json summarizeFits(const Table& spots, const RunDetails& details, Progress& progress);
/// Fills in the count and the medians. `good` are the kept rows that are `ok`.
void summarizeKept(Result& result, const TableRows& good);

[[nodiscard]] Facts localizeHeadline(const Result& result);

} // namespace warpfit::localize
