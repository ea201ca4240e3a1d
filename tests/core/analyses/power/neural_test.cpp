#include "core/analyses/power/neural/learning_stage.h"
#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/stored_probabilities.h"
#include "tests/support/testing.h"

#include <numbers>
#include <random>

namespace warpfit::test {
namespace {

constexpr const char* continuous = "priors: {effect: 'student_t(3, 0, 1)'}";
constexpr const char* binary = "model: binary, priors: {effect: 'student_t(3, 0, 1)'}";

/// A network in double, from the manual's description.
struct PlainNetwork {
    std::array<Numbers, 3> weights; ///< inputs × outputs
    std::array<Numbers, 3> biases;

    /// Σ weight·part(z, sd) over the mixture at u.
    template <class Part>
    [[nodiscard]] double mix(Numbers h, double u, Part part) const
    {
        for (std::size_t layer = 0; layer < 3; ++layer) {
            Numbers next = biases.at(layer);
            for (std::size_t i = 0; i < h.size(); ++i) {
                for (std::size_t k = 0; k < next.size(); ++k)
                    next[k] += h[i] * weights.at(layer)[i * next.size() + k];
            }
            for (double& value : next)
                value /= layer < 2 ? 1 + std::exp(-value) : 1;
            h = next;
        }
        double sum = 0;
        double total = 0;
        for (std::size_t k = 0; k < 3; ++k) {
            const double sd = std::exp(std::clamp(h[6 + k], -5.0, 5.0));
            sum += std::exp(h[k]) * part((u - h[3 + k]) / sd, sd);
            total += std::exp(h[k]);
        }
        return sum / total;
    }

    /// The mean over examples, each of which ends with its target.
    [[nodiscard]] double loss(const std::vector<Numbers>& examples) const
    {
        double sum = 0;
        for (const Numbers& example : examples)
            sum -= std::log(mix({example.begin(), example.end() - 1}, example.back(), [](double z, double sd) {
                return std::exp(-z * z / 2) / sd / std::sqrt(2 * std::numbers::pi);
            }));
        return sum / static_cast<double>(examples.size());
    }
};

PlainNetwork plainOf(const power::AdamState& adamState)
{
    PlainNetwork plain;
    for (int number = 0; number < 3; ++number) {
        const power::Layer layer = power::layerAt(number);
        plain.weights.at(number).assign(adamState.parameters + layer.first, adamState.parameters + layer.biases());
        plain.biases.at(number).assign(adamState.parameters + layer.biases(), adamState.parameters + layer.end());
    }
    return plain;
}

/// By central differences, in the order of a learner's parameters.
Numbers gradientOf(PlainNetwork plain, const std::vector<Numbers>& examples)
{
    Numbers gradient;
    for (std::size_t layer = 0; layer < 3; ++layer) {
        for (Numbers* part : {&plain.weights.at(layer), &plain.biases.at(layer)}) {
            for (double& value : *part) {
                value += 1e-5;
                const double above = plain.loss(examples);
                value -= 2e-5;
                gradient.push_back((above - plain.loss(examples)) / 2e-5);
                value += 1e-5;
            }
        }
    }
    return gradient;
}

std::string jobOf(const std::string& model, const std::string& rest)
{
    return concat("{analysis: power, ", model, ", ", rest, "}");
}

class NeuralTest : public QObject {
    Q_OBJECT

    Workspace m_space;
    const std::string m_use = jobOf(continuous, "engine: neural, neural: {file: continuous.h5}, n_sims: 20000, "
                                                "design: {n_total: 120}, truth: {effect: 0.5, covariate: 0.3}");

    /// The error that `m_use` ends with.
    [[nodiscard]] std::string refusal(const std::vector<std::string>& overrides) const
    {
        return errorOf([&] { m_space.run(m_use, overrides); });
    }

