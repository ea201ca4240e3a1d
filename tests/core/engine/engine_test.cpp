#include "core/analyses/localize/tasks/spot_stage.h"
#include "core/engine/collector.h"
#include "core/engine/cpu_engine.h"
#include "core/engine/devices/device_choice.h"
#include "core/engine/dispatcher.h"
#include "tests/support/scripted_gpu.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

#include <numeric>
#include <random>

namespace warpfit::test {
namespace {

/// Each block has ten items, and returns their numbers.
class CountingStage final : public Stage {
public:
    static constexpr std::int64_t blocks = 200;

    [[nodiscard]] StagePlan plan() const override
    {
        return {.items = 10 * blocks,
                .blocks = blocks,
                .itemsPerBlock = 10,
                .host = {0, 8},
                .gpu = {0, 8},
                .gpuBatchItems = 160,
                .cpuSecondsPerItem = cpuSecondsPerItem};
    }
    [[nodiscard]] std::int64_t itemsIn(std::int64_t /*block*/) const override { return 10; }
    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override
    {
        return std::make_unique<Worker>(slot);
    }

    void collect(std::int64_t /*block*/, BlockOutput output) override
    {
        std::ranges::copy(BlockReader(output).array<std::int64_t>(), std::back_inserter(items));
        if (std::ssize(items) == stopAfterItems)
            stop.request_stop();
    }

    [[nodiscard]] bool hasEachItemOnceInOrder() const
    {
        std::vector<std::int64_t> expected(10 * blocks);
        std::iota(expected.begin(), expected.end(), 0);
        return items == expected;
    }

    double cpuSecondsPerItem = 0.01;
    std::int64_t stopAfterItems = -1;
    std::stop_source stop;
    std::vector<std::int64_t> items;

private:
    class Worker final : public BlockWorker {
    public:
        explicit Worker(Slot& slot) : m_slot(slot) {}

        std::vector<BlockOutput> compute(IndexRange range) override
        {
            static_cast<void>(m_slot.lendInput(80 * range.count));
            std::vector<BlockOutput> outputs(range.count);
            for (std::int64_t i = 0; i < range.count; ++i) {
                std::array<std::int64_t, 10> numbers{};
                std::iota(numbers.begin(), numbers.end(), 10 * (range.first + i));
                appendArray<std::int64_t>(outputs[i], numbers);
            }
            return outputs;
        }

    private:
        Slot& m_slot;
    };
};

struct Rig {
    ScriptedGpu gpu;
    CountingStage stage;
    Performance performance{.threads = 4, .hostBudgetBytes = 1 << 20};
    Progress progress;

    DeviceRecord run(std::string_view device)
    {
        performance.device = parseDeviceRequest(device).value_or(DeviceRequest{});
        Dispatcher dispatcher({performance, gpu, progress, stage.stop.get_token()});
        dispatcher.run(stage);
        return dispatcher.record();
    }

    void removeDriver() { gpu.findings = {.builtWithCuda = 13000, .cardOnBus = true}; }
    [[nodiscard]] std::string onlyWarning() const
    {
        return progress.state().warnings.size() == 1 ? progress.state().warnings.front() : "";
    }
};

class EngineTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void collectsShuffledAndRepeatedBlocksOnceInOrder()
    {
        CountingStage stage;
        std::vector<std::int64_t> order(3 * CountingStage::blocks);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::shuffle(order, std::mt19937(1));
        const auto engine = makeCpuEngine(1);
        Collector collector(stage);
        for (const std::int64_t number : order)
            collector.accept(number / 3, stage.makeWorker(engine->slot(0))->compute({number / 3, 1}).front());
        QVERIFY(stage.hasEachItemOnceInOrder());
        QCOMPARE(collector.itemsCollected(), 2000);
    }

    void autoTakesTheGpuOnlyForLongWork()
    {
        Rig slow;
        QCOMPARE(slow.run("auto").device.id(), "gpu:0");
        QVERIFY(slow.stage.hasEachItemOnceInOrder());
        Rig quick;
        quick.stage.cpuSecondsPerItem = 1e-6;
        VERIFY_CONTAINS(quick.run("auto").reason, "sooner");
        QCOMPARE(quick.gpu.batches.load(), 0);
    }

