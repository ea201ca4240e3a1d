#pragma once

#include "core/io/results/result.h"

#include <cmath>

namespace warpfit::test {

/// Each trial's P(θ > margin), from a power run with `store: true`.
inline Numbers storedProbabilities(const Result& result)
{
    const NumericArray& stored = *result.longArrays.at("trials/p_above_margin1_arm1").values;
    Numbers values(stored.info().length);
    stored.read({0, 1}, {0, stored.info().length}, values.data());
    return values;
}

struct Differences {
    double mean = 0;
    double worst = 0;
};

/// Absolute, and NaN if any value is.
inline Differences differences(const Numbers& a, const Numbers& b)
{
    Differences found;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const double difference = std::abs(a[i] - b.at(i));
        found.mean += difference / static_cast<double>(a.size());
        found.worst = std::isnan(difference) ? difference : std::max(found.worst, difference);
    }
    return found;
}

} // namespace warpfit::test
