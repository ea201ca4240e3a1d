#pragma once

// Spots in other programs' conventions. Each throws OutputError.

#include "core/analyses/localize/output/localize_summary.h"
#include "core/io/files/pending_file.h"

namespace warpfit::localize {

void writePicassoSpots(PendingFile& file, const TableRows& spots, const Acquisition& acquisition);
/// The .yaml file that Picasso needs beside them.
void writePicassoInfo(PendingFile& file, const Acquisition& acquisition);
void writeThunderstormTable(PendingFile& file, const TableRows& spots, const Acquisition& acquisition);

} // namespace warpfit::localize