    void autoEstimatesFromTheCardsProperties()
    {
        ScriptedGpu gpu;
        const auto takesGpu = [&gpu](const StagePlan& plan, int threads) {
            return !chooseDevice(plan, {.threads = threads}, gpu, {}).cards.empty();
        };
        CardSpeed& speed = gpu.findings.gpus.front().speed;
        const localize::SpotSetup setup{.fit = {.width = 11, .height = 11}};
        const StagePlan regions = localize::SpotStage::planFor({200'000'000, 11, 11, SampleType::F32}, false, setup);
        speed.linkBytesPerSecond = 50e9;
        QVERIFY(takesGpu(regions, 16));
        speed.linkBytesPerSecond = 3e9;
        QVERIFY(!takesGpu(regions, 16));

        const StagePlan inDouble{.items = 100,
                                 .blocks = 100,
                                 .cpuSecondsPerItem = 1,
                                 .gpuCost = {.secondsPerItem = 0.01, .needsDouble = true}};
        speed.multiprocessors = 40;
        QVERIFY(takesGpu(inDouble, 8));
        speed.singleToDoubleRatio = 64;
        QVERIFY(!takesGpu(inDouble, 8));
    }

    void autoChoosesByMeasuredRatesOnceThereAreSome()
    {
        ScriptedGpu gpu;
        const StagePlan plan{.work = "sums", .items = 100, .blocks = 100, .cpuSecondsPerItem = 1, .gpuCost = {0.01}};
        VERIFY_CONTAINS(chooseDevice(plan, {}, gpu, {}).reason, "By an estimate from the card's properties, the GPU");
        gpu.history().addTiming(gpu.findings.gpus.front().identity, "sums",
                                {.estimatedSeconds = 1, .measuredSeconds = 300});
        VERIFY_CONTAINS(chooseDevice(plan, {}, gpu, {}).reason, "By measured rates, the CPU");
        gpu.history().addTiming(cpuIdentity(), "sums", {.estimatedSeconds = 1, .measuredSeconds = 5});
        VERIFY_CONTAINS(chooseDevice(plan, {}, gpu, {}).reason, "By measured rates, the GPU");
    }

    void aFinishedRunLeavesItsTimingForTheNextProcess()
    {
        Rig rig;
        rig.run("cpu");
        // Its 2,000 items of 10 ms each are shared by four threads.
        QCOMPARE(rig.gpu.history().timing(cpuIdentity(), "").value_or(Timing()).estimatedSeconds, 5.0);

        const QTemporaryDir folder;
        const std::filesystem::path cache = folder.path().toStdString();
        DeviceHistory(cache).addTiming("card", "sums", {2, 3});
        DeviceHistory(cache).addTiming("card", "sums", {2, 4});
        QCOMPARE(DeviceHistory(cache).timing("card", "sums").value_or(Timing()).measuredSeconds, 7.0);
        QVERIFY(!DeviceHistory(cache).timing("another card", "sums"));
    }

    void aFewStraysDoNotFailACardButManyDo()
    {
        const auto verdict = [](int items, int strays, bool areTelling) {
            std::vector<SampleItem> onCpu;
            onCpu.reserve(items);
            for (int i = 0; i < items; ++i)
                onCpu.push_back({.key = i, .values = {1}, .tolerances = {0.05}, .isTelling = areTelling});
            std::vector<SampleItem> onCard = onCpu;
            for (int i = 0; i < items; ++i)
                onCard[i].values = {i < strays ? 1.06 : 1.04};
            SampleComparison comparison;
            comparison.add(onCpu, onCard);
            return comparison.disagreement({.kernel = "sums"}).value_or("");
        };
        QCOMPARE(verdict(2100, 10, true), "");
        QCOMPARE(verdict(1, 1, false), "");
        QCOMPARE(verdict(256, 40, false), "");
        VERIFY_CONTAINS(verdict(256, 40, true), "disagrees with the CPU on sums, in 40 of 256");
        VERIFY_CONTAINS(verdict(1, 1, true), "disagrees");
    }

    void withNoDriverAutoUsesTheCpuAndSaysWhy()
    {
        Rig rig;
        rig.stage.cpuSecondsPerItem = 1e-9; // however short the job
        rig.removeDriver();
        VERIFY_CONTAINS(rig.run("auto").reason, "no driver");
        QVERIFY(rig.stage.hasEachItemOnceInOrder());
        QVERIFY(rig.progress.state().warnings.empty());
    }

