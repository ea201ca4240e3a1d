#include "tests/support/testing.h"
#include "tests/support/trial_jobs.h"

namespace warpfit::test {
namespace {

class UnsupportedDesignsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theKeyIsNamed_data()
    {
        QTest::addColumn<QString>("job");
        QTest::addColumn<QStringList>("changes");
        QTest::addColumn<QString>("message");
        const QString looks = "design: {n_total: 90, looks: {fractions: [0.5, 1]}";
        const QString normal = looks + "}, truth: {effect: 0.4}";
        const QString yesOrNo = "model: binary, " + normal;
        const QString survival = "model: survival, " + looks +
                                 ", accrual: {rate: 9}, follow_up: 9}, truth: {control_median: 9, hazard_ratio: 0.7}";
        const QString predictive = "decision.futility.predictive=0.1";
        const QString arms = "design.allocation=[1, 1, 1]";
        const auto add = [](const QString& job, const QStringList& changes, const char* message) {
            QTest::addRow("%s", qPrintable(changes.join(' '))) << job << changes << message;
        };
        add(normal, {predictive, arms}, "decision.futility.predictive needs one or two arms");
        add(normal, {predictive, "priors.effect=normal(0,1)"}, "decision.futility.predictive needs flat priors");
        add(yesOrNo, {predictive, "truth.covariate=1"}, "needs a model without a covariate");
        add(survival, {predictive, "baseline=constant"}, "needs baseline: cox");
        add(normal, {predictive, "engine=mcmc"}, "engine does not serve decision.futility.predictive");
        add(normal, {predictive, "design.looks=null"}, "acts at interim looks");
        add(normal, {predictive, "decision.futility.probability=0.9"}, "are in one criterion");
        add(normal, {predictive, "decision.efficacy=[{margin: -1}, {margin: 1, direction: lower}]"},
            "needs criteria of one direction");
        add(survival, {arms, "design.adapt.keep_best=1"}, "design.adapt.keep_best applies only where");
        add(normal, {arms, "design.adapt.keep_best=1", "decision.success=all"},
            "design.adapt needs decision.success: any");
        add(normal, {arms, "design.adapt={keep_best: 1, at_look: 2}"}, "design.adapt.at_look must be an interim look");
        add(normal, {arms, "design.adapt.drop=futile"}, "design.adapt.drop needs a rule");
        add(normal, {arms, "design.adapt={allocation: probability, min_share: 0.4}"},
            "design.adapt.min_share must be at most 0.3333");
        add(normal, {arms, "design.adapt={keep_best: 1, drop: futile}"}, "is a second way to adapt");
        add(normal, {"design.allocation=[1]"}, "Only a binary trial may have one arm");
        add(yesOrNo, {"design.allocation=[1]", "truth={rate: 0.3}"}, "decision.efficacy.rate is missing");
        add(yesOrNo, {"decision.efficacy.rate=0.2"}, "decision.efficacy.rate is for a single arm");
        add(yesOrNo, {"decision.efficacy={difference: 0.1}", "priors.effect=normal(0,1)"},
            "decision.efficacy.difference needs priors by arm");
        add(yesOrNo, {"decision.efficacy={ratio: 2, margin: 1}"}, "are two forms of one thing");
        add(normal, {"decision.efficacy=[{margin: 0}, {ratio: 2}]"}, "decision.efficacy.ratio applies only where");
        add(yesOrNo, {"priors={control: 'beta(1, 2)', effect: 'normal(0, 1)'}"}, "exclude each other");
        add(yesOrNo, {"priors.control=[{weight: 0.5, prior: 'beta(1, 2)'}]"}, "they must add up to 1");
        add(yesOrNo, {"priors.control=normal(0,1)"}, "beta(");
        add(normal, {"priors.control=normal(0,1)", "engine=mcmc"}, "engine does not serve normal priors by arm");
        add(survival, {"baseline=cox", "priors.intercept=normal(0,1)"}, "priors.intercept needs baseline: constant");
        add(survival, {"truth={control_median: 9, treated_median: 12, cured: 0.2}"},
            "truth.cured does not go with truth.treated_median");
        add(survival, {"truth.periods={from: [0, 3], hazard_ratio: [1, 0.6]}"}, "truth.hazard_ratio does not go with");
        add(survival, {"design.accrual.rate=[5, 9]"}, "design.accrual.from is missing");
        add(survival, {"task=search", "search.events=[20, 60]"}, "does not go with search.events");
        add(normal, {"labels.arms=[a, b, c]"}, "a name for each arm");
    }

    void theKeyIsNamed()
    {
        QFETCH(QString, job);
        QFETCH(QStringList, changes);
        QFETCH(QString, message);
        std::vector<std::string> overrides(changes.size());
        std::ranges::transform(changes, overrides.begin(), &QString::toStdString);
        VERIFY_CONTAINS(errorOf([&] { Workspace().run(trialJob(job.toStdString()), overrides); }),
                        message.toStdString());
    }

    void aPriorForNoCovariateIsPointedOut()
    {
        const std::string job =
            trialJob("n_sims: 100, design: {n_total: 60}, truth: {effect: 0.4}, priors: {covariate: 'normal(0, 1)'}");
        VERIFY_CONTAINS(warningsOf(Workspace().run(job)), "there is no covariate: priors.covariate");
        QVERIFY(warningsOf(Workspace().run(job, {"truth.covariate=0.5"})).find("Ignored") == std::string::npos);
    }

    void adaptiveTrialsCannotBeRescored()
    {
        const Workspace space;
        space.run(trialJob(
            "n_sims: 100, store: true, design: {n_total: 60, looks: {fractions: [0.5, 1]}}, truth: {effect: 0.4}"));
        std::filesystem::rename(space.path("out"), space.path("stored"));
        VERIFY_CONTAINS(
            errorOf([&] {
                space.run(trialJob("task: rescore, input: stored/result.h5, decision: {futility: {predictive: 0.1}}"));
            }),
            "a predictive rule");
    }
};

WARPFIT_TEST(UnsupportedDesignsTest);

} // namespace
} // namespace warpfit::test

#include "unsupported_designs_test.moc"
