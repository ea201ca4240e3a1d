#include "ui/shell/earlier_runs.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/files/vouched_files.h"
#include "core/io/results/checkpoint_file.h"
#include "core/io/results/result_file.h"
#include "core/io/results/result_store.h"
#include "core/job/run_job.h"

namespace warpfit::ui {
namespace {

namespace fs = std::filesystem;

/// The hidden file that names a run's job file. It is beside the run's folder, which is removed if the run leaves
/// nothing.
fs::path noteOf(const fs::path& folder)
{
    return folder.parent_path() / concat(".", folder.filename().string());
}

/// A job file that is gone may have been moved, so its runs are anyone's of that name.
bool isAnothersRun(const fs::path& folder, const fs::path& jobFile)
{
    std::string named;
    std::getline(std::ifstream(noteOf(folder)), named, '\0');
    std::error_code ignored;
    return fs::exists(named, ignored) && !fs::equivalent(named, jobFile, ignored);
}

} // namespace

fs::path makeRunFolder(const fs::path& parent, std::size_t least, const fs::path& jobFile)
{
    // Making the folder claims its name, among queued runs and other windows alike.
    std::error_code failure;
    fs::create_directories(parent, failure);
    for (std::size_t number = least;; ++number) {
        fs::path folder = parent / concat("run-", number);
        if (fs::create_directory(folder, failure) || failure) {
            std::ofstream(noteOf(folder)) << (jobFile.empty() ? "" : fs::absolute(jobFile).native());
            return folder;
        }
    }
}

std::vector<EarlierRun> earlierRuns(const fs::path& parent, const fs::path& jobFile)
{
    std::vector<EarlierRun> runs;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
        const fs::path& folder = entry.path();
        if (!folder.filename().native().starts_with("run-") || isAnothersRun(folder, jobFile))
            continue;
        static_cast<void>(attempt([&] { // a run with neither file, or a damaged one, is left out
            const bool isDone = fs::exists(folder / summaryFileName);
            runs.push_back({folder,
                            isDone ? readResultJob(folder / resultFileName)
                                   : CheckpointFile(folder / checkpointFileName).header().job,
                            isDone});
        }));
    }
    std::ranges::sort(runs, inNaturalOrder, &EarlierRun::folder);
    return runs;
}

} // namespace warpfit::ui