    void aMissingGpuThatWasDemandedIsAnErrorUnlessFallbackIsAllowed()
    {
        Rig rig;
        QVERIFY_THROWS_EXCEPTION(DeviceError, rig.run("gpu:1"));
        rig.removeDriver();
        QVERIFY_THROWS_EXCEPTION(DeviceError, rig.run("gpu"));
        rig.performance.allowFallback = true;
        QCOMPARE(rig.run("gpu").device.id(), "cpu");
        VERIFY_CONTAINS(rig.onlyWarning(), "Install driver 580");
        QVERIFY(rig.stage.hasEachItemOnceInOrder());
    }

    void aCardThatFailsToStartGivesWayToTheCpu()
    {
        Rig rig;
        rig.gpu.failsToStart = true;
        QVERIFY_THROWS_EXCEPTION(DeviceError, rig.run("gpu"));
        QCOMPARE(rig.run("auto").device.id(), "cpu");
        VERIFY_CONTAINS(rig.onlyWarning(), "gpu:0 failed");
    }

    void runningOutOfMemoryHalvesTheBatch()
    {
        Rig rig;
        rig.gpu.maxBatchBytes = 400; // 50 items, where the plan wants 160
        const DeviceRecord record = rig.run("gpu");
        QCOMPARE(record.device.id(), "gpu:0");
        QCOMPARE(record.batchItems, 40);
        VERIFY_CONTAINS(rig.onlyWarning(), "halved");
        QVERIFY(rig.stage.hasEachItemOnceInOrder());
    }

    void noRoomForOneBlockIsAFailure()
    {
        Rig rig;
        rig.gpu.maxBatchBytes = 10;
        VERIFY_CONTAINS(errorOf([&] { rig.run("gpu"); }), "out of memory");
        QCOMPARE(rig.run("auto").device.id(), "cpu");
        QVERIFY(rig.stage.hasEachItemOnceInOrder());
    }

    void aFailureInMidRunLosesAndDoublesNothing()
    {
        for (int batches = 0; batches < 13; ++batches) {
            Rig rig;
            rig.gpu.batchesBeforeFailure = batches;
            QCOMPARE(rig.run("auto").device.id(), "cpu");
            VERIFY_CONTAINS(rig.onlyWarning(), "falls back to the CPU");
            QVERIFY(rig.stage.hasEachItemOnceInOrder());
        }
        Rig demanding;
        demanding.gpu.batchesBeforeFailure = 5;
        QVERIFY_THROWS_EXCEPTION(DeviceError, demanding.run("gpu:0"));
    }

    void theQuickerCardTakesMoreBatches()
    {
        Rig rig;
        rig.gpu.addSlowCard();
        rig.gpu.waitsForSlowCard = true;
        rig.performance.batchItems = 10;
        QCOMPARE(rig.run("gpu:0,1").id, "gpu:0,1");
        QVERIFY(rig.stage.hasEachItemOnceInOrder());
        QCOMPARE(rig.gpu.batches + rig.gpu.slowBatches, CountingStage::blocks);
        QVERIFY(rig.gpu.slowBatches > 0 && rig.gpu.batches > rig.gpu.slowBatches);
        QVERIFY(rig.progress.state().warnings.empty());
    }

    void aCardThatFailsHandsItsWorkToTheOther()
    {
        for (const int batches : {-1, 0, 1, 7, 20}) {
            Rig rig;
            rig.gpu.addSlowCard();
            rig.performance.batchItems = 20;
            rig.gpu.failsToStart = batches < 0;
            rig.gpu.batchesBeforeFailure = batches;
            QCOMPARE(rig.run("gpu:0,1").id, "gpu:1");
            QCOMPARE(rig.onlyWarning(), "gpu:0 failed: the script says so. Its work goes to gpu:1.");
            QVERIFY(rig.stage.hasEachItemOnceInOrder());
        }
    }

