#include "core/job/compute_job.h"

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/engine/simd.h"
#include "core/io/arrays/read_limits.h"
#include "core/job/settings/common_settings.h"

namespace warpfit {
namespace {

Json deviceJson(const DeviceRecord& record, const Performance& performance)
{
    const bool onCpu = record.device.kind == DeviceKind::Cpu;
    return {{"kind", onCpu ? "cpu" : "gpu"},   {"name", record.device.name},
            {"reason", record.reason},         {"id", record.id},
            {"threads", performance.threads},  {"simd", onCpu ? Json(simdName(chosenSimdSet())) : Json()},
            {"batch_size", record.batchItems}, {"interpreted", record.device.isInterpreted()}};
}

} // namespace

Result computeJob(const Job& job, RunContext& context)
{
    const Stopwatch clock;
    Progress& progress = context.progress();
    progress.warn(job.warnings);
    const ReadLimitsGuard limits({context.performance().hostBudgetBytes, context.scratchFolder()});
    AnalysisOutput output = job.task->run(context);
    DeviceRecord record = context.dispatcher().record();
    record.batchItems = output.batchItems.value_or(record.batchItems);
    if (context.performance().mixedPrecision && !output.usedMixedPrecision)
        progress.warn("performance.mixed_precision was ignored: only the neural engine on a GPU has a 16-bit path.");
    Result result = std::move(output.result);
    if (result.job.empty())
        result.job = blockYaml(job.settings.resolved());
    for (const InputRecord& earlier : job.earlierInputs) {
        const auto now = std::ranges::find(result.inputs, earlier.path, &InputRecord::path);
        if (now != result.inputs.end() && now->checksum != earlier.checksum)
            progress.warn(concat("What was read from ", earlier.path, " differs from what the earlier result read."));
    }
    const double seconds = clock.seconds();
    // What is not reading, starting or computing is spent putting the result into shape.
    const double shaping = seconds - output.readSeconds - output.computeSeconds - record.startupSeconds;
    result.summary = {{"analysis", job.analysis->identity().name},
                      {"format_version", resultFormatVersion},
                      {"version", version()},
                      {"seed", seedOf(job.settings)},
                      {"items", output.items},
                      {"warnings", progress.state().warnings},
                      {"device", deviceJson(record, context.performance())},
                      {"ranks", context.peers() ? context.peers()->rankInfo().ranks : 1},
                      {"resumed", false},
                      {"timing",
                       {{"read_s", output.readSeconds},
                        {"startup_s", record.startupSeconds},
                        {"compute_s", output.computeSeconds},
                        {"write_s", std::max(shaping, 0.0)},
                        {"total_s", seconds}}},
                      {"result", result.summary}};
    return result;
}

Result computeOnCpu(const Job& job, const std::stop_token& stop)
{
    return computeJob(job, CpuRun(performanceOf(job.settings), stop).context());
}

Facts runFacts(const Result& result)
{
    const Json& device = result.summary.at("device");
    const auto text = [&device](const char* key) { return device.at(key).get<std::string>(); };
    const auto time = [&result](const char* key) { return duration(result.summary.at("timing").at(key)); };
    const bool onGpu = text("kind") == "gpu";
    const int ranks = result.summary.value("ranks", 1);
    return {
        {"Device", concat(text("id"), ", ", text("name"),
                          onGpu ? "" : concat(", ", counted(device.at("threads"), "thread"), ", ", text("simd")),
                          ", batches of ", groupedNumber(device.at("batch_size")),
                          ranks > 1 ? concat(", on the first of ", ranks, " ranks") : "")},
        {"Why", text("reason")},
        {"Time", concat(time("total_s"), ": reading ", time("read_s"), onGpu ? ", start-up " + time("startup_s") : "",
                        ", computing ", time("compute_s"), ", writing ", time("write_s"),
                        result.summary.value("resumed", false) ? ", after resuming" : "",
                        device.value("interpreted", false) ? " (interpreted, so not a GPU's time)" : "")},
        {"Seed", result.summary.at("seed").dump()},
    };
}

} // namespace warpfit
