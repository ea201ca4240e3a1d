#include "tests/gpu/planted/planted_kernels.h"
#include "tests/gpu/ptx/machine.h"
#include "tests/support/testing.h"

#include <nlohmann/json.hpp>

#include <numeric>

namespace warpfit::test {
namespace {

using Ints = std::vector<int>;
constexpr std::size_t plantedBytes = plantedLength * sizeof(int);

Ints tabulated(const std::function<int(int)>& valueAt)
{
    Ints values(plantedLength);
    for (int i = 0; i < plantedLength; ++i)
        values[i] = valueAt(i);
    return values;
}

/// A stream on the first card, with 0, 1, 2... in `in` and zeros in `out`.
struct Rig {
    Rig()
    {
        cudaSetDevice(0);
        cudaDeviceReset();
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        cudaMalloc(&in, plantedBytes);
        cudaMalloc(&out, plantedBytes);
        cudaMemcpyAsync(in, numbers.data(), plantedBytes, cudaMemcpyHostToDevice, stream);
        cudaMemsetAsync(out, 0, plantedBytes, stream);
        cudaStreamSynchronize(stream);
    }

    void launch(const void* kernel, dim3 blocks = 1)
    {
        void* arguments[] = {static_cast<void*>(&in), static_cast<void*>(&out)};
        cudaLaunchKernel(kernel, blocks, plantedLength, static_cast<void**>(arguments), 0, stream);
    }

    /// What the card has failed with; empty if it has not.
    [[nodiscard]] std::string failure() const
    {
        const cudaError_t status = cudaStreamSynchronize(stream);
        return status == cudaSuccess ? "" : cudaGetErrorString(status);
    }

    [[nodiscard]] Ints resultOf(const void* kernel, dim3 blocks = 1)
    {
        launch(kernel, blocks);
        Ints values(plantedLength);
        cudaMemcpyAsync(values.data(), out, plantedBytes, cudaMemcpyDeviceToHost, stream);
        if (const std::string message = failure(); !message.empty())
            qWarning("%s", message.c_str());
        return values;
    }

    Ints numbers = tabulated([](int i) { return i; });
    cudaStream_t stream = nullptr;
    void* in = nullptr;
    void* out = nullptr;
};

class InterpreterTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() { QCOMPARE(ptx::Machine::instance().cards().size(), 2U); }

    void sharedMemoryAndBarriersWork()
    {
        QCOMPARE(Rig().resultOf(plantedKernel("reversesThroughSharedMemory")),
                 tabulated([](int i) { return plantedLength - 1 - (i ^ 1); }));
    }

    void atomicsWork()
    {
        const Ints result = Rig().resultOf(plantedKernel("sumsWithAtomics"));
        QCOMPARE(result[0], 39 * 40 / 2);
        QCOMPARE(result[1], 39);
    }

    void shufflesAndVotesWork()
    {
        // Each of the two warps has eleven multiples of three.
        QCOMPARE(Rig().resultOf(plantedKernel("exchangesWithinWarps")), tabulated([](int i) {
                     return (i ^ 3) + 100 * (i % 8 == 0 ? i : i - 1) + 10'000 * (i / 16 * 16 + 2) + 11'000'000;
                 }));
    }

    void lanesThatPartMeetAgain()
    {
        const Ints result = Rig().resultOf(plantedKernel("partsAndMeetsAgain"));
        QCOMPARE(result[27 ^ 1], 111); // OEIS A006577
        QCOMPARE(result[54 ^ 1], 112);
        QCOMPARE(result[7 ^ 1], 16);
        QCOMPARE(result[8 ^ 1], -1);
    }

    /// CUDA's functions are within four units in the last place, or nine for the float ones.
    void cudasMathsLibraryGivesTheHostsValues()
    {
        Rig rig;
        std::vector<double> x(plantedLength);
        std::vector<double> found(x.size() * functionCount);
        for (int i = 0; i < plantedLength; ++i)
            x[i] = (i - 31.3) * (1 + i % 5) / 1.7;
        cudaMalloc(&rig.in, x.size() * sizeof(double));
        cudaMalloc(&rig.out, found.size() * sizeof(double));
        cudaMemcpyAsync(rig.in, x.data(), x.size() * sizeof(double), cudaMemcpyHostToDevice, rig.stream);
        rig.launch(functionsKernel());
        cudaMemcpyAsync(found.data(), rig.out, found.size() * sizeof(double), cudaMemcpyDeviceToHost, rig.stream);
        QVERIFY2(rig.failure().empty(), rig.failure().c_str());
        for (std::size_t i = 0; i < x.size(); ++i) {
            double expected[functionCount];
            functionsOnHost(x[i], static_cast<double*>(expected));
            for (int k = 0; k < functionCount; ++k)
                VERIFY_NEAR(found[i * functionCount + k], expected[k], (k < 10 ? 2e-14 : 1e-6) * std::abs(expected[k]));
        }
    }

    void aKernelsFaultFailsTheCard_data()
    {
        QTest::addColumn<QString>("message");
        QTest::newRow("writesPastTheEnd") << "thread 63 of block 0 is out of bounds, at byte 256 of 256";
        QTest::newRow("readsBeforeTheStart") << "out of bounds, at byte -4";
        QTest::newRow("overrunsSharedMemory") << "at byte 256 of 256 of shared memory";
        QTest::newRow("overrunsLocalMemory") << "out of bounds of its local memory";
        QTest::newRow("readsMisaligned") << "misaligned";
        QTest::newRow("readsUnwrittenSharedMemory") << "shared memory that was never written";
        QTest::newRow("writesOnePlaceFromAllLanes") << "races with another thread of its block, which wrote";
        QTest::newRow("readsWhatAnotherBlockWrites") << "races with a thread of another block";
        QTest::newRow("overwritesWhatOthersRead") << "races with another thread of its block, which read";
        QTest::newRow("mixesAtomicAndPlain") << "races";
        QTest::newRow("lacksABarrier") << "same shared memory; a barrier is missing";
        QTest::newRow("hasABarrierInABranch") << "a barrier that other threads of its warp miss";
        QTest::newRow("shufflesInABranch") << "a shuffle that other threads of its warp miss";
        QTest::newRow("usesAnUnknownInstruction") << "unknown instruction (sad.s32";
    }

