#pragma once

#include "core/job/settings/schema.h"

namespace warpfit::dsp {

struct StepKind {
    std::string name;
    std::string example; ///< its keys, as a new step has them
    Schema schema;       ///< each key starts with the step's name
};

[[nodiscard]] const std::vector<StepKind>& stepKinds();

/// The job's `steps`.
[[nodiscard]] Setting stepsSetting(bool isAdvanced, const std::string& help);

/// One item of `steps`, as a mapping of the step's name to all its keys. Throws InputError.
[[nodiscard]] Node normalStep(const Node& item);

} // namespace warpfit::dsp
