#include "core/job/run_job.h"

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/engine/simd.h"
#include "core/io/result_store.h"
#include "core/job/common_settings.h"

namespace warpfit {
namespace {

Json deviceJson(const DeviceRecord& record, const Performance& performance)
{
    const bool onCpu = record.device.kind == DeviceKind::Cpu;
    return {{"kind", onCpu ? "cpu" : "gpu"},  {"name", record.device.name},
            {"reason", record.reason},        {"id", record.device.id()},
            {"threads", performance.threads}, {"simd", onCpu ? Json(simdName(chosenSimdSet())) : Json()},
            {"batch_size", record.batchItems}};
}

} // namespace

Outcome attempt(const std::function<void()>& work)
{
    using enum Outcome::Status;
    try {
        work();
        return {};
    } catch (const warpfit::Cancelled&) {
        return {Cancelled, "Cancelled."};
    } catch (const DeviceError& error) {
        return {DeviceFailed, error.what()};
    } catch (const OutputError& error) {
        return {CannotWrite, error.what()};
    } catch (const InputError& error) {
        return {BadInput, error.what()};
    } catch (const std::bad_alloc&) {
        return {BadInput, "The machine ran out of memory. Set performance.host_memory_mb to what it can spare."};
    } catch (const std::exception& error) {
        return {BadInput, concat("Warpfit could not go on: ", error.what())};
    }
}

Result runJob(const Job& job, const Destination& destination, GpuRuntime& gpus, Progress& progress,
              const std::stop_token& stop)
{
    const Stopwatch clock;
    prepareResultFolder(destination.folder, destination.overwrite, job.analysis->extraFiles(job.settings));
    const Settings& settings = job.settings;
    progress.warn(job.warnings);
    Dispatcher dispatcher(performanceOf(settings), gpus, progress, stop, {settings.root().origin.place().source});
    dispatcher.setScratchFolder(destination.folder);
    Findings findings = job.analysis->run(settings, dispatcher);
    DeviceRecord record = dispatcher.record();
    record.batchItems = findings.batchItems.value_or(record.batchItems);
    if (settings.flag("performance.mixed_precision") && !findings.usedMixedPrecision)
        progress.warn("performance.mixed_precision was ignored: only the neural engine on a GPU has a 16-bit path.");
    Result result = std::move(findings.result);
    if (result.job.empty())
        result.job = blockYaml(settings.resolved());
    for (const InputRecord& earlier : job.earlierInputs) {
        const auto now = std::ranges::find(result.inputs, earlier.path, &InputRecord::path);
        if (now != result.inputs.end() && now->checksum != earlier.checksum)
            progress.warn(concat("What was read from ", earlier.path, " differs from what the earlier result read."));
    }
    const double seconds = clock.seconds();
    // What is not reading, starting or computing is spent putting the result into shape.
    const double shaping = seconds - findings.readSeconds - findings.computeSeconds - record.startupSeconds;
    result.summary = {{"analysis", job.analysis->identity().name},
                      {"format_version", resultFormatVersion},
                      {"version", version()},
                      {"seed", settings.integer("seed")},
                      {"items", findings.items},
                      {"warnings", progress.state().warnings},
                      {"device", deviceJson(record, dispatcher.performance())},
                      {"ranks", 1},
                      {"resumed", false},
                      {"timing",
                       {{"read_s", findings.readSeconds},
                        {"startup_s", record.startupSeconds},
                        {"compute_s", findings.computeSeconds},
                        {"write_s", std::max(shaping, 0.0)},
                        {"total_s", seconds}}},
                      {"result", result.summary}};

    progress.announce("Writing");
    result.report = job.analysis->report(result);
    storeResult(destination.folder, result, dispatcher.performance().threads, stop);
    return result;
}

Facts runFacts(const Result& result)
{
    const Json& device = result.summary.at("device");
    const auto text = [&device](const char* key) { return device.at(key).get<std::string>(); };
    const auto time = [&result](const char* key) { return duration(result.summary.at("timing").at(key)); };
    const bool onGpu = text("kind") == "gpu";
    return {
        {"Device", concat(text("id"), ", ", text("name"),
                          onGpu ? "" : concat(", ", counted(device.at("threads"), "thread"), ", ", text("simd")),
                          ", batches of ", groupedNumber(device.at("batch_size")))},
        {"Why", text("reason")},
        {"Time", concat(time("total_s"), ": reading ", time("read_s"), onGpu ? ", start-up " + time("startup_s") : "",
                        ", computing ", time("compute_s"), ", writing ", time("write_s"))},
        {"Seed", result.summary.at("seed").dump()},
    };
}

} // namespace warpfit
