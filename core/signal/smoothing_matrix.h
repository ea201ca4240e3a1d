#pragma once

#include "core/signal/settings/steps.h"

namespace warpfit::dsp {

/// What a linear smoothing step does to a curve with a given x, as a banded matrix S.
class SmoothingMatrix {
public:
    /// The step must be a Smoothing other than a median, and its window must not be longer than x.
    SmoothingMatrix(const Step& step, std::span<const double> x);

    /// Replace the values by S·values, or by Sᵀ·values.
    void apply(std::span<double> values) const;
    void applyTransposed(std::span<double> values) const;

private:
    std::size_t m_width;
    std::vector<std::size_t> m_firsts; ///< the first column of each row's band
    Numbers m_weights;
};

} // namespace warpfit::dsp
