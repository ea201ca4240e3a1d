#include "core/analyses/power/settings/network_limits.h"
#include "core/analyses/power/settings/released_job.h"

#include "core/analyses/power/neural/examples.h"
#include "core/analyses/power/settings/design/design_prior.h"
#include "core/analyses/power/tasks/trial_tasks.h"
#include "core/base/text.h"

namespace warpfit::power {
namespace {

std::filesystem::path networkPath(const Settings& settings)
{
    if (!settings.has("neural.file"))
        settings.fail("neural.file", "is missing. The neural engine needs the network.h5 of a job with task: train.");
    return settings.inputs("neural.file").oneFile("network");
}

bool isWithin(double value, const Numbers& range, double factor = 1 + 1e-6)
{
    return value >= range[0] / factor && value <= range[1] * factor;
}

void checkArms(const Settings& settings, const char* key, int arms, double treatedShare)
{
    if (arms != 2)
        settings.fail(key, concat("gives ", arms, " arms, but the neural engine takes only two. Use engine: auto."));
    if (!isWithin(treatedShare, {minTrainedShare, 1 - minTrainedShare}))
        settings.fail(key, concat("treats a share of ", roundedNumber(treatedShare, 3),
                                  " of the patients, but a network is trained for 0.1 to 0.9. Use engine: auto."));
}

/// The expected number of patients analysed at each look that takes place.
Numbers analysedPatients(TrialCondition condition)
{
    TrialSchedule& schedule = condition.design.schedule;
    const double kept = std::exp(-double{schedule.lossHazard});
    schedule.isFixed = schedule.isBlocked = true;
    schedule.lossHazard = 0;
    schedule.accrual = schedule.accrual == Accrual::Poisson ? Accrual::Uniform : schedule.accrual;
    planSchedule(condition);
    Numbers counts;
    for (const Look& look : condition.looks) {
        const double planned = look.patients[0] + look.patients[1];
        counts.push_back(schedule.lookUnit == LookUnit::Time ? planned * kept
                                                             : std::min(planned, schedule.patients * kept));
    }
    return counts;
}

/// Whether training, which draws its effects from the prior, has seen hardly any like this one.
bool isFarFromPrior(const Prior& prior, double effect, double error)
{
    const auto z = static_cast<float>((effect - prior.location) / std::hypot(double{prior.scale}, error));
    return logStudent(z, prior.degrees) < (prior.isNormal() ? -4.5F : -9.0F);
}

} // namespace

void checkNeuralModel(const Settings& settings, const Scales& scales)
{
    if (settings.text("model") == "survival")
        settings.fail("model", "is survival, for which there is no neural engine. Use engine: auto.");
    const Model model = modelOf(settings, 2, false, scales);
    if (model.hasArmPriors)
        settings.fail(
            "priors.effect",
            "is missing, but a network needs one, such as student_t(3, 0, 1), in the place of priors by arm.");
    if (model.effect.isFlat())
        settings.fail("priors.effect", "is flat, but a network needs a proper one to draw its training from, such as "
                                       "student_t(3, 0, 1).");
    for (const auto& [name, isDefault] : {std::pair{"intercept", model.intercept.isFlat()},
                                          {"covariate", model.covariate.isFlat()},
                                          {"sigma", model.sigmaPrior == SigmaPrior::Jeffreys}}) {
        if (model.family == Family::Linear && !isDefault)
            settings.fail(concat("priors.", name),
                          concat("is ", inQuotes(priorText(settings, name)), ", but with a ", settings.text("model"),
                                 " outcome a network takes only its default. Remove it."));
    }
}

std::string failedCalibration(const TrainedNetwork& trained)
{
    return concat("failed its calibration: its Kolmogorov distance is ", roundedNumber(trained.ks, 2), ", above ",
                  maxCalibrationError, ". Train it with more neural.steps.");
}

NamedNetwork::NamedNetwork(const Settings& settings)
    : m_path(networkPath(settings)), m_trained(std::make_shared<const TrainedNetwork>(readNetworkFile(m_path))),
      m_training(withEffectPrior(parseYaml(m_trained->job, m_path.string())), settings.schema(), {})
{
    if (!m_trained->passed())
        settings.fail("neural.file", concat("names ", m_path.string(), ", which ", failedCalibration(*m_trained)));
}

std::optional<NamedNetwork> NamedNetwork::of(const Settings& settings)
{
    return settings.text("engine") == "neural" ? std::optional<NamedNetwork>(settings) : std::nullopt;
}

std::vector<std::string> NamedNetwork::check(const Study& study) const
{
    std::vector<std::string> warnings;
    for (std::size_t index = 0; index < study.size(); ++index) {
        const TrialCondition condition = study.condition(index, {study.search().low});
        const Model& model = condition.design.model;
        const Settings settings = study.variations().settingsOf(index);
        try {
            checkModel(settings, condition, "truth.covariate");
            checkArms(settings, "design.allocation", model.arms, condition.share(1));
            const char* sizeKey = study.isSearch() ? "search.n_total" : "design.n_total";
            checkSize(settings, sizeKey, condition.design.schedule.patients);
            checkSize(settings, sizeKey,
                      std::max<double>(static_cast<double>(study.search().high), condition.design.schedule.patients));
            checkLooks(settings, condition);
            if (model.family == Family::Linear && settings.value("truth.sigma").text != "pilot")
                checkSigma(settings);
        } catch (const InputError& error) {
            throw study.variations().blamed(error, index);
        }
        if (const auto warning = estimatedSigmaWarning(condition.unit))
            warnings.push_back(*warning);
        if (isFarFromPrior(model.effect, condition.typicalEffect, condition.finalError()))
            warnings.emplace_back("A true effect is so far out in priors.effect that the network saw few like it in "
                                  "training. Check it with audit, or use engine: auto.");
    }
    return warnings;
}

std::vector<std::string> NamedNetwork::checkRealData(const Settings& settings, const TrialCondition& condition,
                                                     const std::string& name) const
{
    const Model& model = condition.design.model;
    const SufficientStatistics<float>& statistics = condition.given.value().statistics;
    const int patients = condition.design.schedule.patients;
    checkModel(settings, condition, "columns.covariate");
    checkArms(settings, "columns.arm", model.arms, double{statistics.arms[1].patients} / patients);
    if (!isWithin(patients, m_training.numbers("neural.n_total")))
        settings.fail("input", concat("has ", patients, " patients in ", inQuotes(name), ", but ",
                                      trainedFor("neural.n_total"), "."));

    std::vector<std::string> warnings;
    if (const auto warning = estimatedSigmaWarning(condition.unit))
        warnings.push_back(*warning);
    if (model.family == Family::Linear) {
        const Estimate<float> estimate = leastSquaresEffect(model, statistics, 0);
        if (isFarFromPrior(model.effect, estimate.value, estimate.error))
            warnings.push_back(concat("The effect in ", inQuotes(name),
                                      " is so far out in priors.effect that the "
                                      "network saw few like it in training. Use engine: auto."));
    } else if (model.hasCovariate &&
               !isWithin(model.covariate.scale / modelOf(settings, 2, true, {}).covariate.scale, {0.5, 2})) {
        warnings.emplace_back(
            "The network was trained on covariates with an SD of 1, and columns.covariate is far from "
            "that. Standardise it, or check with audit.");
    }
    return warnings;
}

void NamedNetwork::recordIn(Result& result) const
{
    result.summary["calibration"] = m_trained->calibration();
    result.inputs.push_back({m_path.string(), m_trained->checksum()});
}

void NamedNetwork::checkModel(const Settings& settings, const TrialCondition& condition, const char* covariateKey) const
{
    const auto differs = [&](const std::string& key, const std::string& ours, const std::string& theirs) {
        settings.fail(key, concat("is ", ours, ", but the network in neural.file was trained ", theirs,
                                  ". Train another, or use engine: auto."));
    };
    if (settings.text("model") != m_training.text("model"))
        differs("model", settings.text("model"), "for " + m_training.text("model"));
    if (condition.design.model.hasArmPriors)
        checkNeuralModel(settings, {condition.unit});
    const bool hasCovariate = m_training.has("truth.covariate");
    if (condition.design.model.hasCovariate != hasCovariate)
        differs(covariateKey, hasCovariate ? "missing" : "given", hasCovariate ? "with one" : "without a covariate");

    const Model ours = modelOf(settings, 2, hasCovariate, {condition.unit});
    const Model theirs = modelOf(m_training, 2, hasCovariate, {condition.unit});
    for (const auto& [name, isSame] : {std::pair{"effect", ours.effect == theirs.effect},
                                       {"intercept", ours.intercept == theirs.intercept},
                                       {"covariate", !hasCovariate || ours.covariate == theirs.covariate},
                                       {"sigma", ours.sigmaPrior == theirs.sigmaPrior}}) {
        if (!isSame)
            differs(concat("priors.", name), priorText(settings, name), concat("with ", priorText(m_training, name)));
    }
}

void NamedNetwork::checkSize(const Settings& settings, const std::string& key, double patients) const
{
    if (!isWithin(patients, m_training.numbers("neural.n_total"), 1))
        settings.fail(key,
                      concat("gives an analysis ", patients, " patients, but ", trainedFor("neural.n_total"), "."));
}

void NamedNetwork::checkLooks(const Settings& settings, const TrialCondition& condition) const
{
    const Numbers counts = analysedPatients(condition);
    if (condition.design.schedule.lossHazard > 0 && condition.design.schedule.lookUnit != LookUnit::Time)
        checkSize(settings, "design.dropout", std::round(counts.back()));
    checkSize(settings, "design.looks", std::round(counts.front()));
}

void NamedNetwork::checkSigma(const Settings& settings) const
{
    const Node given = settings.value("truth.sigma");
    const DesignPrior sigma = DesignPrior::read(given, "truth.sigma", Range::above(0));
    const Numbers range = m_training.numbers("neural.sigma");
    if (!isWithin(sigma.quantile(0.5), range) || !isWithin(sigma.quantile(0.005), range, sigmaMargin) ||
        !isWithin(sigma.quantile(0.995), range, sigmaMargin))
        settings.fail("truth.sigma", concat("is ", given.text, ", but ", trainedFor("neural.sigma"), "."));
}

std::optional<std::string> NamedNetwork::estimatedSigmaWarning(double sigma) const
{
    if (familyOf(m_training) != Family::Linear || isWithin(sigma, m_training.numbers("neural.sigma")))
        return std::nullopt;
    return concat("The data's sigma is about ", roundedNumber(sigma, 2), ", but ", trainedFor("neural.sigma"),
                  ". Check it with audit, or use engine: auto.");
}

std::string NamedNetwork::trainedFor(const char* key) const
{
    const Numbers range = m_training.numbers(key);
    return concat("the network was trained for ", key, " from ", range[0], " to ", range[1]);
}

} // namespace warpfit::power
