#pragma once

#include "core/analyses/xpcs/settings/fit_spec.h"
#include "core/analyses/xpcs/tasks/projection.h"

namespace warpfit::xpcs {

/// g2 = baseline + contrast·exp(−2·(rate·lag)^exponent), with the lag in frames.
struct StretchedDecay {
    enum Parameter : std::uint8_t { Baseline, Contrast, LogRate, Exponent, Count };

    Eigen::Vector4d parameters = Eigen::Vector4d::Zero();

    [[nodiscard]] double at(double lag) const;
    /// The derivatives with respect to the parameters. That for the contrast is the shape of the decay.
    [[nodiscard]] Eigen::Vector4d slopesAt(double lag) const;
    /// The integral of the shape over all lags.
    [[nodiscard]] double decayTime() const;
};

struct WeightedLags {
    Numbers lags;
    Numbers values;
    Numbers weights;
};

struct DecayFit {
    StretchedDecay decay;
    Eigen::Matrix4d curvature; ///< JᵀWJ
    Eigen::Matrix4d inverse;   ///< its pseudo-inverse among the free parameters
    double rss = 0;
    int freeCount = 0;
    bool hasConverged = false;
    bool isAtEdge = false; ///< whether the lags hold only the start of the decay, or only its end
    std::array<bool, StretchedDecay::Count> isFixed{};
    std::array<bool, StretchedDecay::Count> isAtBound{};
    std::array<bool, StretchedDecay::Count> isUndetermined{};
};

/// Weighted least squares, with no need for starting values. Gives nothing for fewer than five lags.
[[nodiscard]] std::optional<DecayFit> fitDecay(const WeightedLags& data, const G2Spec& spec);

} // namespace warpfit::xpcs
