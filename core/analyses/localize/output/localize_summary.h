#pragma once

#include "core/analyses/localize/settings/spot_spec.h"
#include "core/base/fact.h"
#include "core/engine/progress.h"
#include "core/engine/stage.h"
#include "core/io/results/result.h"

#include <array>

namespace warpfit::localize {

/// What the spots were found in.
struct Acquisition {
    bool isMovie = false;
    PsfModel model = PsfModel::Fixed;
    double pixelNm = 0;
    std::array<double, 2> fieldNm{};
    IndexRange frames;

    /// From the summary's `result`.
    [[nodiscard]] static Acquisition of(const Json& own, const Table& spots);
    [[nodiscard]] bool hasDepth() const { return model == PsfModel::Astigmatic; }
};

/// From the first frame that has a spot to the last.
[[nodiscard]] IndexRange framesIn(const Table& spots);

/// The root mean square of the errors of x and y.
[[nodiscard]] Numbers lateralPrecision(const TableRows& spots);

/// What a summary says that the table does not.
struct RunDetails {
    Acquisition acquisition;
    std::int64_t images = 0;
    std::vector<float> noiseRatios;
    double computeSeconds = 0;
};

/// The summary's `result`, but for what the filter and the drift decide. Warns of what looks wrong in it.
[[nodiscard]] Json summarizeFits(const Table& spots, const RunDetails& details, Progress& progress);
/// Fills in the count and the medians. `good` are the kept rows that are `ok`.
void summarizeKept(Result& result, const TableRows& good);

[[nodiscard]] Facts localizeHeadline(const Result& result);

} // namespace warpfit::localize
