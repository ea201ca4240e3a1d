#pragma once

// A plain, slow simulator of trials, patient by patient and in double precision. It shares no code with the kernels.

#include <cstdint>
#include <string>
#include <vector>

namespace warpfit::test {

struct PlainDesign {
    enum class Outcome : std::uint8_t { Normal, Binary, Survival };
    enum class Adapt : std::uint8_t { Not, KeepBest, DropFutile, ByProbability };

    Outcome outcome = Outcome::Normal;
    int patients = 60;
    std::vector<int> weights{1, 1}; ///< a single arm has a control of weight 0
    bool isBlocked = true;
    bool isPoisson = false;
    double earlyRate = 10; ///< until the time 2
    double lateRate = 10;
    double followUp = 0;
    double lossHazard = 0;
    bool looksAtTimes = false;
    std::vector<double> looks; ///< outcomes, events or times

    std::vector<double> levels; ///< each arm's mean, rate, or hazard ratio after the delay
    double median = 6;
    double shape = 1;
    double cured = 0;
    double delay = 0;

    double borrowed = 0;     ///< the patients that the control's prior is worth. If any, sigma is known to be 1.
    double borrowedMean = 0; ///< or rate
    double vagueWeight = 0;  ///< of a uniform component beside it

    double margin = 0; ///< a difference of means or rates, a single arm's rate, or a log hazard ratio
    std::vector<double> thresholds;
    double futility = 0; ///< each of these three is off if it is 0
    double predictiveFutility = 0;
    double stopAccrual = 0;
    Adapt adapt = Adapt::Not;
    double minShare = 0;

    [[nodiscard]] std::string job() const;
};

/// Designs that mix the features, each of the three outcomes in turn.
[[nodiscard]] PlainDesign randomPlainDesign(unsigned number);

/// What became of one trial.
struct PlainTrial {
    double efficacy = 0;
    double futility = 0;
    double stoppedAccrual = 0;
    double analysed = 0;
    double enrolled = 0;
    double duration = 0;
    double lastArmWins = 0;
    double lastArmDropped = 0;
    double lastArmAnalysed = 0;
};

[[nodiscard]] std::vector<PlainTrial> simulatePlainly(const PlainDesign& design, int trials);

/// P(treated rate − control rate > margin) for two betas; or, unless it `isDifference`, the same of the log odds.
[[nodiscard]] double betaContrast(double controlA, double controlB, double treatedA, double treatedB, double margin,
                                  bool isDifference);

struct Survivor {
    double time;
    bool hasEvent;
    int arm;
};

/// P(log hazard ratio < margin) by Cox's partial likelihood with Efron's ties, under a normal(0, 2) prior.
[[nodiscard]] double coxProbability(std::vector<Survivor> patients, double margin);

} // namespace warpfit::test
