#pragma once

#include "core/analyses/localize/simulation/simulator.h"
#include "core/job/run_job.h"
#include "tests/support/scripted_gpu.h"

#include <QTemporaryDir>

namespace warpfit::test {

/// A temporary folder to write files and run jobs in.
class Workspace {
public:
    explicit Workspace(Workbench bench = testWorkbench()) : workbench(std::move(bench)) {}

    [[nodiscard]] std::filesystem::path path(const std::string& name) const;
    void write(const std::string& name, std::string_view bytes) const;
    [[nodiscard]] std::string read(const std::string& name) const;
    /// The names in a folder, in order. Hidden ones are listed too, but for the list of what Warpfit wrote there.
    [[nodiscard]] std::string list(const std::string& folder) const;

    /// As .npy, or with the regions' placements as HDF5 if the name ends in .h5.
    void writeImages(const std::string& name, const localize::SimulatedImages& images) const;
    void writeFloats(const std::string& name, ImageShape shape, const std::vector<float>& values) const;

    /// Runs the job into the folder "out", with overrides like "seed=2". Throws what the run does.
    Result run(const std::string& yaml, const std::vector<std::string>& overrides = {}) const;
    /// The table.csv of such a run.
    [[nodiscard]] std::string tableOf(const std::string& yaml, const std::vector<std::string>& overrides = {}) const;

    /// Whether such a run gives the table.csv of the last one.
    [[nodiscard]] bool repeatsTable(const std::string& yaml, const std::vector<std::string>& overrides) const;

    Workbench workbench;

private:
    QTemporaryDir m_folder;
};

/// All of a result's warnings, as one text.
[[nodiscard]] std::string warningsOf(const Result& result);

/// The job for the real sCMOS movie among the reference data.
[[nodiscard]] std::string realMovieJob();
/// How many of the spots that Picasso found in that movie have one of ours within a pixel.
[[nodiscard]] int picassoSpotsFound(const TableRows& spots);
/// The rows of a CSV file of numbers that has one header line.
[[nodiscard]] std::vector<Numbers> readNumberRows(const std::filesystem::path& path);

} // namespace warpfit::test