    void aKernelsFaultFailsTheCard()
    {
        QFETCH(QString, message);
        const std::string name = QTest::currentDataTag();
        Rig rig;
        rig.launch(plantedKernel(name), name.ends_with("BlockWrites") ? 2 : 1);
        VERIFY_CONTAINS(rig.failure(), "kernel " + name + ": ");
        VERIFY_CONTAINS(rig.failure(), message.toStdString());
        void* more = nullptr;
        QVERIFY(cudaMalloc(&more, 1) != cudaSuccess);
    }

    void aBadPointerFailsTheCard_data()
    {
        QTest::addColumn<QString>("message");
        QTest::newRow("freed") << "uses memory after it was freed";
        QTest::newRow("host") << "uses a host pointer on the card";
        QTest::newRow("unwritten") << "reads memory that was never written";
        QTest::newRow("other card's") << "uses the memory of card 1 on card 0";
        QTest::newRow("other card current") << "the wrong card is current";
    }

    void aBadPointerFailsTheCard()
    {
        QFETCH(QString, message);
        const std::string_view kind = QTest::currentDataTag();
        Rig rig;
        cudaSetDevice(kind.starts_with("other card") ? 1 : 0);
        if (kind == "freed")
            cudaFree(rig.in);
        else if (kind == "host")
            rig.in = rig.numbers.data();
        else if (kind != "other card current")
            cudaMalloc(&rig.in, plantedBytes);
        cudaSetDevice(kind == "other card current" ? 1 : 0);
        rig.launch(plantedKernel("copies"));
        VERIFY_CONTAINS(rig.failure(), "kernel copies: ");
        VERIFY_CONTAINS(rig.failure(), message.toStdString());
    }

    void aCardsPointerOnTheHostFailsTheCard()
    {
        const Rig rig;
        cudaMemcpyAsync(rig.out, rig.in, plantedBytes, cudaMemcpyHostToDevice, rig.stream);
        VERIFY_CONTAINS(rig.failure(), "a card's pointer on the host");
    }

    void aStreamRunsOnlyWhenItIsWaitedFor()
    {
        Rig rig;
        Ints copy(plantedLength);
        cudaMemcpyAsync(copy.data(), rig.in, plantedBytes, cudaMemcpyDeviceToHost, rig.stream);
        QCOMPARE(copy.back(), 0);
        QCOMPARE(rig.failure(), "");
        QCOMPARE(copy, rig.numbers);

        cudaMemcpyAsync(rig.in, copy.data(), plantedBytes, cudaMemcpyHostToDevice, rig.stream);
        copy.back() = 0;
        VERIFY_CONTAINS(rig.failure(), "changed or freed before its stream was waited for");
    }

    /// In the first warp, 8 lanes take the two instructions of the branch. So it executes 11, and the other warp 9.
    void ptxFromRunTimeIsExecutedAndCounted()
    {
#if CUDART_VERSION >= 12080
        constexpr const char* text = R"(
            .version 8.0
            .target sm_75
            .address_size 64
            .visible .entry made(.param .u64 in, .param .u64 out)
            {
                .local .align 4 .b8 depot[4];
                .reg .pred %p<2>;
                .reg .b32 %r<3>;
                .reg .b64 %rd<4>;
                ld.param.u64 %rd1, [out];       // a comment
                mov.u32 %r1, %tid.x;
                mul.wide.u32 %rd2, %r1, 4;
                add.s64 %rd3, %rd1, %rd2;
                setp.ge.u32 %p1, %r1, 8;
                @%p1 bra JOIN;
                st.local.u32 [depot], %r1;
                neg.s32 %r1, %r1;
            JOIN:
                @!%p1 add.s32 %r1, %r1, 100;
                st.global.u32 [%rd3], %r1;
                ret;
            })";
        Rig rig;
        cudaLibrary_t library = nullptr;
        cudaKernel_t kernel = nullptr;
        QCOMPARE(cudaLibraryLoadData(&library, text, nullptr, nullptr, 0, nullptr, nullptr, 0), cudaSuccess);
        QCOMPARE(cudaLibraryGetKernel(&kernel, library, "made"), cudaSuccess);
        for (int launch = 0; launch < 2; ++launch)
            QCOMPARE(rig.resultOf(kernel), tabulated([](int i) { return i < 8 ? 100 - i : i; }));

        const nlohmann::json all = nlohmann::json::parse(ptx::Machine::instance().counts()).at("kernels");
        const nlohmann::json expected{{"name", "made"},
                                      {"launches", 2},
                                      {"blocks", 2},
                                      {"warps", 4},
                                      {"warp_instructions", 40},
                                      {"active_lanes", (18 * 32 + 2 * 8) / 20.0},
                                      {"local_stores", 2},
                                      {"longest_warp_instructions", 11},
                                      { "critical_instructions",
                                        22 }};
        QVERIFY2(std::count(all.begin(), all.end(), expected) == 1, all.dump().c_str());
#else
        SKIP_VISIBLY("this toolkit's runtime takes no PTX at run time");
#endif
    }
};

WARPFIT_TEST(InterpreterTest);

} // namespace
} // namespace warpfit::test

#include "interpreter_test.moc"
