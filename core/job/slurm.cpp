#include "core/job/slurm.h"

#include "core/base/shell.h"
#include "core/base/system.h"
#include "core/base/text.h"

#include <re2/re2.h>
#include <set>

namespace warpfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* namePattern = R"(([\w.+@-]+(,[\w.+@-]+)*)?)";
constexpr const char* nameForm = "a name of letters, digits and . _ + @ -";

constexpr const char* ending = R"( &
run=$!

# USR1 comes before the time limit. TERM makes Warpfit save its work and stop.
out_of_time=
trap 'out_of_time=yes; kill -TERM "$run"' USR1
trap 'kill -TERM "$run"' TERM
until wait "$run"; status=$?; ! kill -0 "$run" 2>/dev/null; do :; done

if [ -n "$out_of_time" ] && [ ! -e "$folder/summary.json" ]; then
    echo "Out of time; the job goes back into the queue."
    exec scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
fi
exit "$status"
)";

/// SLURM's forms are M, M:S, H:M:S, D-H, D-H:M and D-H:M:S.
std::int64_t secondsIn(const std::string& time)
{
    const std::vector<std::string> halves = split(time, '-');
    const std::vector<std::string> parts = split(halves.back(), ':');
    std::int64_t seconds = halves.size() > 1 ? 86400 * std::stoll(halves.front()) : 0;
    std::int64_t unit = halves.size() > 1 || parts.size() == 3 ? 3600 : 60;
    for (const std::string& part : parts) {
        seconds += unit * std::stoll(part);
        unit /= 60;
    }
    return seconds;
}

void check(const ClusterOptions& options)
{
    for (const ClusterOptions::Field& field : ClusterOptions::fields()) {
        if (const std::string problem = field.problem(options.*field.value); !problem.empty())
            throw InputError({field.label}, problem + ".");
    }
    // SLURM may send the signal a minute early.
    if (secondsIn(options.time) < std::stoi(options.signalSeconds) + 120) {
        throw InputError({"Time limit"},
                         concat(options.time, " leaves no time to work before the signal, which comes ",
                                options.signalSeconds, " s earlier. Allow two minutes more than that."));
    }
}

std::string jobName(const fs::path& file)
{
    std::string name = file.stem().string().substr(0, 60);
    RE2::GlobalReplace(&name, RE2(R"([^\w.-]+)", RE2::Latin1), "_");
    return "warpfit-" + name;
}

std::string directives(const fs::path& file, const ClusterOptions& options, std::size_t tasks)
{
    const bool hasGpus = options.gpus != "0";
    const bool isOneRank = options.ranks == "1";
    const std::vector<std::pair<std::string, std::string>> values{
        {"job-name", jobName(file)},
        {"partition", options.partition},
        {"account", options.account},
        {"ntasks", options.ranks},
        {"cpus-per-task", options.threads},
        {isOneRank ? "gres" : "gpus-per-task", hasGpus ? concat(isOneRank ? "gpu:" : "", options.gpus) : ""},
        {"mem", options.memory},
        {"time", options.time},
        {"signal", "B:USR1@" + options.signalSeconds},
        {"array", options.array ? concat("0-", tasks - 1) : ""},
        {"open-mode", "append"}};
    std::string text = "#!/bin/bash\n";
    for (const auto& [name, value] : values)
        text += value.empty() ? "" : concat("#SBATCH --", name, "=", value, "\n");
    return text + "#SBATCH --requeue\n\n";
}

/// The lines that give each task of an array its input and its folder, which is named after that.
std::string arrayLines(const std::vector<fs::path>& inputs, const fs::path& folder)
{
    std::set<fs::path> stems;
    for (const fs::path& input : inputs)
        stems.insert(input.stem());
    std::string files = "inputs=(\n";
    std::string names = "names=(\n";
    for (int number = 0; const fs::path& input : inputs) {
        const std::string name =
            concat(stems.size() < inputs.size() ? concat(++number, "-") : "", input.stem().string());
        files += concat("    ", shellWord(inlineYaml(Node::string(fs::absolute(input).string()))), "\n");
        names += concat("    ", shellWord(name), "\n");
    }
    return concat(files, ")\n", names, ")\nfolder=", shellWord(folder.string()), "/${names[SLURM_ARRAY_TASK_ID]}\n");
}

} // namespace

std::string ClusterOptions::Field::problem(const std::string& text) const
{
    return RE2::FullMatch(text, RE2(pattern, RE2::Latin1)) ? "" : concat(inQuotes(text), " is not ", form);
}

const std::vector<ClusterOptions::Field>& ClusterOptions::fields()
{
    using Options = ClusterOptions;
    static const std::vector<Field> all{
        {"partition", "Partition", "The queue to submit to", &Options::partition, namePattern, nameForm},
        {"account", "Account", "The account to charge", &Options::account, namePattern, nameForm},
        {"ranks", "Ranks", "Processes; more than one run warpfit-mpi", &Options::ranks, R"([1-9]\d{0,5})",
         "a whole number from 1"},
        {"threads", "Cores per rank", "CPU cores for each rank", &Options::threads, R"(([1-9]\d{0,2})?)",
         "a whole number from 1 to 999"},
        {"gpus", "GPUs per rank", "GPUs for each rank", &Options::gpus, R"(0|[1-9]\d?)", "a whole number from 0 to 99"},
        {"memory", "Memory per node", "Memory for each node, such as 16G", &Options::memory, R"((\d{1,9}[KMGT]?)?)",
         "a size such as 16G"},
        {"time", "Time limit", "Of each turn in the queue, such as 4:00:00", &Options::time,
         R"((\d{1,4}-)?\d{1,6}(:\d{1,2}){0,2})", "a time such as 30, 4:00:00 or 2-12"},
        {"signal", "Signal before the limit (s)", "Seconds before the limit at which the run saves its work",
         &Options::signalSeconds, R"([1-9]\d{0,3})", "a whole number from 1 to 9999"},
        {"programs", "Folder of the programs",
         "Where warpfit-cli and warpfit-mpi are on the nodes; by default, as here", &Options::programs, R"([^\n]*)",
         "a path"}};
    return all;
}

std::string slurmScript(const Job& job, const fs::path& file, const std::vector<std::string>& assignments,
                        const fs::path& folder, const ClusterOptions& options)
{
    check(options);
    if (options.array && !job.settings.has("input"))
        throw InputError({file.string()}, "an array has a task for each input file, but this job has no input.");
    const std::vector<fs::path> inputs = options.array ? job.settings.files("input") : std::vector<fs::path>();
    const fs::path programs = options.programs.empty() ? programPath().parent_path() : fs::path(options.programs);

    std::string script = directives(file, options, inputs.size());
    script += options.array ? arrayLines(inputs, fs::absolute(folder))
                            : concat("folder=", shellWord(fs::absolute(folder).string()), "\n");
    script += options.ranks == "1" ? shellWord((programs / "warpfit-cli").string())
                                   : concat("mpirun --bind-to none -n \"$SLURM_NTASKS\" ",
                                            shellWord((programs / "warpfit-mpi").string()));
    script += concat(" run ", shellWord(fs::absolute(file).string()), " --output-dir \"$folder\" --resume");
    for (const std::string& assignment : assignments)
        script += concat(" --set ", shellWord(assignment));
    return concat(script, options.array ? R"( --set "input=${inputs[SLURM_ARRAY_TASK_ID]}")" : "",
                  options.gpus == "0" ? "" : " --device gpu", ending);
}

} // namespace warpfit
