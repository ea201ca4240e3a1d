#pragma once

// The parts of a power job's values, for the form.

#include "core/job/settings/schema.h"

namespace warpfit::power {

/// A number, a design prior or `pilot`.
[[nodiscard]] Shape truthShape();
/// The same, or one for each treated arm.
[[nodiscard]] Shape effectShape();
/// One probability, or one for each look.
[[nodiscard]] Shape byLookShape();
/// The same, or a boundary.
[[nodiscard]] Shape thresholdShape();
/// One prior on an arm, or a mixture.
[[nodiscard]] Shape armPriorShape();

/// Lets `grid` and `scenarios` offer each setting that they can vary, under its label.
void describeVariations(Schema& schema);

} // namespace warpfit::power
