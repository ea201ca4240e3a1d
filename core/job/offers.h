#pragma once

// The values that a form can offer for a job's settings, from the job's own data.

#include "core/job/settings/document.h"

#include <map>
#include <stop_token>

namespace warpfit {

struct Offer {
    std::string value;
    std::string label;
};

/// By the name that `Shape::offers` gives.
using Offers = std::map<std::string, std::vector<Offer>>;

/// From the start of the first file of a job's `input`: "columns", "tables", "datasets", and "labels of NAME" for each
/// column that has few values. Throws InputError or Cancelled.
[[nodiscard]] Offers offersOfInput(const Node& input, const std::filesystem::path& folder, const std::stop_token& stop);

} // namespace warpfit
