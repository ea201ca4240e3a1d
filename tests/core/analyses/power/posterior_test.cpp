#include "core/analyses/power/kernel/posterior/student_posterior.h"
#include "core/base/text.h"
#include "tests/core/analyses/power/exact_posterior.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

#include <random>

namespace warpfit::test {
namespace {

constexpr double inf = HUGE_VAL;
const StudentT usual{3, 0, 1};
const StudentT vague{inf, 0, 5};

class Chance {
public:
    explicit Chance(std::uint64_t seed) : m_engine(seed) {}

    double between(double low, double high) { return std::uniform_real_distribution(low, high)(m_engine); }
    double normal() { return std::normal_distribution()(m_engine); }
    template <class T>
    T oneOf(const std::vector<T>& choices)
    {
        return choices.at(m_engine() % choices.size());
    }

private:
    std::mt19937_64 m_engine;
};

/// Half of the models have the default priors.
ExactModel drawModel(const std::string& name, int arms, bool hasCovariate, Chance& chance)
{
    const bool isLinear = name == "continuous";
    ExactModel model{name,         arms,
                     hasCovariate, isLinear ? StudentT{inf, 0, 10} : vague,
                     usual,        name == "survival" ? StudentT{inf, 0, 2} : usual,
                     {inf, 0, 10}, !isLinear};
    if (chance.between(0, 1) < 0.5)
        return model;
    model.effect = chance.oneOf<StudentT>({usual,
                                           {inf, 0, 2.5},
                                           {inf, 0.3, 0.2},
                                           {1, 0, 0.7},
                                           {3, 0, 0.3},
                                           {1, 0.2, 0.02},
                                           {7, 0, 0.5},
                                           isLinear ? StudentT() : vague});
    model.covariate =
        chance.oneOf<StudentT>({usual, {inf, 0, 1}, {1, 0, 0.1}, {inf, 0.2, 0.1}, isLinear ? StudentT() : vague});
    model.intercept = chance.oneOf<StudentT>({vague, {3, 0, 2.5}, {inf, -1, 1}, {inf, -0.5, 0.3}, {3, -1, 0.3}});
    model.sigma = chance.oneOf<StudentT>({{inf, 0, 1}, {3, 0, 2.5}, {1, 0, 0.5}, {inf, 1.2, 0.2}, {}});
    model.isJeffreys = !isLinear || chance.between(0, 1) < 0.3;
    return model;
}

std::vector<Subject> drawSubjects(const ExactModel& model, const std::vector<int>& sizes, Chance& chance)
{
    const double intercept = chance.between(-3, 0.5);
    const double slope = model.hasCovariate ? chance.between(0, 1.2) : 0;
    std::vector<Subject> subjects;
    for (int arm = 0; arm < model.arms; ++arm) {
        const double effect = arm == 0 ? 0 : chance.between(-1, 2) * std::min(1.0, 5 / std::sqrt(sizes[arm]));
        for (int i = 0; i < sizes[arm]; ++i) {
            Subject& subject = subjects.emplace_back(Subject{arm, model.hasCovariate ? chance.normal() : 0});
            const double eta = intercept + effect + slope * subject.covariate;
            if (model.model == "survival") {
                const double time = -std::log(chance.between(0, 1)) / std::exp(eta);
                subject = {arm, 0, std::min(time, 1.0), time < 1};
            } else if (model.model == "binary") {
                subject.event = chance.between(0, 1) < 1 / (1 + std::exp(-eta));
                subject.outcome = subject.event ? 1 : 0;
            } else {
                subject.outcome = eta + chance.normal();
            }
        }
    }
    return subjects;
}

/// Writes the data, and returns the job that analyses them.
std::string jobFor(const Workspace& space, const std::vector<Subject>& subjects, const ExactModel& model, double margin)
{
    std::string csv = "arm,x,y,event\n";
    for (const Subject& subject : subjects)
        csv += concat(subject.arm, ",", subject.covariate, ",", subject.outcome, ",", subject.event ? 1 : 0, "\n");
    space.write("data.csv", csv);
    return concat("{analysis: power, task: analyse, input: data.csv, model: ", model.model,
                  ", columns: {arm: arm, control: 0, outcome: y", model.hasCovariate ? ", covariate: x" : "",
                  model.model == "survival" ? ", event: event" : "", "}, priors: {intercept: ", model.intercept.text(),
                  ", effect: ", model.effect.text(), model.hasCovariate ? ", covariate: " + model.covariate.text() : "",
                  model.isJeffreys ? "" : ", sigma: " + model.sigma.text(),
                  "}, decision: {direction: higher, efficacy: {",
                  model.model == "survival" ? concat("ratio: ", std::exp(margin)) : concat("margin: ", margin), "}}}");
}

std::vector<Subject> twoByTwo(int size, int controlEvents, int treatedEvents)
{
    std::vector<Subject> subjects(2L * size);
    for (int i = 0; i < 2 * size; ++i) {
        const bool event = i % size < (i < size ? controlEvents : treatedEvents);
        subjects[i] = {i / size, i % 2 == 0 ? 1.0 : -1.0, event ? 1.0 : 0.0, event};
    }
    return subjects;
}

class PosteriorTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void studentPosteriorsAreWithinAThousandth()
    {
        Chance chance(1);
        const auto asFloat = [](double value) { return double{static_cast<float>(value)}; };
        double worst = 0;
        for (int i = 0; i < 6000; ++i) {
            // Half near the border of the quick rule, and half over ten decades of widths.
            const auto error = static_cast<float>(std::pow(10, chance.between(-2, 0.5)));
            const double scale = error * std::pow(10, i % 2 == 0 ? chance.between(-0.5, 1) : chance.between(-5, 5));
            const power::Prior prior{chance.oneOf<float>({0.5, 1, 3, 7.5, 50, infinity}),
                                     static_cast<float>(chance.between(-1, 1) * std::min(scale, 1.0)),
                                     static_cast<float>(scale)};
            const power::Estimate<float> estimate{
                static_cast<float>(prior.location +
                                   chance.between(-8, 8) * std::min(std::hypot(error, scale), 30.0 * error)),
                error, chance.oneOf<float>({1, 2, 5, 17, 30, 197, 1e6, power::asGoodAsNormal})};
            const double margin =
                asFloat(i % 3 == 0 ? prior.location + chance.between(-2, 2) * std::min(scale, double{error})
                                   : estimate.value + chance.between(-3, 3) * error);
            const double miss =
                std::abs(power::studentPosteriorTails(estimate, prior, static_cast<float>(margin), true).above -
                         exactLinearProbability({estimate.degrees, estimate.value, error},
                                                {prior.degrees, prior.location, prior.scale}, margin));
            QVERIFY2(miss <= 0.001, qPrintable(QString("case %1 is off by %2").arg(i).arg(miss)));
            worst = std::max(worst, miss);
        }
        qInfo("worst error %.2g", worst);
    }

