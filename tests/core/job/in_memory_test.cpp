#include "core/base/text.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <numbers>

namespace warpfit::test {
namespace {

/// The folder that a job's relative paths and its scratch files would be in, watched for any use of a file.
class WatchedFolder {
public:
    explicit WatchedFolder(const std::filesystem::path& folder) : m_events(inotify_init1(IN_NONBLOCK))
    {
        inotify_add_watch(m_events, folder.c_str(), IN_ALL_EVENTS);
    }
    ~WatchedFolder() { close(m_events); }
    WatchedFolder(const WatchedFolder&) = delete;
    WatchedFolder& operator=(const WatchedFolder&) = delete;

    [[nodiscard]] bool wasUsed() const
    {
        std::array<char, 4096> events{};
        return ::read(m_events, events.data(), events.size()) > 0;
    }

private:
    int m_events;
};

ArrayView viewOf(const Numbers& values, std::vector<std::uint64_t> dimensions)
{
    return {std::as_bytes(std::span(values)), SampleType::F64, std::move(dimensions)};
}

/// The data are noiseless closed forms, so the truth is the expected value.
class InMemoryTest : public QObject {
    Q_OBJECT

    Workspace m_space;
    std::optional<WatchedFolder> m_folder;

    [[nodiscard]] Result compute(const std::string& yaml, NamedArrays arrays) const
    {
        Progress progress;
        RunContext context({Performance::automatic(), *m_space.workbench.gpus, progress, {}, {}, m_space.path("")});
        return computeJob(checkJob({yaml, "job", m_space.path("")}, m_space.workbench, std::move(arrays)), context);
    }

private Q_SLOTS:
    void init() { m_folder.emplace(m_space.path("")); }
    void cleanup() { QVERIFY(!m_folder.value().wasUsed()); }

    void theWatchSeesAFile()
    {
        m_space.write("a", "");
        QVERIFY(m_folder.value().wasUsed());
    }

    void fitsSpotsWithACameraMap()
    {
        const auto share = [](int pixel, double centre) {
            const auto below = [centre](int edge) { return std::erf((edge - centre) / (1.3 * std::numbers::sqrt2)); };
            return (below(pixel + 1) - below(pixel)) / 2;
        };
        Numbers offsets;
        Numbers pixels;
        for (int y = 0; y < 9; ++y) {
            for (int x = 0; x < 9; ++x)
                pixels.push_back(offsets.emplace_back(100 + x * y) + 10 + 2000 * share(x, 4.2) * share(y, 4.9));
        }
        const Result result = compute("{analysis: localize, input: spot, camera: {pixel_size_nm: 100, offset_adu: "
                                      "dark}, render: {}, export: picasso}",
                                      {{"spot", viewOf(pixels, {1, 9, 9})}, {"dark", viewOf(offsets, {9, 9})}});
        // A fit stops within fit.tolerance, 0.05, of its standard errors of 3 nm and 55 photons.
        VERIFY_NEAR(result.table.column("x_nm").number(0), 420, 0.15);
        VERIFY_NEAR(result.table.column("y_nm").number(0), 490, 0.15);
        VERIFY_NEAR(result.table.column("photons").number(0), 2000, 3);
        QCOMPARE(result.inputs.at(0).path, "spot");
        QCOMPARE(result.inputs.at(1).path, "dark");
        QVERIFY(result.files.contains("render.tif"));
    }

    void fitsCurves()
    {
        Numbers y;
        for (const double rate : {0.3, 1.1}) {
            for (int i = 0; i < 20; ++i)
                y.push_back(5 * std::exp(-rate * 0.25 * i));
        }
        const Result result =
            compute("{analysis: curve_fit, input: y, x: {step: 0.25}, formula: a*exp(-k*x), parameters: {a: 1, k: 1}}",
                    {{"y", viewOf(y, {2, 20})}});
        VERIFY_NEAR(result.table.column("k").number(0), 0.3, 1e-9);
        VERIFY_NEAR(result.table.column("k").number(1), 1.1, 1e-9);
    }

    void transformsASignalOfIntegers()
    {
        const std::vector<std::int16_t> y{-2, 0, 2, 4, 6};
        const Result result = compute("{analysis: transform, input: ramp, steps: [integral]}",
                                      {{"ramp", {std::as_bytes(std::span(y)), SampleType::I16, {5}}}});
        VERIFY_NEAR(result.table.column("integral").number(0), 8, 1e-12);
    }

    void analysesATrial()
    {
        const Numbers patients{0, 1, 0, 2, 0, 3, 0, 6, 1, 4, 1, 5, 1, 6, 1, 9};
        const Result result =
            compute("{analysis: power, task: analyse, input: patients, columns: {arm: 1, control: 0, outcome: 2}}",
                    {{"patients", viewOf(patients, {8, 2})}});
        // Under flat priors the posterior is centred on the difference of the means. The kernels work in float.
        VERIFY_NEAR(result.table.column("q500").number(0), 3, 1e-4);
    }

    void fitsAMap()
    {
        // The manual defines D by c2 = offset + contrast·exp(−q²·∫D).
        constexpr int frames = 60;
        Numbers map;
        for (int row = 0; row < frames; ++row) {
            for (int column = 0; column < frames; ++column)
                map.push_back(1 + 0.3 * std::exp(-0.01 * 0.01 * 5000 * 0.1 * std::abs(row - column)));
        }
        const Result result = compute("{analysis: xpcs, model: static, input: c2, q: 0.01, dt: 0.1, "
                                      "parameters: {alpha: {fixed: 0}, D_offset: {fixed: 0}}}",
                                      {{"c2", viewOf(map, {frames, frames})}});
        QCOMPARE(result.table.column("name").text(0), "D0");
        VERIFY_NEAR(result.table.column("value").number(0), 5000, 0.5); // the passes work in float
    }

    void refusesAnArrayThatIsShorterThanItsShape()
    {
        const Numbers y{1, 2, 3};
        QCOMPARE(errorOf([&] {
                     static_cast<void>(compute("{analysis: transform, input: y}", {{"y", viewOf(y, {2, 2})}}));
                 }),
                 "y: the array has 24 bytes, but its dimensions and type need 32.");
    }
};

WARPFIT_TEST(InMemoryTest);

} // namespace
} // namespace warpfit::test

#include "in_memory_test.moc"
