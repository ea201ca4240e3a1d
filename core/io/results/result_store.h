#pragma once

#include "core/io/files/output_folder.h"
#include "core/io/results/result.h"

#include <stop_token>

namespace warpfit {

constexpr const char* resultFileName = "result.h5";
constexpr const char* tableFileName = "table.csv";

/// The digest of the job whose result the folder holds, if it holds a finished one.
[[nodiscard]] std::optional<std::string> finishedJobIn(const OutputFolder& folder);

/// The files of a result that is yet to come.
class ResultStore {
public:
    /// `extraFiles` are those that the job writes beside the three of every result, and `inputs` those that it reads.
    /// `staleFiles` are those of an earlier result that go when this one replaces it.
    /// Throws InTheWay if one of the result's names is taken by an input, or by a file that is not an earlier result's.
    ResultStore(OutputFolder& folder, const std::vector<std::string>& extraFiles, std::vector<std::string> staleFiles,
                std::vector<std::filesystem::path> inputs);

    /// Throws InTheWay if it would replace any file. Otherwise nothing of an earlier result will be cleared away
    /// either.
    void requireNoEarlierResult();

    /// Writes table.csv, result.h5, the other files that the result has, and summary.json. Nothing in the folder
    /// changes until all are complete and `lastCheck` has not thrown, and summary.json appears last. Adds the time
    /// taken to the summary's `timing`.
    void store(
        Result& result, int threads, const std::stop_token& stop, const std::function<void()>& lastCheck = [] {});

private:
    [[nodiscard]] bool isInput(const std::string& name) const;
    void requireNoInput(const std::string& name) const;
    /// summary.json is the last of `files`.
    void publish(const std::vector<PendingFile*>& files);

    OutputFolder& m_folder;
    std::vector<std::string> m_names;
    std::vector<std::string> m_staleFiles;
    std::vector<std::filesystem::path> m_inputs;
};

} // namespace warpfit
