#include "core/benchmark/benchmark.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/benchmark/job_timing.h"
#include "core/job/devices_report.h"

#include <algorithm>
#include <map>

namespace warpfit {
namespace {

/// A contender, with the context that keeps its engine started.
struct Runner {
    Contender contender;
    std::unique_ptr<RunContext> context;
    bool hasFailed = false;

    [[nodiscard]] bool isGpu() const { return contender.device != "cpu"; }
};

Runner makeRunner(std::optional<int> gpu, int threads, GpuRuntime& gpus, Progress& progress,
                  const std::stop_token& stop)
{
    Performance performance = Performance::automatic();
    performance.threads = threads;
    performance.device =
        gpu ? DeviceRequest{DeviceRequest::Kind::Gpu, {*gpu}} : DeviceRequest{DeviceRequest::Kind::Cpu};
    Runner runner{.context = std::make_unique<RunContext>(RunSetup{performance, gpus, progress, stop, {"benchmark"}})};
    runner.context->dispatcher().selectDevice({});
    const Device device = runner.context->dispatcher().engine().device();
    runner.contender = {.device = device.id(), .threads = threads, .isInterpreted = device.isInterpreted()};
    return runner;
}

std::vector<int> chosenGpus(const BenchmarkOptions& options, GpuRuntime& gpus, BenchmarkMonitor& monitor)
{
    std::vector<int> chosen;
    for (const DeviceRequest& request : options.devices.empty() ? std::vector{DeviceRequest{}} : options.devices) {
        chosen.insert(chosen.end(), request.gpuIndices.begin(), request.gpuIndices.end());
        if (request.kind == DeviceRequest::Kind::Cpu || !request.gpuIndices.empty())
            continue;
        const GpuSurvey survey = gpus.survey();
        if (const auto problem = diagnosis(survey); problem && request.kind == DeviceRequest::Kind::Gpu)
            monitor.addFailure(concat("A GPU was asked for, but cannot be used. ", *problem));
        for (const GpuInfo& gpu : survey.gpus) {
            if (gpu.isUsable())
                chosen.push_back(gpu.device().index);
        }
    }
    std::ranges::sort(chosen);
    chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
    return chosen;
}

/// The problem sizes to time. A full run has seven, evenly spread on a log scale. A quick run has the powers of ten
/// that one core finishes in a moment.
std::vector<std::int64_t> sweepSizes(const Workload& workload, bool full)
{
    const auto smallest = static_cast<double>(workload.smallestItems);
    const double factor = full ? std::pow(static_cast<double>(workload.largestItems) / smallest, 1.0 / 6) : 10;
    const auto isQuick = [&workload](std::int64_t size) {
        if (size > workload.largestItems)
            return false;
        const StagePlan plan = workload.plan(size);
        return plan.cpuSecondsPerItem * static_cast<double>(std::max(plan.items, size)) <= 0.012;
    };
    std::vector<std::int64_t> sizes;
    for (int step = 0; step < 7; ++step) {
        const double size = smallest * std::pow(factor, step);
        if (full || step < 2 || isQuick(std::llround(size)))
            sizes.push_back(std::llround(size));
    }
    return sizes;
}

double largestDifference(const std::vector<double>& a, const std::vector<double>& b)
{
    double largest = a.size() == b.size() ? 0 : HUGE_VAL;
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i)
        largest = std::max(largest, std::abs(a[i] - b[i]));
    return largest;
}

double timedRun(Problem& problem, std::int64_t items, RunContext& context)
{
    const double before = context.dispatcher().record().stageSeconds;
    problem.run(items, context);
    return context.dispatcher().record().stageSeconds - before;
}

/// Whether this is a quick run over many workloads, which should be over in half a minute.
bool isBrief(const BenchmarkOptions& options)
{
    return !options.full && (options.workloads.empty() || !options.withSlowVariants);
}

/// How long a timing should last, where the workload fixes no size.
double momentSeconds(const BenchmarkOptions& options)
{
    if (options.full)
        return 0.5;
    return isBrief(options) ? 0.1 : 0.2;
}

/// Times one workload on all runners.
class WorkloadTimer {
public:
    WorkloadTimer(const Workload& workload, const BenchmarkOptions& options, BenchmarkMonitor& monitor,
                  std::stop_token stop)
        : m_workload(workload), m_full(options.full), m_momentSeconds(momentSeconds(options)), m_monitor(monitor),
          m_stop(std::move(stop))
    {
    }

