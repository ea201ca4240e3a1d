#include "core/analyses/power/trial_kernel.h"
#include "core/analyses/power/trial_kernels.h"
#include "tests/core/analyses/exact_posterior.h"
#include "tests/support/testing.h"

#include <random>

namespace warpfit::test {
namespace {

using namespace power;

constexpr Prior defaultPrior{.degrees = 3, .scale = 1};

TrialDesign binaryDesign(int control, int treated, bool hasCovariate, Prior effectPrior = defaultPrior)
{
    return {.model = OutcomeModel::Binary,
            .patients = {control, treated},
            .hasCovariate = hasCovariate,
            .interceptPrior = {.scale = 5},
            .effectPrior = effectPrior,
            .covariatePrior = defaultPrior};
}

/// The kernel's P(θ > margin) for these patients, the controls first.
double kernelProbability(const std::vector<Patient>& patients, const TrialDesign& design, float margin)
{
    double mean = 0;
    for (const Patient& patient : patients)
        mean += patient.covariate / design.total();
    std::vector<float> centred;
    std::array<std::array<double, 2>, 2> sums{};
    for (const Patient& patient : patients) {
        centred.push_back(static_cast<float>(patient.covariate - mean));
        sums.at(patient.arm)[0] += patient.event ? 1 : 0;
        sums.at(patient.arm)[1] += patient.event ? centred.back() : 0;
    }
    const auto arm = [&](int index) {
        const int count = design.patients[index];
        return BinaryArm<float>{count,
                                {&centred[index == 0 ? 0 : design.patients[0]]},
                                static_cast<float>(sums.at(index)[0] / count),
                                static_cast<float>(sums.at(index)[1] / count)};
    };
    return BinaryPosterior<float>({{arm(0), arm(1)}, design.hasCovariate}, design).tails(margin).above;
}

std::vector<Patient> twoByTwo(int size, int controlEvents, int treatedEvents)
{
    std::vector<Patient> patients(2L * size);
    for (int i = 0; i < 2 * size; ++i)
        patients[i] = {i / size, 0, i % size < (i < size ? controlEvents : treatedEvents)};
    return patients;
}

/// Patients whose every cell has at least three.
std::vector<Patient> drawPatients(const TrialDesign& design, double intercept, double effect, std::mt19937_64& random)
{
    for (;;) {
        std::vector<Patient> patients;
        std::array<int, 4> cells{};
        for (int i = 0; i < design.total(); ++i) {
            const int arm = i < design.patients[0] ? 0 : 1;
            const double x = design.hasCovariate ? std::normal_distribution()(random) : 0;
            patients.push_back(
                {arm, x, std::bernoulli_distribution(1 / (1 + std::exp(-intercept - effect * arm - 0.5 * x)))(random)});
            ++cells.at(2 * arm + (patients.back().event ? 1 : 0));
        }
        if (std::ranges::min(cells) >= 3)
            return patients;
    }
}

class PosteriorTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void linearPosteriorsAreWithinAThousandth()
    {
        std::mt19937_64 random(1);
        const auto between = [&random](float low, float high) {
            return std::uniform_real_distribution(low, high)(random);
        };
        const std::array likelihoodDegrees{1.0F, 2.0F, 5.0F, 17.0F, 30.0F, 197.0F, 1e6F, infinity};
        const std::array priorDegrees{0.5F, 1.0F, 3.0F, 7.5F, 50.0F, infinity};
        double worst = 0;
        for (int i = 0; i < 6000; ++i) {
            // Half near the border of the quick rule, and half over ten decades of widths.
            const float error = std::pow(10.0F, between(-2, 0.5));
            const float scale = error * std::pow(10.0F, i % 2 == 0 ? between(-0.5, 1) : between(-5, 5));
            const Prior prior{priorDegrees.at(random() % priorDegrees.size()), between(-1, 1) * std::min(scale, 1.0F),
                              scale};
            const Prior likelihood{likelihoodDegrees.at(random() % likelihoodDegrees.size()),
                                   prior.location + between(-8, 8) * std::min(std::hypot(error, scale), 30 * error),
                                   error};
            const float margin = i % 3 == 0 ? prior.location + between(-2, 2) * std::min(scale, error)
                                            : likelihood.location + between(-3, 3) * error;
            const float ours =
                linearTails<float>({likelihood.location, error, likelihood.degrees}, prior, margin).above;
            const double miss = std::abs(ours - exactLinearProbability(likelihood, prior, margin));
            QVERIFY2(miss <= 0.001, qPrintable(QString("case %1 is off by %2").arg(i).arg(miss)));
            worst = std::max(worst, miss);
        }
        qInfo("worst error %.2g", worst);
    }

    void twoByTwoTablesHaveTheReferenceValues()
    {
        const TrialDesign design = binaryDesign(20, 20, false);
        VERIFY_NEAR(exactBinaryProbability(twoByTwo(20, 3, 9), design, 0), 0.9609, 2e-4);
        VERIFY_NEAR(exactBinaryProbability(twoByTwo(20, 0, 3), design, 0), 0.9037, 2e-4);
        VERIFY_NEAR(kernelProbability(twoByTwo(20, 3, 9), design, 0), 0.9609, 0.004);
        VERIFY_NEAR(kernelProbability(twoByTwo(20, 0, 3), design, 0), 0.9037, 0.004);
    }

