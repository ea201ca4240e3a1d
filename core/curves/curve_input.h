#pragma once

#include "core/curves/curve_labels.h"
#include "core/curves/pixel_stack.h"
#include "core/curves/point_filter.h"
#include "core/curves/settings/curve_spec.h"
#include "core/engine/performance.h"

#include <stop_token>

namespace warpfit::curves {

/// Where the points of a job's curves go as they are read.
class PointSink {
public:
    virtual ~PointSink() = default;

    /// A longer row of an array comes in parts.
    [[nodiscard]] virtual std::int64_t maxPointsAtOnce() const = 0;
    /// Says that so many more values are coming. Returns the memory that all will then need.
    [[nodiscard]] virtual double bytesNeeded(double values) = 0;
    virtual void add(const RawCurve& curve, const PointFilter::Kept& kept) = 0;
    /// The points so far, if it holds them so.
    [[nodiscard]] virtual const CurveSet* curves() const { return nullptr; }
};

/// Reads at least one curve, from `stack` if the input is one. Throws InputError or Cancelled.
[[nodiscard]] CurveLabels readPoints(const CurveSpec& spec, PointRules rules, const Performance& performance,
                                     PointSink& sink, const std::stop_token& stop, const PixelStack* stack = nullptr);

struct CurveInput : CurveLabels {
    CurveSet curves;
};

/// The same, into memory.
[[nodiscard]] CurveInput readCurves(const CurveSpec& spec, PointRules rules, const Performance& performance,
                                    const std::stop_token& stop, const PixelStack* stack = nullptr);

} // namespace warpfit::curves
