#pragma once

#include "core/job/analysis.h"

namespace warpfit {

/// A job as it was written, with what the command line or the toolbar puts over it.
struct JobText {
    std::string yaml;
    std::string source;           ///< its file, for messages
    std::filesystem::path folder; ///< that its paths are relative to
    std::vector<std::pair<std::string, Node>> overrides;
    std::vector<InputRecord> earlierInputs; ///< what it read last time, if it comes from a result
};

/// Reads a job file, or the job inside a result.h5. Throws InputError.
[[nodiscard]] JobText readJob(const std::filesystem::path& path);

/// A job that has passed every check that needs no data.
struct Job {
    const Analysis* analysis;
    Settings settings;
    std::shared_ptr<const Task> task;
    std::vector<std::string> warnings;
    std::vector<InputRecord> earlierInputs;
    std::vector<std::string> staleFiles; ///< that an earlier result of any analysis may have left in its folder

    /// The same job with other settings. Throws InputError.
    [[nodiscard]] Job with(Settings changed) const;
};

/// The job that the text is, or stands for if it is another program's; then it has warnings. Throws InputError.
[[nodiscard]] Translation parseJob(const JobText& text, const Workbench& workbench);

/// The analysis that a parsed job names. Throws InputError.
[[nodiscard]] const Analysis& analysisOf(const Node& job, const Workbench& workbench);
/// Parses the job into its task. Where it names one of `arrays` as an input, that array is read and not a file; its
/// values must outlive the job. Throws InputError.
[[nodiscard]] Job checkJob(const JobText& text, const Workbench& workbench, NamedArrays arrays = {});

} // namespace warpfit
