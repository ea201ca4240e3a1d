#pragma once

// Checks that a job stays within what its network was trained for.

#include "core/analyses/power/neural/network_file.h"
#include "core/analyses/power/settings/design/model_settings.h"
#include "core/analyses/power/settings/study.h"
#include "core/io/results/result.h"

namespace warpfit::power {

/// Training's sigmas go beyond `neural.sigma` by this factor each way, as their estimates do.
constexpr double sigmaMargin = 2;

/// Throws InputError unless there can be a network for the job's model and priors.
void checkNeuralModel(const Settings& settings, const Scales& scales);

/// "failed its calibration: …", with what to do.
[[nodiscard]] std::string failedCalibration(const TrainedNetwork& trained);

/// The network that a job names. Each check throws InputError for what it was not trained for, and returns warnings.
class NamedNetwork {
public:
    /// Throws InputError if the file is damaged, or the network failed its calibration.
    explicit NamedNetwork(const Settings& settings);
    /// Nothing unless the job's engine is `neural`.
    [[nodiscard]] static std::optional<NamedNetwork> of(const Settings& settings);

    [[nodiscard]] std::vector<std::string> check(const Study& study) const;
    [[nodiscard]] std::vector<std::string> checkRealData(const Settings& settings, const TrialCondition& condition,
                                                         const std::string& name) const;

    void lendTo(RunOptions& options) const { options.network = {m_trained, &m_trained->network}; }
    /// Adds its calibration to the summary, and its file to the inputs.
    void recordIn(Result& result) const;

private:
    void checkModel(const Settings& settings, const TrialCondition& condition, const char* covariateKey) const;
    void checkSize(const Settings& settings, const std::string& key, double patients) const;
    void checkLooks(const Settings& settings, const TrialCondition& condition) const;
    void checkSigma(const Settings& settings) const;
    [[nodiscard]] std::optional<std::string> estimatedSigmaWarning(double sigma) const;
    /// "the network was trained for 20 to 1000"
    [[nodiscard]] std::string trainedFor(const char* key) const;

    std::filesystem::path m_path;
    std::shared_ptr<const TrainedNetwork> m_trained;
    Settings m_training;
};

} // namespace warpfit::power