    /// Times every runner, and removes those that fail.
    void run(std::vector<Runner>& runners, const std::function<void(const Runner&)>& beforeEach)
    {
        std::vector<std::int64_t> sizes = sweepSizes(m_workload, m_full);
        std::erase_if(sizes, [this](std::int64_t items) { return !fits(items); });
        std::int64_t most = m_workload.smallestItems;
        for (const Runner& runner : runners) {
            if (!runner.contender.isInterpreted)
                most = std::max(
                    {most, sizes.empty() ? 1 : sizes.back(), fits(fixedHeadline(runner)) ? fixedHeadline(runner) : 0});
        }
        m_problem = m_workload.prepare(most, m_stop);

        for (Runner& runner : runners) {
            beforeEach(runner);
            try {
                if (runner.contender.isInterpreted)
                    measureAll(runner, {}, m_workload.smallestItems, m_workload.smallestItems);
                else
                    measureAll(runner, sizes, fixedHeadline(runner), most);
            } catch (const DeviceError& error) {
                m_monitor.addFailure(concat(m_workload.title(), ": ", error.what()));
                runner.hasFailed = true;
            }
        }
        m_problem.reset(); // it may hold memory of their cards
        std::erase_if(runners, std::mem_fn(&Runner::hasFailed));
    }

private:
    [[nodiscard]] std::int64_t fixedHeadline(const Runner& runner) const
    {
        return runner.isGpu() ? m_workload.gpuItems : m_workload.cpuItems;
    }

    void measureAll(const Runner& runner, const std::vector<std::int64_t>& sizes, std::int64_t headline,
                    std::int64_t most)
    {
        for (const std::int64_t items : sizes)
            measure(runner, items, false);
        if (headline <= most)
            measure(runner, headline > 0 ? headline : itemsForAMoment(runner), true);
        if (runner.isGpu())
            measureResident(runner, sizes, most);
    }

    bool fits(std::int64_t items)
    {
        const bool fits =
            items * m_workload.inputBytesPerItem + minHostBytes(m_workload.plan(std::max<std::int64_t>(items, 1))) <=
            Performance::automatic().hostBudgetBytes;
        if (!fits)
            note(concat(groupedNumber(items), " items do not fit in memory, and were skipped."));
        return fits;
    }

    void note(const std::string& text)
    {
        m_monitor.update([&](Measurements& all) { all.notes.push_back(concat(m_workload.title(), ": ", text)); });
    }

    std::int64_t itemsForAMoment(const Runner& runner)
    {
        for (std::int64_t items = m_workload.smallestItems;; items *= 2) {
            if (const double seconds = timedRun(*m_problem, items, *runner.context); seconds > 0.04)
                return std::llround(static_cast<double>(items) * m_momentSeconds / seconds);
        }
    }

    void measure(const Runner& runner, std::int64_t items, bool isHeadline)
    {
        record({runner.contender, items, isHeadline}, [&] { return timedRun(*m_problem, items, *runner.context); });
    }

    void measureResident(const Runner& runner, std::vector<std::int64_t> sizes, std::int64_t most)
    {
        const std::int64_t headline = std::min(most, m_workload.residentItems);
        std::erase_if(sizes, [headline](std::int64_t items) { return items >= headline; });
        sizes.push_back(headline);
        Engine& engine = runner.context->dispatcher().engine();
        engine.limitLocalBytes(SIZE_MAX);
        const Contender resident{
            .device = runner.contender.device, .resident = true, .isInterpreted = runner.contender.isInterpreted};
        for (const std::int64_t items : sizes) {
            try {
                if (const std::function<void()> again = m_problem->makeResident(items, *runner.context)) {
                    record({resident, items, items == headline}, [&again] {
                        const Stopwatch clock;
                        again();
                        return clock.seconds();
                    });
                }
            } catch (const OutOfDeviceMemory&) {
                note(concat(groupedNumber(items), " items do not fit on ", runner.contender.device,
                            " at once, and were skipped."));
            }
        }
        engine.slot(0).release();
    }

    /// Runs a warm-up and then the timings. An interpreted GPU is slow and its speed is of no interest, so its warm-up
    /// serves as its timing.
    void record(BenchmarkPoint point, const std::function<double()>& time)
    {
        m_monitor.setRunning(m_workload.yieldUnit.empty() ? std::optional(point.contender) : std::nullopt);
        const double warmUpSeconds = time();
        if (!m_workload.yieldUnit.empty())
            point.yieldPerItem = m_problem->answer().yieldPerItem;
        m_monitor.setRunning(point.contender, point.yieldPerItem);
        const bool isInterpreted = point.contender.isInterpreted;
        for (int run = 0; run < (isInterpreted ? 1 : (m_full ? 7 : 5)); ++run) {
            throwIfStopped(m_stop);
            point.seconds.push_back(isInterpreted ? warmUpSeconds : time());
            m_monitor.addSample(static_cast<double>(point.items) / point.seconds.back());
        }
        m_monitor.setRunning(std::nullopt);
        Answer answer = m_problem->answer();
        point.correct = answer.correct;
        point.note = answer.note;
        if (const auto [first, isFirst] = m_firstAnswers.try_emplace(point.items, answer.values); !isFirst)
            point.difference = largestDifference(first->second, answer.values);
        m_monitor.addPoint(point);
    }

