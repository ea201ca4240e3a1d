#include "app/commands.h"

#include "app/console.h"
#include "core/benchmark/benchmark_folder.h"
#include "core/benchmark/comparison.h"
#include "core/benchmark/overlay.h"
#include "core/benchmark/report.h"
#include "core/job/devices_report.h"
#include "core/job/inspect.h"

#include <iostream>

namespace warpfit {

void runCommand(const Workbench& workbench, const Job& job, const Destination& destination, Peers* peers)
{
    Result result;
    try {
        watch(
            [&](Progress& progress, const std::stop_token& stop) {
                result = runJob(job, destination, *workbench.gpus, progress, stop, peers);
            },
            peers);
    } catch (const AlreadyFinished&) {
        std::cout << destination.folder.string() << " already holds this job's result.\n";
        return;
    }
    if (peers && !peers->rankInfo().isFirst())
        return;

    Facts facts = job.analysis->headline(result);
    std::ranges::move(runFacts(result), std::back_inserter(facts));
    facts.push_back({"Result", destination.folder.string()});
    printFacts(facts);
}

void devicesCommand(const Workbench& workbench, bool asJson)
{
    const DevicesReport report = surveyDevices(workbench);
    if (asJson) {
        std::cout << jsonText(devicesJson(report));
        return;
    }
    std::cout << "cpu  " << report.cpu.name << '\n';
    printFacts(cpuFacts(report), "  ");
    for (std::size_t card = 0; card < report.survey.gpus.size(); ++card) {
        std::cout << '\n' << gpuId(report.survey.gpus[card]) << "  " << report.survey.gpus[card].name << '\n';
        printFacts(gpuFacts(report, card), "  ");
    }
    if (const auto problem = diagnosis(report.survey))
        std::cout << "\nEverything runs on the CPU. " << *problem << '\n';
}

void inspectCommand(const Workbench& workbench, const std::filesystem::path& file, bool asJson)
{
    const Json inspection = inspectFile(file, workbench);
    if (asJson)
        std::cout << jsonText(inspection);
    else
        printFacts(inspectionFacts(inspection));
}

void benchCommand(const Workbench& workbench, const BenchmarkOptions& options, const std::vector<std::string>& overlays,
                  const std::filesystem::path& folder, bool asJson)
{
    Measurements others;
    for (const std::string& file : overlays)
        others = overlaid(others, readOverlay(file));
    std::optional<BenchmarkFolder> output;
    if (!folder.empty())
        output.emplace(folder);
    BenchmarkMonitor monitor([&output](const Measurements& soFar) {
        if (output)
            output->store(soFar);
    });
    std::exception_ptr deviceFailure;
    try {
        watch([&](Progress& progress, const std::stop_token& stop) {
            if (output)
                progress.warn(output->warnings());
            runBenchmark(options, workbench, monitor, progress, stop);
        });
    } catch (const DeviceError&) {
        deviceFailure = std::current_exception();
    }
    const Measurements own = monitor.poll();
    const Measurements measurements = overlaid(own, others);
    if (asJson) {
        std::cout << jsonText(benchmarkJson(own));
    } else {
        printTable(comparisonTable(measurements));
        for (const std::string& remark : remarks(measurements))
            std::cout << remark << '\n';
    }
    if (output)
        output->store(own, benchmarkHtml(measurements));
    if (deviceFailure)
        std::rethrow_exception(deviceFailure);
}

void exampleCommand(const Workbench& workbench, const std::string& name, const std::filesystem::path& folder)
{
    Facts list;
    for (const Example& example : workbench.examples()) {
        list.push_back({example.name, example.description});
        if (example.name != name)
            continue;
        const std::filesystem::path job = writeExample(example, folder);
        std::cout << "Wrote " << job.string() << ". Run it with `warpfit-cli run`.\n";
        return;
    }
    printFacts(list);
}

} // namespace warpfit
