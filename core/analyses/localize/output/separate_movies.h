#pragma once

// One result for several movies. Each of its tables has a `source` column, its files have their source's name in front,
// and its summary lists each source's own under `sources`.

#include "core/engine/stage.h"
#include "core/io/results/result.h"

namespace warpfit::localize {

struct NamedResult {
    std::string name;
    Result result; ///< whose summary is the analysis's own part
};

[[nodiscard]] std::string fileOfSource(const std::string& source, const std::string& file);

[[nodiscard]] Result joinedMovies(std::vector<NamedResult> movies);

/// The names of the sources in the analysis's own part of a summary. There are none for one movie.
[[nodiscard]] std::vector<std::string> sourcesOf(const Json& own);

/// The rows of a source, which follow each other.
[[nodiscard]] IndexRange rowsOfSource(const Table& table, const std::string& source);

/// The tables of one source of a finished result, with a summary that has only `result`.
[[nodiscard]] Result movieOf(const Result& joined, std::size_t source);

} // namespace warpfit::localize
