#pragma once

// Judging a file's separator from its numbers, never from its name or the locale.

#include "core/tables/columns/found_table.h"

namespace warpfit::tables {

/// The separator that makes numbers of the most digits. `start` is the file and the text's first line.
[[nodiscard]] char judgeSeparator(std::string_view text, const Place& start, const ReadOptions& options);

/// Gives a problem to each table of one column whose decimal commas could as well separate two.
void doubtLoneColumns(FoundTables& found);

/// Takes a character, or its name: tab, comma, semicolon, pipe, space.
[[nodiscard]] std::optional<char> parseSeparator(std::string_view text);
[[nodiscard]] std::string separatorName(char separator);

} // namespace warpfit::tables
