#pragma once

// A job's runs are the folders run-1, run-2 and so on in a folder that has its name.

#include <filesystem>
#include <string>
#include <vector>

namespace warpfit::ui {

/// A run that has a result, or a checkpoint to go on from.
struct EarlierRun {
    std::filesystem::path folder;
    std::string yaml; ///< with every default filled in and absolute paths
    bool isDone = false;
};

/// Makes the folder of the next run, from number `least` on, and notes which job file it is for. If that fails, the run
/// says why.
[[nodiscard]] std::filesystem::path makeRunFolder(const std::filesystem::path& parent, std::size_t least,
                                                  const std::filesystem::path& jobFile);

/// In order, and without those of another job file of the same name.
[[nodiscard]] std::vector<EarlierRun> earlierRuns(const std::filesystem::path& parent,
                                                  const std::filesystem::path& jobFile);

} // namespace warpfit::ui
