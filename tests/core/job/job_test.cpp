#include "core/base/text.h"
#include "core/job/settings/common_settings.h"
#include "core/job/settings/yaml_edit.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace warpfit::test {
namespace {

constexpr const char* smallTrial = "analysis: power\nn_sims: 1e4\ndesign: {n_total: 50}\ntruth: {effect: 0.5}\n";

std::string problemWith(const std::string& yaml)
{
    return errorOf([&] { static_cast<void>(checkJob({yaml, "job.yaml"}, testWorkbench())); });
}

std::string repeated(const std::string& text, int times)
{
    return join(std::vector<std::string>(times, text), "");
}

class JobTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aBadJobIsToldWhereAndWhy_data()
    {
        QTest::addColumn<QString>("addition");
        QTest::addColumn<QString>("message");
        QTest::newRow("percentage") << "performance:\n  device: {gpu_memory_fraction: 80}"
                                    << "job.yaml:6:33: performance.device.gpu_memory_fraction is 80, but must be a "
                                       "number, above 0 and at most 1. For 80%, write 0.8.";
        QTest::newRow("slip") << "sede: 2"
                              << "job.yaml:5:1: unknown key \"sede\". Did you mean seed?";
        QTest::newRow("wrong level") << "threads: 2"
                                     << "Did you mean performance.threads?";
        QTest::newRow("dotted") << "performance.threads: 2"
                                << "keys are nested";
        QTest::newRow("repeated") << "n_sims: 5"
                                  << "job.yaml:5:1: the key \"n_sims\" is repeated; it is first on line 2";
        QTest::newRow("choice") << "model: binray"
                                << "Did you mean binary?";
        QTest::newRow("fraction") << "seed: 1.5"
                                  << "must be a whole number";
        QTest::newRow("decimal comma") << "decision:\n  efficacy:\n    margin: 0,5"
                                       << "decimal point";
        QTest::newRow("not a number") << "decision: {efficacy: {margin: .nan}}"
                                      << "must be a number";
        QTest::newRow("not a mapping") << "decision: 3"
                                       << "decision is 3, but must be a mapping";
        QTest::newRow("device") << "performance: {device: {preferred_device: cuda}}"
                                << "auto, cpu, gpu, gpu:N or gpu:N,M";
        QTest::newRow("syntax") << "grid: [1, 2"
                                << "not valid YAML";
        QTest::newRow("tab") << "decision:\n\tdirection: lower"
                             << "indented with a tab";
        QTest::newRow("unquoted comma") << "priors: {effect: normal(0, 1)}"
                                        << "must be in quotes";
        QTest::newRow("two documents") << "---\nseed: 2"
                                       << "one YAML document";
        QTest::newRow("size") << "#" + QString(1000000, 'x') << "limit is 1 MB";
        QTest::newRow("depth") << "grid: " + QString(40, '[') + QString(40, ']') << "limit is 32";
        QTest::newRow("cycle") << "grid: &a [*a]"
                               << "holds itself";
    }

    void aBadJobIsToldWhereAndWhy()
    {
        QFETCH(QString, addition);
        QFETCH(QString, message);
        VERIFY_CONTAINS(problemWith(smallTrial + addition.toStdString()), message.toStdString());
    }

    void aliasesCannotBlowAJobUp()
    {
        std::string yaml = "a0: &a0 [1]\n";
        for (int level = 1; level < 12; ++level)
            yaml += concat("a", level, ": &a", level, " [", repeated(concat("*a", level - 1, ","), 10), "]\n");
        VERIFY_CONTAINS(problemWith(yaml), "million");
    }

    void aJobMustNameItsAnalysis()
    {
        VERIFY_CONTAINS(problemWith(""), "localize, power, curve_fit, transform or xpcs");
        VERIFY_CONTAINS(problemWith("analysis: localise"), "Did you mean localize?");
    }

    void numbersAreDecimalInEverySpelling()
    {
        QCOMPARE(parseInteger("1e5").value_or(0), 100000);
        QCOMPARE(parseInteger("010").value_or(0), 10);
        QCOMPARE(parseInteger("9007199254740993").value_or(0), 9007199254740993);
        QCOMPARE(parseNumber("+.5").value_or(0), 0.5);
        QVERIFY(!parseNumber("0x10") && !parseNumber("inf") && !parseNumber("1 000"));
    }

