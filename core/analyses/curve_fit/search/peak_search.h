#pragma once

#include "core/analyses/curve_fit/fitting/curve_batch.h"

namespace warpfit::curve_fit {

/// Finds the peaks of a spectrum one after another, for the built-in model `peaks`. It is for one thread.
class PeakSearch {
public:
    explicit PeakSearch(const FitSpec& spec);

    /// Gives a start to the parameters of `point` that are not `known`. A centre that is known keeps its peak.
    void findStart(CurveBatch& batch, int curve, const formula::Leaves& known, double* point);
    /// How many peaks each lower the rss by over 25 times the noise's variance.
    [[nodiscard]] int countPeaks(CurveBatch& batch, int curve);

private:
    class Spectrum;

    [[nodiscard]] const CurveModel& modelOf(std::size_t peaks);

    FitSpec m_spec; ///< with no settings of its parameters
    std::vector<std::unique_ptr<const CurveModel>> m_models;
};

} // namespace warpfit::curve_fit
