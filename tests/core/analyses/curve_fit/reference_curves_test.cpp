#include "core/base/system.h"
#include "core/base/text.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

#include <QRegularExpression>

namespace warpfit::test {
namespace {

/// One of NIST's problems, from the head of its file.
struct NistProblem {
    std::string keys;
    std::vector<QStringList> parameters; ///< a name, two starts, the certified value and its standard error

    explicit NistProblem(const std::filesystem::path& path)
    {
        const QString text = QString::fromStdString(InputFile(path).head(SIZE_MAX));
        const auto model = QRegularExpression(R"(Model:.*?\n\s*(y|log\[y\])\s*=(.*?)\+\s*e\s*\n)",
                                              QRegularExpression::DotMatchesEverythingOption)
                               .match(text);
        const std::string formula =
            model.captured(2).simplified().replace('[', '(').replace(']', ')').replace("arctan", "atan").toStdString();
        keys = concat(referenceInput(path), ", y: y, ",
                      model.captured(1) == "y" ? "x: x, formula: '" + formula + "'"
                                               : "x: [x1, x2], noise: log, formula: 'exp(" + formula + ")'");
        for (const auto& line :
             QRegularExpression(R"(\n\s*(b\d+)\s*=\s*(\S+)\s+(\S+)\s+(\S+)\s+(\S+))").globalMatch(text))
            parameters.push_back(line.capturedTexts().mid(1));
    }

    [[nodiscard]] std::string job(int start) const
    {
        std::string starts;
        for (const QStringList& parameter : parameters)
            starts += concat(parameter[0].toStdString(), ": ", parameter[start].toStdString(), ", ");
        return fitJob(concat(keys, ", parameters: {", starts, "}"));
    }

    /// Of the worst parameter, or of the worst standard error.
    [[nodiscard]] double correctDigits(const Result& result, bool ofErrors) const
    {
        double digits = 11;
        for (const QStringList& parameter : parameters) {
            const double ours = cell(result, parameter[0].toStdString() + (ofErrors ? "_se" : ""));
            const double error = std::abs(ours / parameter[ofErrors ? 4 : 3].toDouble() - 1);
            digits = std::min(digits, std::isnan(error) ? 0 : -std::log10(error));
        }
        return digits;
    }
};

class ReferenceCurvesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() { NEED_DATA(); }

    void nistProblemsAreSolvedFromBothStarts()
    {
        const Workspace space;
        double sum = 0;
        int count = 0;
        for (const auto& file : std::filesystem::directory_iterator(dataFolder() / "curves/nist")) {
            const NistProblem problem(file.path());
            for (const int start : {1, 2}) {
                const Result result = space.run(problem.job(start));
                const double digits = problem.correctDigits(result, false);
                // Lanczos1's residuals are rounding errors.
                const bool errorsHold = problem.correctDigits(result, true) >= 8 || file.path().stem() == "Lanczos1";
                QVERIFY2(statusOf(result) == "ok" && digits >= 8.1 && errorsHold,
                         concat(file.path().string(), " from start ", start).c_str());
                sum += digits;
                ++count;
            }
        }
        QVERIFY(count >= 36);
        QVERIFY(sum / count >= 10.3); // the reference data have 18 of the 27 problems
    }

