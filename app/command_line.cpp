#include "app/command_line.h"

#include "app/commands.h"
#include "app/console.h"
#include "app/workbench.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/job/settings/common_settings.h"
#include "core/job/settings_reference.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "core/io/results/checkpoint_file.h"
#include "core/job/slurm.h"
#include <iostream>

namespace warpfit {
namespace {

constexpr int badCommandLineStatus = 2;

int exitStatus(Outcome::Status status)
{
    switch (status) {
    case Outcome::Status::Done:
        return 0;
    case Outcome::Status::BadInput:
        return 1;
    case Outcome::Status::Cancelled:
        return interruptedStatus;
    case Outcome::Status::DeviceFailed:
    case Outcome::Status::CannotWrite:
    case Outcome::Status::InTheWay:
        break;
    }
    return 3;
}

/// The words of a command line. Each command uses some.
struct Arguments {
    std::string file;
    std::string folder;
    std::string example;
    std::vector<std::string> devices;
    std::vector<std::string> assignments;
    std::vector<std::string> workloads;
    std::vector<std::string> overlays;
    int threads = 0;
    ClusterOptions cluster;
    bool overwrite = false;
    bool resume = false;
    bool full = false;
    bool asJson = false;

    [[nodiscard]] std::vector<std::pair<std::string, Node>> overrides() const
    {
        std::vector<std::pair<std::string, Node>> values;
        for (const std::string& assignment : assignments) {
            const auto equals = assignment.find('=');
            values.emplace_back(assignment.substr(0, equals), parseValue(assignment.substr(equals + 1), "--set"));
        }
        if (!devices.empty())
            values.emplace_back(deviceKey, Node::plain(devices.back()));
        if (threads > 0)
            values.emplace_back(threadsKey, Node::plain(std::to_string(threads)));
        return values;
    }

    [[nodiscard]] Job job(const Workbench& workbench) const
    {
        JobText text = readJob(file);
        text.overrides = overrides();
        return checkJob(text, workbench);
    }

    [[nodiscard]] BenchmarkOptions benchmarkOptions() const
    {
        BenchmarkOptions options{
            .workloads = workloads, .threads = threads > 0 ? std::optional(threads) : std::nullopt, .full = full};
        if (!file.empty())
            options.job = readJob(file);
        for (const std::string& device : devices)
            options.devices.push_back(parseDeviceRequest(device).value_or(DeviceRequest{}));
        return options;
    }
};

std::string deviceProblem(const std::string& text)
{
    return parseDeviceRequest(text) ? "" : concat(inQuotes(text), " is not ", deviceRequestForms);
}

std::string assignmentProblem(const std::string& text)
{
    const auto equals = text.find('=');
    return equals != std::string::npos && equals > 0 ? ""
                                                     : concat(inQuotes(text), " is not of the form dotted.key=value");
}

template <class Items>
CLI::IsMember namedIn(const Items& items)
{
    std::set<std::string> names;
    for (const auto& item : items)
        names.insert(item.name);
    return CLI::IsMember(names);
}

/// Declares the commands, and after parsing has the chosen one.
class Commands {
public:
    Commands(CLI::App& app, const Workbench& workbench) : m_app(app), m_workbench(workbench) {}

    void declareRun(Peers* peers);
    void declareOthers();
    [[nodiscard]] const std::function<void()>& chosen() const { return m_chosen; }

    /// To add to the message of a run that ended early.
    [[nodiscard]] std::string hint(const Outcome& outcome) const
    {
        std::error_code ignored;
        const bool canResume =
            m_app.got_subcommand("run") && outcome.status != Outcome::Status::BadInput &&
            outcome.status != Outcome::Status::InTheWay &&
            std::filesystem::exists(std::filesystem::path(m_given.folder) / checkpointFileName, ignored);
        return canResume ? " The finished work is kept: go on with --resume." : "";
    }

private:
    CLI::App* add(const char* name, const char* description, const std::function<void()>& action)
    {
        return m_app.add_subcommand(name, description)->callback([this, action] {
            m_given.folder = pathFrom({}, m_given.folder); // a shell leaves the tilde in --output-dir=~/out
            m_chosen = action;
        });
    }

    void addJobOptions(CLI::App* to)
    {
        to->add_option("job", m_given.file, "A job file, or a result.h5 to run again")->required();
        to->add_option("--output-dir", m_given.folder, "Where the result goes")->type_name("DIR")->required();
        to->add_option("--set", m_given.assignments, "Override a key of the job")
            ->type_name("KEY=VALUE")
            ->allow_extra_args(false)
            ->check(assignmentProblem);
    }

    void addEngineOptions(CLI::App* to)
    {
        to->add_option("--device", m_given.devices, std::string(deviceRequestForms))
            ->type_name("D")
            ->allow_extra_args(false)
            ->check(deviceProblem);
        to->add_option("--threads", m_given.threads, "CPU threads to use")->check(CLI::Range(1, maxThreads));
    }

