#include "core/job/settings/common_settings.h"

#include "core/base/system.h"
#include "core/base/text.h"

namespace warpfit {
namespace {

using enum SettingType;

std::optional<std::string> validateDevice(const std::string& text)
{
    return parseDeviceRequest(text) ? std::nullopt : std::optional<std::string>(deviceRequestForms);
}

Section performanceSection()
{
    return {
        "Performance",
        {
            {.key = deviceKey,
             .label = "Device",
             .type = Text,
             .defaultValue = "auto",
             .choices = {"auto", "cpu", "gpu"},
             .advanced = true,
             .validator = validateDevice,
             .help = "auto, cpu, gpu, or cards by number: gpu:0 or gpu:0,1. auto takes the device expected to finish "
                     "first, and moves to the CPU if "
                     "a GPU fails."},
            {.key = "performance.device.allow_fallback",
             .label = "Fall back to CPU",
             .type = Boolean,
             .defaultValue = "false",
             .advanced = true,
             .help = "Whether a demanded GPU that is missing or fails gives a warning and the CPU, and not an error."},
            {.key = "performance.device.gpu_memory_fraction",
             .label = "GPU memory share",
             .defaultValue = "0.8",
             .range = {.low = 0, .high = 1, .lowIsOpen = true},
             .advanced = true,
             .help = "The share of the card's free memory that batches may take."},
            {.key = "performance.batch_size",
             .label = "Batch size",
             .type = Integer,
             .unit = "items",
             .defaultValue = "auto",
             .range = {.low = 1, .high = 1e15},
             .choices = {"auto"},
             .advanced = true,
             .help = "Items sent to the device at a time. It is rounded down to whole blocks, at least one, and kept "
                     "within the memory budget and about a quarter of a second."},
            {.key = threadsKey,
             .label = "Threads",
             .type = Integer,
             .defaultValue = "auto",
             .range = {1, maxThreads},
             .choices = {"auto"},
             .advanced = true,
             .help = "auto respects CPU affinity, cgroup quotas and SLURM's allocation."},
            {.key = "performance.host_memory_mb",
             .label = "Memory budget",
             .type = Integer,
             .unit = "MiB",
             .defaultValue = "auto",
             .range = {1, 1e9},
             .choices = {"auto"},
             .advanced = true,
             .help = "auto is half the least of the machine's memory, the cgroup's limits, SLURM's allocation and the "
                     "process's limits."},
            {.key = "performance.strategy_override",
             .label = "Reading",
             .type = Choice,
             .defaultValue = "auto",
             .choices = {"auto", "standard", "streaming"},
             .advanced = true,
             .help = "standard reads all input into memory first. streaming, like auto, reads it block by block."},
            {.key = "performance.mixed_precision",
             .label = "Mixed precision",
             .type = Boolean,
             .defaultValue = "false",
             .advanced = true,
             .help = "On a GPU, the neural engine keeps its weights and activations in 16 bits. Any other run warns "
                     "that it ignored this."},
        }};
}

void addMissing(Node& job, const Node& from)
{
    for (const Setting* setting : commonSchema().settings()) {
        if (const Node* value = from.find(setting->key); value && !job.find(setting->key))
            job.set(setting->key, *value);
    }
}

Node savedPerformance()
{
    Node saved;
    std::error_code ignored;
    if (!std::filesystem::exists(preferencesPath(), ignored))
        return saved;
    const Node preferences = parseYaml(readJobText(preferencesPath()), preferencesPath().string());
    if (!preferences.isMap() && !preferences.isNull())
        throw InputError(preferences.origin.place(), "preferences must be a mapping.");
    if (const Node* performance = preferences.find("performance"))
        saved.set("performance", *performance);
    commonSchema().check(saved);
    return saved;
}

} // namespace

Schema withCommonSettings(Schema own)
{
    own.words.insert({{"auto", "Automatic"},
                      {"mcmc", "MCMC"},
                      {"dmy", "Day first"},
                      {"mdy", "Month first"},
                      {"h:mm", "h:mm"},
                      {"m:ss", "m:ss"},
                      {"student_t", "Student's t"},
                      {"halfnormal", "Half-normal"},
                      {"lognormal", "Log-normal"},
                      {"loguniform", "Log-uniform"},
                      {"als", "Asymmetric least squares"},
                      {"psd", "Power density"},
                      {"imag", "Imaginary"},
                      {"pchip", "PCHIP"},
                      {"loglog", "Log-log"},
                      {"minmax", "Min-max"},
                      {"zscore", "z-score"}});
    own.sections.push_back(
        {"Job",
         {
             {.key = "analysis",
              .label = "Analysis",
              .type = Text,
              .whenUnset = "required",
              .advanced = true,
              .help = "Which analysis this job runs."},
             {.key = "seed",
              .label = "Seed",
              .type = Integer,
              .defaultValue = "1",
              .range = {0, 0x1p63},
              .advanced = true,
              .help = "The same job and seed give the same table."},
             {.key = "checkpoint_s",
              .label = "Checkpoint every",
              .unit = "s",
              .defaultValue = "60",
              .range = {.low = 0},
              .advanced = true,
              .help = "The time between additions to checkpoint.h5, from which an interrupted run is resumed."},
         }});
    own.sections.push_back(performanceSection());
    return own;
}

const Schema& commonSchema()
{
    static const Schema schema = withCommonSettings({});
    return schema;
}

std::filesystem::path preferencesPath()
{
    return userFolder("XDG_CONFIG_HOME", ".config") / "preferences.yaml";
}

void addAmbientPerformance(Node& job, std::vector<std::string>& warnings)
{
    if (const std::string device = environmentVariable("WARPFIT_DEVICE").value_or("");
        !device.empty() && !job.find(deviceKey)) {
        Node value = Node::plain(device);
        value.origin.source = std::make_shared<const std::string>("WARPFIT_DEVICE");
        commonSchema().check(value, deviceKey);
        job.set(deviceKey, std::move(value));
    }
    try {
        addMissing(job, savedPerformance());
    } catch (const InputError& error) {
        warnings.push_back(concat("The saved preferences are damaged and were left out. ", error.what()));
    }
}

Performance performanceOf(const Settings& settings, const std::optional<RankInfo>& rank)
{
    Performance performance = Performance::automatic();
    if (rank) {
        performance.threads = rank->threads;
        performance.hostBudgetBytes /= rank->localRanks;
    }
    performance.device = parseDeviceRequest(settings.text(deviceKey)).value_or(DeviceRequest{});
    performance.allowFallback = settings.flag("performance.device.allow_fallback");
    performance.gpuMemoryFraction = settings.number("performance.device.gpu_memory_fraction");
    performance.reading = settings.choice<Reading>("performance.strategy_override");
    performance.mixedPrecision = settings.flag("performance.mixed_precision");
    if (const auto items = settings.optionalNumber("performance.batch_size"))
        performance.batchItems = static_cast<std::int64_t>(*items);
    if (const auto threads = settings.optionalNumber(threadsKey))
        performance.threads = static_cast<int>(*threads);
    if (const auto mebibytes = settings.optionalNumber("performance.host_memory_mb"))
        performance.hostBudgetBytes = static_cast<std::size_t>(*mebibytes) << 20U;
    return performance;
}

std::uint64_t seedOf(const Settings& settings)
{
    return static_cast<std::uint64_t>(settings.integer("seed"));
}

double checkpointSecondsOf(const Settings& settings)
{
    return settings.number("checkpoint_s");
}

std::vector<std::filesystem::path> inputFilesOf(const Settings& settings)
{
    return settings.has("input") ? settings.files("input") : std::vector<std::filesystem::path>();
}

Performance ambientPerformance()
{
    Node job;
    try {
        job = savedPerformance();
    } catch (const InputError&) {
        job = {}; // a job that is run says why
    }
    return performanceOf(Settings(job, commonSchema(), {}));
}

} // namespace warpfit