    const Workload& m_workload;
    bool m_full;
    double m_momentSeconds;
    BenchmarkMonitor& m_monitor;
    std::stop_token m_stop;
    std::unique_ptr<Problem> m_problem;
    std::map<std::int64_t, std::vector<double>> m_firstAnswers; ///< by size
};

std::vector<Runner> runnersFor(const BenchmarkOptions& options, GpuRuntime& gpus, BenchmarkMonitor& monitor,
                               const std::stop_token& stop)
{
    Progress& progress = monitor.timingProgress();
    const int threads = options.threads.value_or(availableThreads());
    const std::vector<int> cards = chosenGpus(options, gpus, monitor);
    const bool withCpu =
        options.devices.empty() || std::ranges::any_of(options.devices, [](const DeviceRequest& request) {
            return request.kind != DeviceRequest::Kind::Gpu;
        });
    std::vector<Runner> runners;
    if (withCpu && cards.empty() && !options.threads && threads > 1)
        runners.push_back(makeRunner(std::nullopt, 1, gpus, progress, stop));
    if (withCpu)
        runners.push_back(makeRunner(std::nullopt, threads, gpus, progress, stop));
    for (const int card : cards) {
        try {
            runners.push_back(makeRunner(card, threads, gpus, progress, stop));
        } catch (const DeviceError& error) {
            monitor.addFailure(error.what());
        }
    }
    return runners;
}

void noteContenders(const std::vector<Runner>& runners, Measurements& all)
{
    for (const Runner& runner : runners) {
        const Contender& contender = all.contenders.emplace_back(runner.contender);
        if (contender.isInterpreted) {
            all.notes.push_back(concat(contender.device, " is interpreted on the CPU. It gets only the smallest sizes, "
                                                         "and its timings say nothing of a GPU's."));
        } else if (runner.isGpu()) {
            all.startupSeconds.emplace_back(contender.device, runner.context->dispatcher().record().startupSeconds);
        }
    }
}

void timeWorkloads(const BenchmarkOptions& options, const Workbench& workbench, std::vector<Runner>& runners,
                   BenchmarkMonitor& monitor, Progress& progress, const std::stop_token& stop)
{
    std::vector<Workload> workloads = workbench.workloads();
    std::erase_if(workloads, [&options](const Workload& workload) {
        if (workload.isSlow && isBrief(options))
            return true;
        return !options.workloads.empty() && std::ranges::count(options.workloads, workload.name) == 0;
    });
    progress.begin("Benchmark", "", std::ssize(workloads) * std::ssize(runners));
    std::int64_t started = 0;
    for (const Workload& workload : workloads) {
        if (runners.empty())
            break;
        throwIfStopped(stop);
        progress.announce(concat("Preparing ", workload.title()));
        progress.setDone(started);
        monitor.update([&workload](Measurements& all) {
            const std::string unit = workload.itemUnit();
            all.workloads.push_back({workload.name, workload.variant, workload.title(),
                                     workload.yieldUnit.empty() ? unit : workload.yieldUnit, unit, workload.tolerance,
                                     workload.differenceUnit, workload.needsDouble});
        });
        WorkloadTimer(workload, options, monitor, stop).run(runners, [&](const Runner& runner) {
            progress.setDevice(runner.contender.device, "");
            progress.announce(concat(workload.title(), " on ", runner.contender.label()));
            progress.setDone(started++);
        });
    }
    progress.setDone(started);
}

} // namespace

void runBenchmark(const BenchmarkOptions& options, const Workbench& workbench, BenchmarkMonitor& monitor,
                  Progress& progress, const std::stop_token& stop)
{
    if (options.job)
        static_cast<void>(checkJob(*options.job, workbench));
    const Json hardware = devicesJson(surveyDevices(workbench));
    monitor.update([&](Measurements& all) { all = {.date = timestamp(), .full = options.full, .hardware = hardware}; });
    std::vector<Runner> runners = runnersFor(options, *workbench.gpus, monitor, stop);
    monitor.update([&runners](Measurements& all) { noteContenders(runners, all); });

    if (options.job)
        timeJob(*options.job, workbench, monitor, progress, stop);
    else
        timeWorkloads(options, workbench, runners, monitor, progress, stop);
    if (const std::vector<std::string> failures = monitor.poll().failures; !failures.empty())
        throw DeviceError(join(failures, " "));
}

std::string testGpu(int index, const Workbench& workbench)
{
    constexpr std::int64_t items = 10'000;
    const Workload workload = workbench.workloads().front();
    const std::unique_ptr<Problem> problem = workload.prepare(items, {});
    const auto answerOn = [&](std::optional<int> gpu) {
        Progress progress;
        problem->run(items, *makeRunner(gpu, availableThreads(), *workbench.gpus, progress, {}).context);
        return problem->answer();
    };
    const Answer onGpu = answerOn(index);
    const double difference = largestDifference(onGpu.values, answerOn(std::nullopt).values);
    const std::string finding =
        concat(groupedNumber(items), " ", workload.itemUnit(), " differ from the CPU's by at most ",
               roundedNumber(difference, 2), " ", workload.differenceUnit, " (tolerance ", workload.tolerance, ").");
    if (!onGpu.correct || difference > workload.tolerance)
        throw DeviceError(concat("The card's answer is wrong: ", onGpu.note, "; ", finding));
    return "Passed: " + finding;
}

} // namespace warpfit
