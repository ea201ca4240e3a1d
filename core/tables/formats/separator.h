#pragma once

// Judging a file's separator and decimal mark from its numbers, never from its name or the locale.

#include "core/tables/columns/table_builder.h"

#include <functional>

namespace warpfit::tables {

/// The separator that makes numbers of the most digits. `start` is the file and the text's first line.
[[nodiscard]] char judgeSeparator(std::string_view text, const Place& start);

[[nodiscard]] char judgeDecimal(const Evidence& evidence, char separator);

/// Calls `read` with the decimal mark in the file's options, or else with `guess`, and again if its findings say
/// otherwise. Adds the tables and warnings to `file`, with one if the mark is in doubt.
void readWithBestDecimal(TableFile& file, const std::string& source, char guess,
                         const std::function<FoundTables(char decimal)>& read);

} // namespace warpfit::tables
