#pragma once

#include "core/io/images/nd2/nd2_records.h"
#include "core/io/images/planes.h"

namespace warpfit {

/// The layout of an ND2 file's planes, by the loops of its experiment. Each of its `images` holds all its `channels`.
[[nodiscard]] PlaneLayout layoutOfExperiment(const Nd2Record& experiment, std::int64_t images, int channels);

/// The names that a picture's metadata give its channels, in UTF-16. There are none unless they list all `channels`.
[[nodiscard]] std::vector<std::string> channelNamesOfPicture(const Nd2Record& picture, int channels);

} // namespace warpfit