    void twoByTwoTablesHaveTheReferenceValues()
    {
        const ExactModel model{"binary", 2, false, vague, usual, usual};
        const Workspace space;
        for (const auto& [subjects, expected] : {std::pair{twoByTwo(20, 3, 9), 0.9609}, {twoByTwo(20, 0, 3), 0.9037}}) {
            VERIFY_NEAR(exactPosterior(subjects, model, 0).above, expected, 2e-4);
            VERIFY_NEAR(cell(space.run(jobFor(space, subjects, model, 0)), "prob_efficacy"), expected, 0.004);
        }
    }

    void posteriorsHaveTheirStatedAccuracy_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<std::vector<int>>("sizes");
        QTest::addColumn<bool>("hasCovariate");
        QTest::addColumn<int>("cases");
        const std::vector<std::vector<int>> allSizes{{4, 4},     {10, 10},  {20, 20},     {15, 45},
                                                     {100, 100}, {7, 7, 7}, {30, 20, 20}, {80, 80, 80}};
        for (const std::string name : {"continuous", "binary", "survival"}) {
            for (const std::vector<int>& sizes : allSizes) {
                const std::string label =
                    concat(name, " ", sizes[0], ":", sizes[1], sizes.size() > 2 ? concat(":", sizes[2]) : "");
                QTest::newRow(label.c_str())
                    << name.c_str() << sizes << false << (sizes.size() > 2 || name == "continuous" ? 6 : 40);
                if (name == "continuous" || (name == "binary" && (sizes.size() == 2 || sizes[0] < 10)))
                    QTest::addRow("%s adjusted", label.c_str())
                        << name.c_str() << sizes << true << (name == "binary" && sizes.size() > 2 ? 2 : 8);
            }
        }
    }

