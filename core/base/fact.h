#pragma once

#include <string>
#include <vector>

namespace warpfit {

/// One labelled line of a summary, as plain text.
struct Fact {
    std::string label;
    std::string value;
};

using Facts = std::vector<Fact>;

} // namespace warpfit
