#pragma once

#include "core/job/settings/document.h"

#include <optional>

namespace warpfit {

/// `text` with the value at `dottedKey` set, or removed if `value` is nothing. Only the lines of that value change,
/// so comments elsewhere stay; a layout too unusual for that is written afresh. Throws InputError for bad YAML.
[[nodiscard]] std::string editedYaml(const std::string& text, std::string_view dottedKey,
                                     const std::optional<Node>& value);

} // namespace warpfit