    void theCommandLineBeatsTheJobBeatsTheEnvironmentBeatsPreferences()
    {
        const Workspace space;
        const QByteArray configuration = qgetenv("XDG_CONFIG_HOME");
        const auto restore = qScopeGuard([&] {
            qputenv("XDG_CONFIG_HOME", configuration);
            qunsetenv("WARPFIT_DEVICE");
        });
        qputenv("XDG_CONFIG_HOME", space.path("").c_str());
        JobText job{smallTrial, "job.yaml"};
        const auto device = [&] { return checkJob(job, space.workbench).settings.text(deviceKey); };
        QCOMPARE(device(), "auto");
        space.write("warpfit/preferences.yaml", "performance: [");
        VERIFY_CONTAINS(warningsOf(space.run(smallTrial)), "preferences are damaged");
        space.write("warpfit/preferences.yaml", "theme: dark\nperformance: {device: {preferred_device: 'gpu:1'}}");
        QCOMPARE(device(), "gpu:1");
        qputenv("WARPFIT_DEVICE", "gpu:2");
        QCOMPARE(device(), "gpu:2");
        job.yaml += "performance: {device: {preferred_device: 'gpu:3'}}";
        QCOMPARE(device(), "gpu:3");
        job.overrides.emplace_back(deviceKey, Node::plain("gpu:4"));
        QCOMPARE(device(), "gpu:4");
    }

    void globsComeInNaturalOrder()
    {
        const Workspace space;
        for (const char* name : {"a_10.tif", "a_2.tif", "a.tif", "a_1.tif", "b.tif"})
            space.write(concat("day [1]/", name), "x");
        const Job job =
            checkJob({"analysis: localize\ninput: a*.tif", "job.yaml", space.path("day [1]")}, space.workbench);
        std::vector<std::string> names;
        for (const std::filesystem::path& file : job.settings.files("input"))
            names.push_back(file.filename());
        QCOMPARE(join(names, " "), "a.tif a_1.tif a_2.tif a_10.tif");
    }

    void theResolvedJobGivesTheSameTable()
    {
        const Workspace space;
        const std::string resolved = space.run(smallTrial, {"seed=5", "grid.priors.effect=['normal(0, 1)', flat]"}).job;
        const std::string table = space.read("out/table.csv");
        VERIFY_CONTAINS(resolved, "probability: 0.975");
        QCOMPARE(space.tableOf(resolved), table);
    }

    void editingAValueKeepsTheOtherLines()
    {
        const std::string before =
            "# mine\nseed: 1 # lucky\ncamera:\n  # measured\n  em_gain: 1\npsf: {model: fixed}\n";
        QCOMPARE(editedYaml(before, "seed", Node::plain("7")),
                 "# mine\nseed: 7 # lucky\ncamera:\n  # measured\n  em_gain: 1\npsf: {model: fixed}\n");
        QCOMPARE(
            editedYaml(before, "camera.type", Node::string("a: b")),
            "# mine\nseed: 1 # lucky\ncamera:\n  # measured\n  em_gain: 1\n  type: \"a: b\"\npsf: {model: fixed}\n");
        QCOMPARE(editedYaml(before, "psf.sigma_nm", Node::plain("1e2")),
                 "# mine\nseed: 1 # lucky\ncamera:\n  # measured\n  em_gain: 1\npsf: {model: fixed, sigma_nm: 1e2}\n");
        QCOMPARE(editedYaml(before, "psf.model", std::nullopt),
                 "# mine\nseed: 1 # lucky\ncamera:\n  # measured\n  em_gain: 1\n");
    }

    void aListsItemsKeepTheirComments()
    {
        const std::string before =
            "steps: # in order\n  # noise\n  - smooth: 3 # points\n  - scale:\n      by: 2 # gain\nseed: 1\n";
        QCOMPARE(
            editedYaml(before, "steps", parseValue("[{scale: {by: 2}}, new, {smooth: 3}]", "")),
            "steps: # in order\n  - scale:\n      by: 2 # gain\n  - new\n  # noise\n  - smooth: 3 # points\nseed: 1\n");
        QCOMPARE(editedYaml(before, "steps", parseValue("[{smooth: 5}, {scale: {by: 2}}]", "")),
                 "steps: # in order\n  # noise\n  - {smooth: 5} # points\n  - scale:\n      by: 2 # gain\nseed: 1\n");
    }

    void jobsSavedByWindowsAreRead()
    {
        const Workspace space;
        const QString text = "analysis: µ\r\n";
        space.write("bom.yaml", "\xEF\xBB\xBF" + text.toStdString());
        space.write("wide.yaml",
                    "\xFF\xFE" + std::string(reinterpret_cast<const char*>(text.utf16()), 2 * text.size()));
        for (const char* name : {"bom.yaml", "wide.yaml"})
            QCOMPARE(readJob(space.path(name)).yaml, text.toStdString());
    }
};

WARPFIT_TEST(JobTest);

} // namespace
} // namespace warpfit::test

#include "job_test.moc"