    void binaryPosteriorsAreWithinFourThousandths_data()
    {
        QTest::addColumn<int>("control");
        QTest::addColumn<int>("treated");
        QTest::addColumn<bool>("hasCovariate");
        for (const auto& [control, treated] : {std::pair{10, 10}, {20, 20}, {15, 45}, {100, 100}}) {
            QTest::addRow("%d:%d", control, treated) << control << treated << false;
            QTest::addRow("%d:%d adjusted", control, treated) << control << treated << true;
        }
    }

    void binaryPosteriorsAreWithinFourThousandths()
    {
        QFETCH(int, control);
        QFETCH(int, treated);
        QFETCH(bool, hasCovariate);
        std::mt19937_64 random(treated);
        const auto between = [&random](float low, float high) {
            return std::uniform_real_distribution(low, high)(random);
        };
        const std::vector<Prior> priors{defaultPrior, defaultPrior, {.scale = 2.5},   {infinity, 0.3F, 0.2F},
                                        {1, 0, 0.7F}, {3, 0, 0.3F}, {1, 0.2F, 0.02F}, {7, 0, 0.5F}};
        double worst = 0;
        for (std::size_t i = 0; i < (hasCovariate ? 96 : 800); ++i) {
            const TrialDesign design = binaryDesign(control, treated, hasCovariate, priors[i % priors.size()]);
            const float effect = between(-1, 2);
            const std::vector<Patient> patients = drawPatients(design, between(-1.5, 0), effect, random);
            const float margin = i % 3 == 0 ? 0 : between(0, 1) * effect;
            const double miss = std::abs(kernelProbability(patients, design, margin) -
                                         exactBinaryProbability(patients, design, margin));
            QVERIFY2(miss <= 0.004, qPrintable(QString("case %1 is off by %2").arg(i).arg(miss)));
            worst = std::max(worst, miss);
        }
        qInfo("worst error %.2g", worst);
    }

    void floatLastsForAMillionPatients()
    {
        // So large a trial's posterior is normal. With a covariate unrelated to the outcome, it is Woolf's.
        std::vector<Patient> patients = twoByTwo(500'000, 150'000, 150'600);
        for (std::size_t i = 0; i < patients.size(); ++i)
            patients[i].covariate = i % 2 == 0 ? 1 : -1;
        const double estimate = std::log(150'600.0 / 349'400 * 350'000 / 150'000);
        const double error = std::sqrt(1 / 150'000.0 + 1 / 350'000.0 + 1 / 150'600.0 + 1 / 349'400.0);
        for (const bool hasCovariate : {false, true}) {
            for (const double z : {-2.0, -0.3, 0.0, 1.1}) {
                const float margin = static_cast<float>(estimate + z * error);
                VERIFY_NEAR(kernelProbability(hasCovariate ? patients : twoByTwo(500'000, 150'000, 150'600),
                                              binaryDesign(500'000, 500'000, hasCovariate), margin),
                            0.5 * std::erfc(z / std::sqrt(2.0)), 0.004);
            }
        }
    }

    void everyInstructionSetAgreesWithTheScalarLane()
    {
        TrialDesign linear{.patients = {6, 9}, .hasCovariate = true, .effect = 1, .effectPrior = {3, 0, 0.5F}};
        TrialDesign binary = binaryDesign(15, 16, true);
        binary.intercept = -1;
        binary.effect = 1.5;
        for (TrialDesign design : {linear, binary}) {
            design.efficacy = {1, {{0, 0.1F}}};
            design.futility = {1, {{0.5F, 0.5F}}};
            const TrialTask task{design, 9, 1ULL << 33U, 1003};
            std::vector<float> scratch(design.scratchLength());
            Tally scalar;
            for (int trial = 0; trial < task.count; ++trial) {
                if (design.model == OutcomeModel::Binary)
                    runTrials<OutcomeModel::Binary, float>(task, trial, {scratch.data()}, scalar);
                else
                    runTrials<OutcomeModel::Continuous, float>(task, trial, {scratch.data()}, scalar);
            }
            for (const SimdSet set : {SimdSet::Baseline, SimdSet::Avx2, SimdSet::Avx512}) {
                const Tally lanes =
                    makeCpuTrialKernels(std::min(set, supportedSimdSet()))->simulate({&task, 1}).front();
                // Rounding may tip one trial.
                VERIFY_NEAR(static_cast<double>(lanes.efficacy), static_cast<double>(scalar.efficacy), 1);
                VERIFY_NEAR(static_cast<double>(lanes.futility), static_cast<double>(scalar.futility), 1);
                VERIFY_NEAR(static_cast<double>(lanes.probability) / static_cast<double>(scalar.probability), 1, 1e-4);
            }
        }
    }

    void aTrialDoesNotDependOnItsNeighbours()
    {
        TrialDesign design = binaryDesign(14, 14, true);
        design.efficacy = {1, {{0, 0.3F}}};
        const auto kernels = makeCpuTrialKernels(supportedSimdSet());
        std::vector<TrialTask> tasks{{design, 1, 0, 300}, {design, 1, 0, 7}, {design, 1, 7, 293}};
        const std::vector<Tally> tallies = kernels->simulate(tasks);
        QCOMPARE(tallies[0].probability, tallies[1].probability + tallies[2].probability);
    }
};

WARPFIT_TEST(PosteriorTest);

} // namespace
} // namespace warpfit::test

#include "posterior_test.moc"
