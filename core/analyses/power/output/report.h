#pragma once

#include "core/io/files/vouched_files.h"
#include "core/io/results/result.h"

namespace warpfit::power {

constexpr const char* looksFileName = "looks.csv";
constexpr const char* armsFileName = "arms.csv";
constexpr const char* stressFileName = "stress.csv";

/// Adds report.html to the result's files. It is a page that needs no other file: the design in words, tables, plots, a
/// methods paragraph and the job.
void addReport(Result& result);

} // namespace warpfit::power