    void addJson(CLI::App* to) { to->add_flag("--json", m_given.asJson, "Print JSON alone"); }
    void declareSlurm();

    CLI::App& m_app;
    const Workbench& m_workbench;
    Arguments m_given;
    std::function<void()> m_chosen;
};

void Commands::declareRun(Peers* peers)
{
    CLI::App* run = add("run", "Run a job", [this, peers] {
        runCommand(m_workbench, m_given.job(m_workbench), {m_given.folder, m_given.overwrite, m_given.resume}, peers);
    });
    addJobOptions(run);
    addEngineOptions(run);
    run->add_flag("--resume", m_given.resume, "Finish this job in DIR, or do nothing if its result is there");
    run->add_flag("--overwrite", m_given.overwrite, "Replace an earlier result, or another job's checkpoint");
}

void Commands::declareSlurm()
{
    CLI::App* slurm = add("slurm", "Print an sbatch script that runs a job", [this] {
        std::cout << slurmScript(m_given.job(m_workbench), m_given.file, m_given.assignments, m_given.folder,
                                 m_given.cluster);
    });
    addJobOptions(slurm);
    for (const ClusterOptions::Field& field : ClusterOptions::fields()) {
        slurm->add_option("--" + field.name, m_given.cluster.*field.value, field.help)
            ->capture_default_str()
            ->check([&field](const std::string& text) { return field.problem(text); });
    }
    slurm
        ->add_option("--sbatch", m_given.cluster.others,
                     "Any other option, as in --sbatch=--constraint=a100; may be repeated")
        ->type_name("OPTION")
        ->allow_extra_args(false)
        ->check(ClusterOptions::problemOfOther);
    slurm->add_flag("--array", m_given.cluster.array, "A task for each input file, each with a folder in DIR");
}

void Commands::declareOthers()
{
    declareSlurm();
    addJson(add("devices", "Show the CPU and GPUs", [this] { devicesCommand(m_workbench, m_given.asJson); }));

    CLI::App* inspect = add("inspect", "Show what a data, job or result file holds",
                            [this] { inspectCommand(m_workbench, m_given.file, m_given.asJson); });
    inspect->add_option("file", m_given.file)->required();
    addJson(inspect);

    CLI::App* bench = add("bench", "Time the built-in workloads, or a job", [this] {
        benchCommand(m_workbench, m_given.benchmarkOptions(), m_given.overlays, m_given.folder, m_given.asJson);
    });
    bench->add_option("--workload", m_given.workloads, "May be repeated; all by default")
        ->check(namedIn(m_workbench.workloads()));
    addEngineOptions(bench);
    bench->add_option("--job", m_given.file, "Time this job from file to result, in the place of the workloads")
        ->type_name("JOB")
        ->excludes("--workload");
    bench->add_option("--overlay", m_given.overlays, "Another machine's bench.json, to show beside this one's")
        ->type_name("FILE")
        ->allow_extra_args(false);
    bench->add_flag("--full", m_given.full, "More sizes and timings");
    bench->add_option("--output-dir", m_given.folder, "Where report.html, bench.json and bench.csv go")
        ->type_name("DIR");
    addJson(bench);

    CLI::App* example = add("example", "List the built-in examples, or write one",
                            [this] { exampleCommand(m_workbench, m_given.example, m_given.folder); });
    CLI::Option* name = example->add_option("name", m_given.example)->check(namedIn(m_workbench.examples()));
    name->needs(example->add_option("--output-dir", m_given.folder, "Where job.yaml and its data go")
                    ->type_name("DIR")
                    ->needs(name));

    add("settings", "Print every job key, as Markdown", [this] { std::cout << settingsReference(m_workbench); });
}

} // namespace

Ending runCommandLine(int argc, char** argv, Peers* peers)
{
    const Workbench workbench = makeWorkbench();
    CLI::App app(peers ? "Shares a Warpfit job among the ranks of mpirun or srun."
                       : "Runs Warpfit's jobs without a display.",
                 peers ? "warpfit-mpi" : "warpfit-cli");
    app.set_version_flag("--version", concat(app.get_name(), " ", version()));
    app.require_subcommand(0, 1);
    Commands commands(app, workbench);
    commands.declareRun(peers);
    if (!peers)
        commands.declareOthers();
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return {app.exit(error) == 0 ? 0 : badCommandLineStatus};
    }
    if (!commands.chosen())
        return {badCommandLineStatus, app.help()};

    const Outcome outcome = attempt(commands.chosen());
    return {exitStatus(outcome.status), outcome.message + (outcome.isDone() ? "" : commands.hint(outcome))};
}

} // namespace warpfit
