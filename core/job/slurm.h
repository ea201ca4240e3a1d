#pragma once

#include "core/job/job.h"

namespace warpfit {

/// What to ask of a SLURM cluster. Empty texts are left to its defaults.
struct ClusterOptions {
    /// One of the texts, as the command line and the window offer it.
    struct Field {
        std::string name; ///< "partition"
        std::string label;
        std::string help;
        std::string ClusterOptions::*value;
        const char* pattern; ///< that a value must match
        const char* form;    ///< the same in words

        /// What is wrong with `text` as its value; empty if nothing is.
        [[nodiscard]] std::string problem(const std::string& text) const;
    };

    std::string partition;
    std::string account;
    std::string qos;
    std::string ranks = "1";
    std::string threads;
    std::string gpus = "0";
    std::string memory;
    std::string time = "4:00:00";
    std::string signalSeconds = "120";
    std::string programs;
    bool array = false;              ///< a task for each input file
    std::vector<std::string> others; ///< options for sbatch, as it takes them

    /// What is wrong with `text` as one of `others`; empty if nothing is.
    [[nodiscard]] static std::string problemOfOther(const std::string& text);

    [[nodiscard]] static const std::vector<Field>& fields();
};

/// An sbatch script that runs `job`, which is `file` with the `assignments` of --set, into `folder`. It stops the run
/// shortly before the time limit, and requeues it to be resumed. Throws InputError.
[[nodiscard]] std::string slurmScript(const Job& job, const std::filesystem::path& file,
                                      const std::vector<std::string>& assignments, const std::filesystem::path& folder,
                                      const ClusterOptions& options);

} // namespace warpfit
