#pragma once

#include "core/analyses/power/neural/network.h"
#include "core/io/data/json.h"
#include "core/io/files/pending_file.h"

namespace warpfit::power {

constexpr const char* networkFileName = "network.h5";
constexpr int networkFormatVersion = 1;
/// The Kolmogorov distance at which a calibration still passes.
constexpr double maxCalibrationError = 0.01;

/// What network.h5 holds.
struct TrainedNetwork {
    Network<float> network;
    std::string job; ///< the YAML of the job that trained it
    double ks = 1;

    [[nodiscard]] bool passed() const { return ks <= maxCalibrationError; }
    [[nodiscard]] Json calibration() const { return {{"ks", ks}, {"passed", passed()}}; }
    /// A checksum of the network's parameters and scaling, `job` and `ks`.
    [[nodiscard]] std::string checksum() const;
};

/// Throws OutputError.
void writeNetworkFile(PendingFile& file, const TrainedNetwork& trained);
/// Throws InputError.
[[nodiscard]] TrainedNetwork readNetworkFile(const std::filesystem::path& path);

} // namespace warpfit::power
