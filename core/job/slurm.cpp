#include "core/job/slurm.h"

#include "core/base/shell.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/job/settings/common_settings.h"

#include <re2/re2.h>
#include <set>

namespace warpfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* namePattern = R"(([\w.+@-]+(,[\w.+@-]+)*)?)";
constexpr const char* nameForm = "a name of letters, digits and . _ + @ -";

/// A checkpoint that ends where its HDF5 header says that the header does holds no work.
constexpr const char* beginning = R"sh(
work_kept() {
    local file=$folder/checkpoint.h5 size
    size=$(stat -c %s "$file" 2>/dev/null) && [ "$size" != "$(od -An -tu8 -j28 -N8 "$file" 2>/dev/null | xargs)" ] || size=0
    echo "$size"
}
kept_before=$(work_kept)

)sh";

constexpr const char* ending = R"sh( &
run=$!

# USR1 comes before the time limit.
out_of_time=
trap 'out_of_time=yes; kill -$stop "$run"' USR1
trap 'kill -$stop "$run"' TERM
until wait "$run"; status=$?; ! kill -0 "$run" 2>/dev/null; do :; done

if [ -n "$out_of_time" ] && { [ ! -e "$folder/summary.json" ] || [ -e "$folder/checkpoint.h5" ]; }; then
    if [ "$(work_kept)" = "$kept_before" ]; then
        echo "Out of time with no progress: this turn added nothing to the checkpoint, and nor would another. Allow more time." >&2
        exit 1
    fi
    echo "Out of time; the job goes back into the queue."
    exec scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
fi
exit "$status"
)sh";

/// mpirun would give all the ranks of a further node the cards of one. srun needs to be told how MPI's ranks meet.
constexpr const char* srunSetup = R"(if [ -z "$SLURM_MPI_TYPE" ] && srun --mpi=list 2>&1 | grep -q pmix; then
    export SLURM_MPI_TYPE=pmix
fi
)";