    [[nodiscard]] Result analyse(int patients, double scale) const
    {
        std::string csv = "arm,x,y\n";
        for (int i = 0; i < patients; ++i)
            csv += concat(i % 2, ",", std::sin(i * i), ",", scale * (0.5 * (i % 2) + 1.4 * std::sin(7 * i)), "\n");
        m_space.write("data.csv", csv);
        return m_space.run(jobOf(continuous, "task: analyse, engine: neural, neural: {file: continuous.h5}, input: "
                                             "data.csv, columns: {arm: arm, control: 0, outcome: y, covariate: x}"));
    }

private Q_SLOTS:
    void initTestCase()
    {
        for (const auto& [model, file] : {std::pair{continuous, "continuous.h5"}, {binary, "binary.h5"}}) {
            const Result result =
                m_space.run(jobOf(model, "task: train, truth: {covariate: 0}, neural: {steps: 6000}"));
            QVERIFY2(result.summary["result"]["calibration"]["passed"] == true, warningsOf(result).c_str());
            m_space.write(file, m_space.read("out/network.h5"));
        }
        m_space.run(jobOf(binary, "task: train, neural: {steps: 6000}"));
        m_space.write("plain.h5", m_space.read("out/network.h5"));
    }

    void theBackwardPassAgreesWithFiniteDifferences_data()
    {
        QTest::addColumn<double>("spread"); // of the targets
        QTest::addColumn<bool>("isClipped");
        QTest::newRow("gentle") << 0.8 << false;
        QTest::newRow("steep") << 6.0 << true;
    }

    void theBackwardPassAgreesWithFiniteDifferences()
    {
        QFETCH(double, spread);
        QFETCH(bool, isClipped);
        std::mt19937_64 engine(4);
        std::normal_distribution normal;
        const std::unique_ptr<power::AdamState> start = power::newAdamState(power::maxInputs, 1);
        for (float& parameter : std::span(start->parameters, power::layerAt(2).end()))
            parameter += static_cast<float>(0.03 * normal(engine));
        // Each shard has two examples of its own.
        std::vector<Numbers> examples(16, Numbers(power::maxInputs + 1));
        std::vector<float> batch;
        for (Numbers& example : examples) {
            for (double& value : example)
                value = static_cast<float>(normal(engine) * (&value == &example.back() ? spread : 1));
            for (int copy = 0; copy < power::batchTrials / 16; ++copy)
                batch.insert(batch.end(), example.begin(), example.end());
        }
        const Numbers gradient = gradientOf(plainOf(*start), examples);
        const double norm = std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
        QCOMPARE(norm > 1, isClipped);

        for (const SimdSet set : {SimdSet::Baseline, SimdSet::Avx2, SimdSet::Avx512}) {
            const auto adamState = std::make_unique<power::AdamState>(*start);
            const std::vector<float> losses = power::makeCpuTrialKernels(std::min(set, supportedSimdSet()))
                                                  ->learn({power::maxInputs, 0, 1, 100}, batch, *adamState, 2);
            VERIFY_NEAR(losses.at(0), plainOf(*start).loss(examples), 1e-4);
            for (std::size_t i = 0; i < gradient.size(); ++i) {
                // Adam's first step keeps a tenth of the clipped gradient, and moves each parameter by the rate.
                const double clipped = gradient[i] / std::max(norm, 1.0);
                VERIFY_NEAR(10 * adamState->meanGradient[i], clipped, 1e-6);
                if (std::abs(clipped) > 1e-4)
                    VERIFY_NEAR(adamState->parameters[i] - start->parameters[i], std::copysign(0.003, -clipped), 1e-6);
            }
        }
    }

    void networksAgreeWithTheAutoEngine_data()
    {
        QTest::addColumn<QString>("network");
        QTest::addColumn<int>("patients");
        for (const int patients : {20, 200, 1000}) {
            QTest::addRow("continuous %d", patients) << "continuous.h5" << patients;
            QTest::addRow("binary %d", patients) << "plain.h5" << patients;
            QTest::addRow("binary with a covariate %d", patients) << "binary.h5" << patients;
        }
    }

