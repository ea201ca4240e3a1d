#pragma once

#include "core/io/data/table.h"

#include <stop_token>

namespace warpfit::localize {

struct RingCorrelation {
    Table curve;                      ///< `frequency_per_nm` and `frc`
    double resolutionNm = notANumber; ///< NaN if the curve does not fall through 1/7
};

/// The Fourier ring correlation of the `kept` rows, which are among the `good` ones, in rising order. Blinks are linked
/// among all the good ones.
[[nodiscard]] RingCorrelation ringCorrelation(const Table& spots, const Integers& good, const Integers& kept,
                                              int threads, const std::stop_token& stop);

} // namespace warpfit::localize