    /// The expected values are SciPy's, and must hold to the last digit given.
    void instrumentFilesGiveTheirKnownFits_data()
    {
        QTest::addColumn<QString>("keys");
        QTest::addColumn<int>("curve");
        QTest::addColumn<QString>("expected");
        const auto add = [](const char* name, const char* file, const char* keys, int curve, const char* expected) {
            QTest::newRow(name) << QString::fromStdString(concat(referenceInput(file), ", ", keys)) << curve
                                << expected;
        };
        add("cross", "ethyl_cellulose_7pct.csv", "x: Shear Rate, y: Viscosity, model: cross", 0,
            "n_points 43 eta0 4.44069 eta0_se 0.01803 eta_inf 0.218086 eta_inf_se 0.03147 lambda 0.016687 lambda_se "
            "0.0004022 "
            "m 0.598633 m_se 0.01021 noise_sd 0.0085954");
        add("cross, fixed", "ethyl_cellulose_7pct.csv", "y: Viscosity, model: cross, parameters: {eta_inf: {fixed: 0}}",
            0,
            "eta0 4.5196 eta0_se 0.02063 lambda 0.014687 lambda_se 0.0003596 m 0.540996 m_se 0.004612 noise_sd "
            "0.011843");
        add("emulsion", "emulsion_080.csv", "model: herschel_bulkley", 0,
            "n_points 30 tau0 23.8724 tau0_se 0.2787 K 9.825 K_se 0.3774 n 0.469802 n_se 0.007252 noise_sd 0.030228");
        for (const char* file : {"rheocompass_viscosity_curves.csv", "rheocompass_two_tests.xlsx"}) {
            add(file, file, "x: Shear Rate, y: Viscosity, model: power_law, range: [10, 100]", 0,
                "n_points 7 K 10.2669 K_se 0.1088 n 1.00093 n_se 0.002996");
        }
        add("german", "made_spreadsheet_german.csv", "model: arrhenius", 0,
            "n_points 7 n_dropped 1 Ea 44999.8 A 0.000020002");
        add("translated", "made_rheocompass_translated.csv", "x: Scherrate, y: Schubspannung, model: herschel_bulkley",
            1, "n_points 9 n_dropped 2 tau0 12.0 K 6.00 n 0.450");
    }

    void instrumentFilesGiveTheirKnownFits()
    {
        QFETCH(QString, keys);
        QFETCH(int, curve);
        QFETCH(QString, expected);
        const Result result = Workspace().run(fitJob(keys.toStdString()));
        QCOMPARE(statusOf(result, curve), "ok");
        const QStringList words = expected.split(' ');
        for (int i = 0; i < words.size(); i += 2) {
            const double lastDigit = std::pow(10.0, -words[i + 1].section('.', 1).size());
            VERIFY_NEAR(cell(result, words[i].toStdString(), curve), words[i + 1].toDouble(), 0.6 * lastDigit);
        }
    }

    void unitsReachEveryOutput()
    {
        const std::string job =
            fitJob(referenceInput("trios_three_steps.txt") +
                   ", tables: ['Flow*'], x: Shear rate, y: Stress, model: herschel_bulkley, predict: {x: [1]}");
        const Workspace space;
        const Result asWritten = space.run(job);
        QVERIFY(asWritten.summary.at("result").at("y_unit") == "MPa");
        QCOMPARE(asWritten.table.column("K_se").unit, "MPa·s^n");
        QCOMPARE(asWritten.tables.at("bands").column("fit").unit, "MPa");
        VERIFY_NEAR(cell(space.run(job, {"units.y=Pa"}), "K") / cell(asWritten, "K"), 1e6, 1);
        VERIFY_CONTAINS(warningsOf(space.run(job, {"model=power_law"})), "y is in MPa, a stress");
    }

    void negativeViscositiesAreDroppedAndARangeIsSuggested()
    {
        const std::string job = fitJob(referenceInput("rheocompass_viscosity_curves.csv") +
                                       ", x: Shear Rate, y: Viscosity, model: power_law");
        const Workspace space;
        const Result result = space.run(job);
        QCOMPARE(result.kept().numbers("n_dropped"), (Numbers{3, 0, 8, 0, 0, 0, 6, 0, 4, 5, 0, 0}));
        const QString range =
            QRegularExpression(R"(set range: (\[.*, 100\]))").match(warningsOf(result).c_str()).captured(1);
        QCOMPARE(space.run(job, {"range=" + range.toStdString()}).kept().numbers("n_dropped"), Numbers(12));
    }

    void aTemperatureSeriesGivesItsActivationEnergy()
    {
        const Workspace space;
        const Result series = space.run(fitJob(referenceInput("rheocompass_viscosity_curves.csv") +
                                               ", x: Shear Rate, y: Viscosity, model: power_law, range: [10, 100], "
                                               "conditions: {T: {table: '(\\d+)C', unit: °C}}"));
        VERIFY_CONTAINS(warningsOf(series), "T has no value for curve 11");
        std::filesystem::rename(space.path("out"), space.path("series"));
        const Result trend = space.run(fitJob("input: series/result.h5, x: T, y: K, model: arrhenius"));
        QCOMPARE(cell(trend, "n_points"), 11);
        VERIFY_NEAR(cell(trend, "Ea"), 22'900, 50);
    }
};

WARPFIT_TEST(ReferenceCurvesTest);

} // namespace
} // namespace warpfit::test

#include "reference_curves_test.moc"
