#pragma once

#include "core/analyses/localize/settings/postprocess_spec.h"
#include "core/io/results/result.h"

namespace warpfit::localize {

/// The least and the most that a row may have, by column. An open end is infinite.
using SpotFilter = std::map<std::string, std::array<double, 2>>;

[[nodiscard]] SpotFilter filterOf(const PostprocessSpec& spec);
/// Throws InputError if the filter has a column that the model leaves empty.
void checkFilter(const PostprocessSpec& spec, PsfModel model);

/// The rows that pass the filter. With `onlyOk`, their status must also be `ok`.
[[nodiscard]] Integers passingRows(const Table& spots, const SpotFilter& filter, bool onlyOk);

} // namespace warpfit::localize
