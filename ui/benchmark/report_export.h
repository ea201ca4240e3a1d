#pragma once

#include "core/benchmark/measurements.h"

#include <filesystem>

namespace warpfit::ui {

/// Writes the report as PDF if the name ends so, else as HTML, and every timing of `own` as CSV and JSON beside it.
/// Safe off the GUI thread. Throws OutputError.
void exportReport(const Measurements& own, const Measurements& others, const std::filesystem::path& path);

} // namespace warpfit::ui