    void networksAgreeWithTheAutoEngine()
    {
        QFETCH(QString, network);
        const bool isBinary = network != "continuous.h5";
        QFETCH(int, patients);
        const std::string job = jobOf(
            isBinary ? binary : continuous,
            concat("n_sims: 10000, store: true, summaries: true, type_one_error: false, design: {n_total: ", patients,
                   "}, truth: {", network == "plain.h5" ? "" : "covariate: 0.5, ",
                   "intercept: -0.8, effect: ", (isBinary ? 9 : 5) / std::sqrt(patients), "}"));
        const Result exact = m_space.run(job);
        const Result ours = m_space.run(job, {"engine=neural", "neural.file=" + network.toStdString()});
        const auto [mean, worst] = differences(storedProbabilities(ours), storedProbabilities(exact));
        qInfo("mean %.2g, worst %.2g, power %.4f against %.4f", mean, worst, cell(ours, "p_efficacy"),
              cell(exact, "p_efficacy"));
        QCOMPARE(mean == 0, isBinary && patients < 50); // which auto decides
        QVERIFY(mean <= 0.006);
        QVERIFY(worst <= 0.03);
        VERIFY_NEAR(cell(ours, "p_efficacy"), cell(exact, "p_efficacy"), 0.005);
        for (const char* column : {"post_mean", "post_sd", "post_q025", "post_q500", "post_q975"})
            VERIFY_NEAR(cell(ours, column), cell(exact, column), 0.1 * cell(exact, "post_sd"));
    }

    void aNetworkForProportionsUnderANormalPriorAgreesToo()
    {
        const std::string model = "model: proportion, priors: {effect: 'normal(0, 1)'}";
        m_space.run(jobOf(model, "task: train, neural: {steps: 6000}"));
        m_space.write("proportion.h5", m_space.read("out/network.h5"));
        const std::string job = jobOf(model, "n_sims: 10000, store: true, design: {n_total: 40}, truth: {effect: 0.8}");
        const Result exact = m_space.run(job);
        const Result ours = m_space.run(job, {"engine=neural", "neural.file=proportion.h5"});
        const auto [mean, worst] = differences(storedProbabilities(ours), storedProbabilities(exact));
        QVERIFY(mean > 0 && mean <= 0.006 && worst <= 0.03);
        VERIFY_NEAR(cell(ours, "p_efficacy"), cell(exact, "p_efficacy"), 0.025);
    }

    void aRunStatesItsEngineAndPassesItsAudit()
    {
        const Result result = m_space.run(m_use, {"audit.trials=100", "design.randomization=simple",
                                                  "decision.efficacy.margin=0.1", "performance.mixed_precision=true"});
        const Json& own = result.summary["result"];
        QVERIFY(own["engine"] == "neural" && own["calibration"]["passed"] == true &&
                own["audit"]["within_sampling_error"] == true);
        QVERIFY(result.summary["device"]["batch_size"] >= 64);
        VERIFY_NEAR(cell(result, "p_efficacy"), 0.547, 0.025); // where rctbayespower's network gives 0.886
        VERIFY_CONTAINS(warningsOf(result), "mixed_precision was ignored");
    }

    void theFileAloneGivesTheAnswer()
    {
        const double ours = cell(analyse(24, 1), "prob_efficacy");
        const Result flat = m_space.run("{analysis: power, task: analyse, input: data.csv, columns: {arm: arm, "
                                        "control: 0, outcome: y, covariate: x}}");
        const double degrees = 21;
        const double d = cell(flat, "mean");
        const double se = cell(flat, "sd") * std::sqrt((degrees - 2) / degrees);
        const double w = (1 + d * d / 4) / (1 + d * d / 4 + se * se);

        const h5::Handle file = h5::openFile(m_space.path("continuous.h5"));
        const auto read = [&file](const std::string& name) {
            return h5::readArray<double>(h5::open(file, name), H5T_NATIVE_DOUBLE);
        };
        const PlainNetwork plain{{read("w1"), read("w2"), read("w3")}, {read("b1"), read("b2"), read("b3")}};
        Numbers inputs{std::asinh(d / std::hypot(1, se)), std::log(se), 1 / std::sqrt(degrees)};
        for (std::size_t i = 0; i < inputs.size(); ++i)
            inputs[i] = (inputs[i] - read("mean").at(i)) / read("sd").at(i);
        VERIFY_NEAR(ours,
                    plain.mix(inputs, -w * d / (se * std::sqrt(w)),
                              [](double z, double /*sd*/) { return std::erfc(z / std::numbers::sqrt2) / 2; }),
                    1e-5);
        QCOMPARE(h5::readNumberAttribute(file, "format_version"), 1);
    }

    void theThreadsDoNotChangeANetwork()
    {
        const std::string job = jobOf(binary, "task: train, neural: {steps: 70, n_total: [20, 60]}");
        const std::string losses = m_space.tableOf(job, {"performance.threads=1"});
        const auto checksum = [this] {
            return h5::readTextAttribute(h5::openFile(m_space.path("out/network.h5")), "checksum");
        };
        const std::string first = checksum();
        QVERIFY(losses == m_space.tableOf(job, {"performance.threads=3"}));
        QCOMPARE(checksum(), first);
    }

