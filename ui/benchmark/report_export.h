#pragma once

#include "core/benchmark/measurements.h"

#include <filesystem>

namespace warpfit::ui {

/// Writes the report as PDF if the name ends so, else as HTML, and every timing as CSV and JSON beside it.
/// Safe off the GUI thread. Throws OutputError.
void exportReport(const Measurements& measurements, const std::filesystem::path& path);

} // namespace warpfit::ui