/// SLURM's forms are M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. It takes 0, UNLIMITED and INFINITE for no limit, for which
/// this gives 0.
std::int64_t secondsIn(const std::string& time)
{
    if (time.find_first_of("0123456789") != 0)
        return 0;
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
    for (const std::string& other : options.others) {
        if (const std::string problem = ClusterOptions::problemOfOther(other); !problem.empty())
            throw InputError({"Other options"}, problem + ".");
    }
    // SLURM may send the signal a minute early.
    if (const std::int64_t limit = secondsIn(options.time);
        limit > 0 && limit < std::stoi(options.signalSeconds) + 120) {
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

/// As [type:]count; empty for none.
std::string gpusOf(const ClusterOptions& options)
{
    if (options.gpus == "0" || options.gpus.ends_with(":0"))
        return {};
    return options.gpus.substr(options.gpus.starts_with("gpu:") ? 4 : 0);
}

/// sbatch splits its lines at spaces, and ends them at #.
std::string withQuotedValue(const std::string& option)
{
    std::string name;
    std::string value;
    return RE2::FullMatch(option, RE2(R"((--[\w-]+=)([^"']*[\s#][^"']*))", RE2::Latin1), &name, &value)
               ? concat(name, "\"", value, "\"")
               : option;
}

std::string launchOf(const ClusterOptions& options, const fs::path& programs)
{
    if (options.ranks == "1")
        return "stop=TERM # makes Warpfit save its work and end\n" + shellWord((programs / "warpfit-cli").string());
    const std::string stop =
        "stop=USR1 # makes the ranks save their work and end; on TERM, their launcher would kill them\n";
    const std::string program = shellWord((programs / "warpfit-mpi").string());
    if (gpusOf(options).empty())
        return concat(stop, "mpirun --bind-to none -n \"$SLURM_NTASKS\" ", program);
    // Left to itself, SLURM 22.05 binds no card at all if they are asked for by type.
    return concat(stop, srunSetup, "srun ",
                  options.threads.empty() ? "" : concat("--cpus-per-task=", options.threads, " "),
                  "--gpu-bind=per_task:", split(options.gpus, ':').back(), " ", program);
}

std::string directives(const fs::path& file, const ClusterOptions& options, std::size_t tasks)
{
    const std::string gpus = gpusOf(options);
    const bool isOneRank = options.ranks == "1";
    const std::vector<std::pair<std::string, std::string>> values{
        {"job-name", jobName(file)},
        {"partition", options.partition},
        {"account", options.account},
        {"qos", options.qos},
        {"ntasks", options.ranks},
        {"cpus-per-task", options.threads},
        {isOneRank ? "gres" : "gpus-per-task", isOneRank && !gpus.empty() ? "gpu:" + gpus : gpus},
        {"mem", options.memory},
        {"time", options.time},
        {"signal", "B:USR1@" + options.signalSeconds},
        {"array", options.array ? concat("0-", tasks - 1) : ""},
        {"open-mode", "append"}};
    std::string text = "#!/bin/bash\n";
    for (const auto& [name, value] : values)
        text += value.empty() ? "" : concat("#SBATCH --", name, "=", value, "\n");
    text += "#SBATCH --requeue\n";
    for (const std::string& other : options.others)
        text += concat("#SBATCH ", withQuotedValue(other), "\n");
    return text + "\n";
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

std::string ClusterOptions::problemOfOther(const std::string& text)
{
    return Field{.pattern = R"(--?[A-Za-z][^\x00-\x1f]*)", .form = "one option of sbatch, such as --constraint=a100"}
        .problem(text);
}

const std::vector<ClusterOptions::Field>& ClusterOptions::fields()
{
    using Options = ClusterOptions;
    static const std::vector<Field> all{
        {"partition", "Partition", "The queue to submit to", &Options::partition, namePattern, nameForm},
        {"account", "Account", "The account to charge", &Options::account, namePattern, nameForm},
        {"qos", "Quality of service", "The quality of service, such as long", &Options::qos, namePattern, nameForm},
        {"ranks", "Ranks", "Processes; more than one run warpfit-mpi", &Options::ranks, R"([1-9]\d{0,5})",
         "a whole number from 1"},
        {"threads", "Cores per rank", "CPU cores for each rank", &Options::threads, R"(([1-9]\d{0,2})?)",
         "a whole number from 1 to 999"},
        {"gpus", "GPUs per rank", "GPUs for each rank, such as 1 or a100:1", &Options::gpus,
         R"((gpu:)?([\w.+-]+:)?(0|[1-9]\d?))", "a number of GPUs up to 99, such as 1 or a100:1"},
        {"memory", "Memory per node", "Memory for each node, such as 16G", &Options::memory,
         R"((?i)(\d{1,9}([KMGT]B?)?)?)", "a size such as 16G"},
        {"time", "Time limit", "Of each turn in the queue, such as 4:00:00", &Options::time,
         R"((?i)(\d{1,4}-)?\d{1,6}(:\d{1,2}){0,2}|UNLIMITED|INFINITE)",
         "a time such as 30, 4:00:00 or 2-12, or 0 for no limit"},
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
    const std::vector<fs::path> inputs = options.array ? inputFilesOf(job.settings) : std::vector<fs::path>();
    if (options.array && inputs.empty())
        throw InputError({file.string()}, "an array has a task for each input file, but this job has no input.");
    const fs::path programs = options.programs.empty() ? programPath().parent_path() : fs::path(options.programs);

    std::string script = directives(file, options, inputs.size());
    script += options.array ? arrayLines(inputs, fs::absolute(folder))
                            : concat("folder=", shellWord(fs::absolute(folder).string()), "\n");
    script += beginning + launchOf(options, programs);
    script += concat(" run ", shellWord(fs::absolute(file).string()), " --output-dir \"$folder\" --resume");
    for (const std::string& assignment : assignments)
        script += concat(" --set ", shellWord(assignment));
    return concat(script, options.array ? R"( --set "input=${inputs[SLURM_ARRAY_TASK_ID]}")" : "",
                  gpusOf(options).empty() ? "" : " --device gpu", ending);
}

} // namespace warpfit