    void anUntrainedNetworkIsRefused()
    {
        const Result result = m_space.run(jobOf(continuous, "task: train, truth: {covariate: 0}, neural: {steps: 1}"));
        QVERIFY(result.summary["result"]["calibration"]["passed"] == false);
        VERIFY_CONTAINS(warningsOf(result), "No job will accept it");
        VERIFY_CONTAINS(refusal({"neural.file=out/network.h5"}), "failed its calibration");
    }

    void aDamagedNetworkIsRefused()
    {
        const std::string whole = m_space.read("continuous.h5");
        for (const std::size_t length : {std::size_t{0}, std::size_t{500}, whole.size() / 2, whole.size() - 1}) {
            m_space.write("cut.h5", whole.substr(0, length));
            VERIFY_CONTAINS(refusal({"neural.file=cut.h5"}), "cut.h5: ");
        }
        std::string changed = whole;
        changed[whole.size() * 2 / 3] ^= 1; // in w2, which is most of the file
        m_space.write("changed.h5", changed);
        VERIFY_CONTAINS(refusal({"neural.file=changed.h5"}), "changed since its calibration");
        m_space.run(m_use);
        VERIFY_CONTAINS(refusal({"neural.file=out/result.h5"}), "is not a network");
    }

    void aMismatchedJobIsRefusedByItsKey()
    {
        const std::vector<std::pair<std::vector<std::string>, const char*>> cases{
            {{"neural.file=null"}, "neural.file is missing"},
            {{"model=proportion"}, "model is proportion"},
            {{"neural.file=binary.h5"}, "trained for binary"},
            {{"priors.effect=normal(0, 1)"}, "priors.effect is normal(0, 1)"},
            {{"priors.sigma=half_normal(10)"}, "priors.sigma is"},
            {{"truth.covariate=null"}, "truth.covariate is missing"},
            {{"design.n_total=19"}, "design.n_total gives an analysis 19"},
            {{"grid={design.n_total: [100, 1001]}"}, "condition 2"},
            {{"task=search"}, "search.n_total gives an analysis 2000"},
            {{"design.looks.fractions=[0.1, 1]"}, "design.looks gives an analysis 12"},
            {{"design.looks.times=[1.05, 20]", "design.accrual.rate=10"}, "design.looks gives an analysis 11"},
            {{"design.n_total=22", "design.follow_up=1", "design.dropout.proportion=0.5"}, "design.dropout gives"},
            {{"design.allocation=[1, 10]"}, "design.allocation treats a share of 0.909"},
            {{"design.allocation=[1, 1, 1]"}, "design.allocation gives 3 arms"},
            {{"truth.sigma=2.1"}, "truth.sigma is 2.1"},
            {{"truth.sigma=lognormal(0, 1)"}, "truth.sigma is lognormal"},
            {{"task=train", "priors.effect=flat"}, "priors.effect is flat"},
            {{"task=train", "priors.intercept=normal(0, 9)"}, "priors.intercept is"},
            {{"task=train", "model=survival", "truth=null"}, "model is survival"},
            {{"task=train", "neural.n_total=[50, 20]"}, "neural.n_total is"}};
        for (const auto& [overrides, message] : cases)
            VERIFY_CONTAINS(refusal(overrides), message);
        QCOMPARE(warningsOf(m_space.run(
                     m_use, {"priors.effect=student_t(3,0.0,1)", "truth.sigma=2", "design.allocation=[1, 9]"})),
                 "");
        VERIFY_CONTAINS(warningsOf(m_space.run(m_use, {"truth.effect=50"})), "saw few like it");
    }

    void realDataMustHaveTheSizeButOnlyWarnOfSigma()
    {
        QCOMPARE(warningsOf(analyse(40, 1)), "");
        VERIFY_CONTAINS(warningsOf(analyse(40, 3)), "trained for neural.sigma from 0.5 to 2");
        VERIFY_CONTAINS(errorOf([this] { static_cast<void>(analyse(19, 1)); }), "input has 19 patients");
    }
};

WARPFIT_TEST(NeuralTest);

} // namespace
} // namespace warpfit::test

#include "neural_test.moc"
