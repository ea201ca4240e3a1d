#include "core/analyses/transform/output/transform_result.h"
#include "core/base/text.h"
#include "core/io/results/result_file.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/npy_bytes.h"
#include "tests/support/random_steps.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

constexpr int longCount = 1'300'000;

/// sin(2πi/1000) as floats, with a spike.
void writeLongSeries(const Workspace& space, std::optional<int> missing = {})
{
    std::vector<float> y(longCount);
    for (int i = 0; i < longCount; ++i)
        y[i] = i == missing ? NAN : static_cast<float>(std::sin(2 * pi * i / 1000) + (i == 777'777 ? 0.001 : 0));
    space.write("a.npy", npyFile("<f4", false, concat(longCount, ","),
                                 {reinterpret_cast<const char*>(y.data()), y.size() * sizeof(float)}));
}

class StreamingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void randomPipelinesAreTheSameForAnyChunksThreadsAndMemory()
    {
        const Workspace space;
        int finished = 0;
        for (int seed = 0; seed < 120; ++seed) {
            const std::string job = randomPipelineJob(space, seed);
            const auto output = [&](const std::vector<std::string>& overrides) {
                std::string text;
                const std::string problem = errorOf([&] { text = space.tableOf(job, overrides); });
                return problem.empty() ? text + space.read("out/points.csv") : problem.substr(0, problem.find(". "));
            };
            const std::string plain = output({"performance.threads=1"});
            finished += plain.starts_with("curve,") ? 1 : 0;
            QVERIFY2(output({"chunk_points=1000", "performance.threads=3"}) == plain, job.c_str());
            QVERIFY2(output({concat("chunk_points=", 1001 + 37 * seed), "performance.batch_size=9000",
                             "performance.host_memory_mb=2"}) == plain,
                     job.c_str());
        }
        QVERIFY(finished > 100); // an fft of an uneven x is refused
    }

    void aSeriesLongerThanTheMemoryLimitStreams()
    {
        const Workspace space;
        writeLongSeries(space);
        const std::string job = "{analysis: transform, input: a.npy, x: {start: 5, step: 0.5}, steps: [gaussian: "
                                "{sigma: 2}, derivative, normalize]}";
        const Numbers held =
            space.run(job, {"performance.strategy_override=standard"}).longArrays.at("curves/y").values->all();
        space.run(job, {"performance.host_memory_mb=4", "chunk_points=3000"});
        const Result result = readResultFile(space.path("out/result.h5"));
        QVERIFY(result.longArrays.at("curves/y").values->all() == held);
        QCOMPARE(space.list("out"), "points.csv result.h5 summary.json table.csv");
        QCOMPARE(cell(result, "x_max"), 5 + 0.5 * (longCount - 1));
        for (int i = 20; i < 700'000; i += 7)
            VERIFY_NEAR(held[i], 0.5 + 0.5 * std::cos(2 * pi * i / 1000), 1e-4);
        VERIFY_CONTAINS(errorOf([&] {
                            space.run(job, {"performance.host_memory_mb=4", "steps=[fft]"});
                        }),
                        "loads each curve whole");
    }

    void aLongSeriesLosesOnlyItsMissingPoint()
    {
        const Workspace space;
        writeLongSeries(space, 100'000);
        const Result result =
            space.run("{analysis: transform, input: a.npy, range: [10, null], performance: {host_memory_mb: 8}}");
        const Numbers x = result.longArrays.at("curves/x").values->all();
        QCOMPARE((Numbers{x.front(), x[99'989], x[99'990], x.back(), cell(result, "n_dropped")}),
                 (Numbers{10, 99'999, 100'001, longCount - 1, 1}));
    }

    void anEnvelopeKeepsSpikesAtEveryZoom()
    {
        const Workspace space;
        writeLongSeries(space);
        const Result result = space.run("{analysis: transform, input: a.npy, steps: [derivative: {order: 2}]}");
        const dsp::Envelope envelope(transform::storedTrace(result, 0), {});
        for (const double reach : {1e7, 3e5, 1e4, 10.0}) {
            const Series seen = envelope.between(777'777 - reach, 777'777 + reach);
            QVERIFY(seen.x.size() <= 4000 && std::ranges::is_sorted(seen.x));
            QCOMPARE(seen.x[std::ranges::min_element(seen.y) - seen.y.begin()], 777'777);
        }
    }

    void autoKeepsSmallWorkOnTheCpu()
    {
        const Workspace space(testWorkbench(std::make_unique<ScriptedGpu>()));
        const std::string job = concat("{analysis: transform, ", writeDecays(space, 100, 10'000, 1),
                                       ", steps: [gaussian: {sigma: 2}, derivative, normalize]}");
        VERIFY_CONTAINS(space.run(job).summary.at("device").at("reason").get<std::string>(),
                        "the CPU is expected to finish");
    }
};

WARPFIT_TEST(StreamingTest);

} // namespace
} // namespace warpfit::test

#include "streaming_test.moc"
