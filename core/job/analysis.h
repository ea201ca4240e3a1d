#pragma once

#include "core/base/fact.h"
#include "core/engine/dispatcher.h"
#include "core/io/results/result.h"
#include "core/job/settings/settings.h"
#include "core/job/workload.h"
#include "core/tables/data_table.h"

namespace warpfit {

/// A built-in job, with simulated data if it needs any.
struct Example {
    struct DataFile {
        std::string name;
        std::function<void(const std::filesystem::path&)> write;
    };

    std::string name;
    std::string title;
    std::string description;
    std::string job;
    std::vector<DataFile> data;
};

/// What an analysis hands back. The runner completes it and writes the files.
struct AnalysisOutput {
    Result result; ///< whose `summary` is the analysis's own part; it has a `job` only if that is more than was given
    std::int64_t items = 0; ///< fits or trials
    double readSeconds = 0;
    double computeSeconds = 0;
    std::optional<std::int64_t> batchItems; ///< of the main stage, where that was not the last
    bool usedMixedPrecision = false;
};

/// What an analysis makes of a data file.
struct Inspection {
    Json facts;
    bool isLikely = true;   ///< that the file was meant for it
    bool isCertain = false; ///< so that no other analysis need be offered
};

/// A job that stands for another program's file.
struct Translation {
    Node job;
    std::vector<std::string> warnings; ///< of how it differs
};

/// One kind of job. It splits its work into stages and never chooses a device or writes a result file.
class Analysis {
public:
    struct Identity {
        std::string name; ///< the value of `analysis`
        std::string title;
        std::string starterJob; ///< what a new job begins as
    };

    virtual ~Analysis() = default;

    [[nodiscard]] virtual Identity identity() const = 0;
    [[nodiscard]] virtual const Schema& schema() const = 0;
    /// Of a YAML file in `folder` that names no analysis, if it is of a program that this replaces. Throws InputError.
    [[nodiscard]] virtual std::optional<Translation> translate(const Node& /*file*/,
                                                               const std::filesystem::path& /*folder*/) const
    {
        return std::nullopt;
    }
    /// After `--set` has given `key` a value: makes the rest of the job, where that would overrule it, agree.
    virtual void followOverride(Node& /*job*/, const std::string& /*key*/) const {}
    /// Throws InputError for whatever is wrong with the job, as far as that shows without reading its data.
    virtual void check(const Settings& settings) const = 0;
    [[nodiscard]] virtual AnalysisOutput run(const Settings& settings, Dispatcher& dispatcher) const = 0;
    /// All that the job may write beside table.csv, result.h5 and summary.json.
    [[nodiscard]] virtual std::vector<std::string> extraFiles(const Settings& /*settings*/) const { return {}; }
    /// The answer, in a few lines.
    [[nodiscard]] virtual Facts headline(const Result& result) const = 0;

    /// The text of report.html; empty if the analysis writes none.
    [[nodiscard]] virtual std::string report(const Result& /*result*/) const { return {}; }

    [[nodiscard]] virtual std::vector<Example> examples() const = 0;
    /// The first is the analysis's typical work, which batch sizes are recommended for.
    [[nodiscard]] virtual std::vector<Workload> workloads() const = 0;
    /// How this analysis would read a data file; nothing if it takes no file of that format. Throws InputError.
    [[nodiscard]] virtual std::optional<Inspection> inspect(const std::filesystem::path& file,
                                                            const tables::ReadOptions& options) const = 0;
};

/// What a program is made of. `app` puts it together; nothing registers itself.
struct Workbench {
    std::vector<std::unique_ptr<Analysis>> analyses;
    std::unique_ptr<GpuRuntime> gpus;

    [[nodiscard]] const Analysis* find(std::string_view name) const;
    [[nodiscard]] std::vector<Example> examples() const;
    [[nodiscard]] std::vector<Workload> workloads() const;
};

/// Writes the example's job and data into `folder`, and returns the job's path. It replaces nothing, and leaves the
/// files that it wrote there before. Throws OutputError.
std::filesystem::path writeExample(const Example& example, const std::filesystem::path& folder);

} // namespace warpfit
