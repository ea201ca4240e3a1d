#pragma once

// What is read from a file of arrays, as text to compare.

#include "tests/support/workspace.h"

namespace warpfit::test {

/// The name and slope of each curve through the origin, as "a=2; b=3", or else the error.
[[nodiscard]] std::string slopesOf(const Workspace& space, const std::string& keys);
/// The values of a dataset of a.h5, with "-" for a missing one.
[[nodiscard]] std::string valuesOf(const Workspace& space, const std::string& dataset);
/// The pixels of all frames, or else the error.
[[nodiscard]] std::string pixelsOf(const Workspace& space, const std::string& name, const std::string& dataset = {});

} // namespace warpfit::test
