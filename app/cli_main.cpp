#include "app/commands.h"
#include "app/console.h"
#include "app/workbench.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/job/common_settings.h"
#include "core/job/settings_reference.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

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
    bool overwrite = false;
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

/// Declares the commands. Parsing leaves the chosen one in `command`.
void declare(CLI::App& app, const Workbench& workbench, Arguments& given, std::function<void()>& command)
{
    const auto add = [&](const char* name, const char* description, const std::function<void()>& action) {
        return app.add_subcommand(name, description)->callback([&command, action] { command = action; });
    };
    const auto addEngineOptions = [&given](CLI::App* to) {
        to->add_option("--device", given.devices, std::string(deviceRequestForms))
            ->type_name("D")
            ->allow_extra_args(false)
            ->check(deviceProblem);
        to->add_option("--threads", given.threads, "CPU threads to use")->check(CLI::Range(1, mostThreads));
    };
    const auto addJson = [&given](CLI::App* to) { to->add_flag("--json", given.asJson, "Print JSON alone"); };

    CLI::App* run = add("run", "Run a job", [&] {
        runCommand(workbench, given.file, given.overrides(), {given.folder, given.overwrite});
    });
    run->add_option("job", given.file, "A job file, or a result.h5 to run again")->required();
    run->add_option("--output-dir", given.folder, "Where the result goes")->type_name("DIR")->required();
    addEngineOptions(run);
    run->add_option("--set", given.assignments, "Override a key of the job")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false)
        ->check(assignmentProblem);
    run->add_flag("--overwrite", given.overwrite, "Replace an earlier result");

    addJson(add("devices", "Show the CPU and GPUs", [&] { devicesCommand(workbench, given.asJson); }));

    CLI::App* inspect = add("inspect", "Show what a data, job or result file holds",
                            [&] { inspectCommand(workbench, given.file, given.asJson); });
    inspect->add_option("file", given.file)->required();
    addJson(inspect);

    CLI::App* bench = add("bench", "Time the built-in workloads, or a job", [&] {
        benchCommand(workbench, given.benchmarkOptions(), given.overlays, given.folder, given.asJson);
    });
    bench->add_option("--workload", given.workloads, "May be repeated; all by default")
        ->check(namedIn(workbench.workloads()));
    addEngineOptions(bench);
    bench->add_option("--job", given.file, "Time this job from file to result, in the place of the workloads")
        ->type_name("JOB")
        ->excludes("--workload");
    bench->add_option("--overlay", given.overlays, "Another machine's bench.json, to show beside this one's")
        ->type_name("FILE")
        ->allow_extra_args(false);
    bench->add_flag("--full", given.full, "More sizes and timings");
    bench->add_option("--output-dir", given.folder, "Where report.html, bench.json and bench.csv go")->type_name("DIR");
    addJson(bench);

    CLI::App* example = add("example", "List the built-in examples, or write one",
                            [&] { exampleCommand(workbench, given.example, given.folder); });
    CLI::Option* name = example->add_option("name", given.example)->check(namedIn(workbench.examples()));
    name->needs(example->add_option("--output-dir", given.folder, "Where job.yaml and its data go")
                    ->type_name("DIR")
                    ->needs(name));

    add("settings", "Print every job key, as Markdown", [&] { std::cout << settingsReference(workbench); });
}

int runCommandLine(int argc, char** argv)
{
    const Workbench workbench = makeWorkbench();
    CLI::App app("Runs Warpfit's jobs without a display.", "warpfit-cli");
    app.set_version_flag("--version", "warpfit-cli " + version());
    app.require_subcommand(0, 1);
    Arguments given;
    std::function<void()> command;
    declare(app, workbench, given, command);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : badCommandLineStatus;
    }
    if (!command) {
        std::cerr << app.help();
        return badCommandLineStatus;
    }

    const Outcome outcome = attempt(command);
    if (!outcome.isDone())
        std::cerr << outcome.message << '\n';
    return exitStatus(outcome.status);
}

} // namespace
} // namespace warpfit

int main(int argc, char** argv) // NOLINT(bugprone-exception-escape): only a slip in declaring the commands could
{
    warpfit::handleSignals();
    return warpfit::runCommandLine(argc, argv);
}