    void longWorkTakesAllCardsAndRanksDealThem()
    {
        ScriptedGpu gpu;
        for (int index = 1; index < 4; ++index)
            gpu.findings.gpus.push_back({.index = index, .name = "Scripted card"});
        const auto chosen = [&](double seconds, RankInfo rankInfo) {
            const StagePlan plan{.items = 100, .blocks = 100, .cpuSecondsPerItem = seconds, .gpuCost = {seconds / 100}};
            std::vector<int> indices;
            for (const GpuInfo& card : chooseDevice(plan, {}, gpu, rankInfo).cards)
                indices.push_back(card.device().index);
            return indices;
        };
        QCOMPARE(chosen(0.1, {}), std::vector({0}));
        QCOMPARE(chosen(100, {}), std::vector({0, 1, 2, 3}));
        QCOMPARE(chosen(100, {.rank = 5, .ranks = 8, .cardRank = 1, .cardRanks = 2}), std::vector({1, 3}));
        QCOMPARE(chosen(100, {.rank = 6, .ranks = 8, .cardRank = 6, .cardRanks = 8}), std::vector({2}));
    }

    void cancellingStopsTheStage()
    {
        Rig rig;
        rig.stage.stopAfterItems = 100;
        QVERIFY_THROWS_EXCEPTION(Cancelled, rig.run("cpu"));
        QVERIFY(rig.stage.items.size() < 1000);
    }

    void batchesStayWithinTheCardsShare_data()
    {
        QTest::addColumn<int>("freeBytes");
        QTest::addColumn<int>("slotCount");
        QTest::addColumn<int>("blocks");
        QTest::newRow("plenty") << 1000000 << 2 << 50;
        QTest::newRow("exact fit") << 4400 << 2 << 10;
        QTest::newRow("rounds down") << 4396 << 2 << 9;
        QTest::newRow("room for one slot") << 600 << 1 << 2;
        QTest::newRow("no room, but it tries") << 10 << 1 << 1;
    }

    void batchesStayWithinTheCardsShare()
    {
        QFETCH(int, freeBytes);
        const StagePlan plan{
            .items = 10000, .blocks = 1000, .itemsPerBlock = 10, .gpu = {100, 10}, .gpuBatchItems = 500};
        const Batching batching = planBatching(plan, {.hostBudgetBytes = 1000}, DeviceKind::Gpu, 2, freeBytes / 2);
        QTEST(batching.slotCount, "slotCount");
        QTEST(static_cast<int>(batching.blocksPerBatch), "blocks");
    }

    void aCoresBatchLeavesNoThreadIdle()
    {
        QCOMPARE(evenBatchItems(4, 4, 1), 4);
        QCOMPARE(evenBatchItems(4, 4, 2), 2);
        QCOMPARE(evenBatchItems(4, 4, 16), 1);
        QCOMPARE(evenBatchItems(4, 12, 2), 3);
        QCOMPARE(evenBatchItems(4, 1001, 3), 4);
    }

    void eachFindingHasItsRemedy()
    {
        const auto withCard = [](CardState state) {
            return GpuSurvey{.builtWithCuda = 13000,
                             .driver = DriverState::Ready,
                             .visibleDevices = "7",
                             .gpus = {{.name = "Card", .state = state}}};
        };
        const std::vector<std::pair<GpuSurvey, const char*>> findings{
            {{}, "install the CUDA build"},
            {{.builtWithCuda = 13000}, "None is needed"},
            {{.builtWithCuda = 12090, .cardOnBus = true}, "Install driver 525"},
            {{.builtWithCuda = 13000, .driver = DriverState::TooOld, .driverCuda = 12040},
             "CUDA 12.4, and this build needs CUDA 13.0"},
            {{.builtWithCuda = 13000, .driver = DriverState::Mismatched}, "Reboot"},
            {withCard(CardState::Unreachable), "CUDA_VISIBLE_DEVICES is \"7\""},
            {withCard(CardState::NoCode), "no code for Card"},
            {withCard(CardState::Busy), "Free the card"},
            {withCard(CardState::Failed), "Restart Warpfit"}};
        for (const auto& [survey, remedy] : findings)
            VERIFY_CONTAINS(diagnosis(survey).value_or(""), remedy);
        QVERIFY(!diagnosis(withCard(CardState::Usable)));
    }
};

WARPFIT_TEST(EngineTest);

} // namespace
} // namespace warpfit::test

#include "engine_test.moc"
