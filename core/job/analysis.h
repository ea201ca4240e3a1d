#pragma once

#include "core/base/fact.h"
#include "core/job/offers.h"
#include "core/job/settings/settings.h"
#include "core/job/task.h"
#include "core/job/workload.h"
#include "core/tables/read_options.h"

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

/// One kind of job: its settings, its tasks, and its examples and workloads.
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
    /// The task that the job asks for. Throws InputError for whatever is wrong with the job, as far as that shows
    /// without reading its data.
    [[nodiscard]] virtual std::unique_ptr<const Task> parse(const Settings& settings) const = 0;
    /// Warnings of the keys that the job gives but does not use.
    [[nodiscard]] virtual std::vector<Warning> unusedKeys(const Settings& settings) const
    {
        return settings.unusedKeys();
    }
    /// What the form can offer beside the values of the input, such as the model's parameters. Throws InputError.
    [[nodiscard]] virtual Offers offers(const Settings& /*settings*/) const { return {}; }
    /// The extra files of its tasks that would mislead beside a later result, and so go when that replaces theirs.
    /// Files that other jobs may name, such as a network or a camera's maps, are not among them.
    [[nodiscard]] virtual std::vector<std::string> companionFiles() const { return {}; }
    /// The answer, in a few lines.
    [[nodiscard]] virtual Facts headline(const Result& result) const = 0;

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
    [[nodiscard]] std::vector<std::string> companionFiles() const;
};

/// Writes the example's job and data into `folder`, and returns the job's path. It replaces nothing, and leaves the
/// files that it wrote there before. Throws OutputError.
std::filesystem::path writeExample(const Example& example, const std::filesystem::path& folder);

} // namespace warpfit