    void posteriorsHaveTheirStatedAccuracy()
    {
        QFETCH(QString, name);
        QFETCH(std::vector<int>, sizes);
        QFETCH(bool, hasCovariate);
        QFETCH(int, cases);
        const Workspace space;
        Chance chance(sizes[1] + 1000 * name.size());
        std::array<double, 4> worst{};
        const std::array limits{name == "continuous" ? 0.001 : 0.004, 0.03, 0.03, 0.05};
        for (int i = 0; i < cases * repeats(); ++i) {
            const ExactModel model =
                drawModel(name.toStdString(), static_cast<int>(sizes.size()), hasCovariate, chance);
            const std::vector<Subject> subjects = drawSubjects(model, sizes, chance);
            const double margin = i % 3 == 0 ? 0 : chance.between(-0.3, 1) * std::min(1.0, 5 / std::sqrt(sizes[0]));
            const std::string job = jobFor(space, subjects, model, margin);
            const Result ours = space.run(job);
            const ExactPosterior exact = exactPosterior(subjects, model, margin);
            std::array misses{std::abs(cell(ours, "prob_efficacy") - exact.above),
                              std::abs(cell(ours, "mean") - exact.mean) / exact.sd,
                              std::abs(cell(ours, "sd") / exact.sd - 1), 0.0};
            for (std::size_t k = 0; const char* column : {"q025", "q500", "q975"})
                misses[3] = std::max(misses[3], std::abs(cell(ours, column) - exact.quantiles.at(k++)) / exact.sd);
            // Under two heavy-tailed priors, a posterior with no events has no moments to compare.
            if (model.effect.degrees < 4 && model.intercept.degrees < 4 && name != "continuous" && exact.sd > 1.2)
                misses[1] = misses[2] = 0;
            for (std::size_t k = 0; k < misses.size(); ++k) {
                QVERIFY2(misses.at(k) <= limits.at(k),
                         concat("case ", i, ", measure ", k, " is off by ", misses.at(k), ": ", job).c_str());
                worst.at(k) = std::max(worst.at(k), misses.at(k));
            }
        }
        qInfo("worst: probability %.2g, mean %.2g SD, SD %.2g, quantile %.2g SD", worst[0], worst[1], worst[2],
              worst[3]);
    }

    void floatLastsForAMillionPatients()
    {
        // So large a trial's posterior is normal. With a covariate unrelated to the outcome, it is Woolf's.
        const std::vector<Subject> subjects = twoByTwo(500'000, 150'000, 150'600);
        const double estimate = std::log(150'600.0 / 349'400 * 350'000 / 150'000);
        const double error = std::sqrt(1 / 150'000.0 + 1 / 350'000.0 + 1 / 150'600.0 + 1 / 349'400.0);
        const Workspace space;
        for (const bool hasCovariate : {false, true}) {
            const std::string job = jobFor(space, subjects, {"binary", 2, hasCovariate, vague, usual, usual}, 0);
            for (const double z : {-2.0, -0.3, 0.0, 1.1}) {
                const Result result = space.run(job, {concat("decision.efficacy.margin=", estimate + z * error)});
                VERIFY_NEAR(cell(result, "prob_efficacy"), 0.5 * std::erfc(z / std::sqrt(2.0)), 0.004);
                VERIFY_NEAR(cell(result, "sd") / error, 1, 0.03);
            }
        }
    }
};

WARPFIT_TEST(PosteriorTest);

} // namespace
} // namespace warpfit::test

#include "posterior_test.moc"
