#pragma once

#include "core/job/settings/schema.h"

namespace warpfit::localize {

/// The keys of `analysis: localize`.
[[nodiscard]] const Schema& localizeSchema();

} // namespace warpfit::localize
