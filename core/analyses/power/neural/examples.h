#pragma once

// Simulates the two-arm trials on which a network is trained and calibrated.
//
// The coefficients are drawn from the analysis priors, so that minimising the negative log density of the true effect
// fits the network to the posterior. The size is log-uniform over the trained range, stratified over each 1,024
// consecutive trials, and the treated share is uniform from 10% to 90%. The target is u = (θ − centre)/scale, with the
// rough posterior of network_inputs.h. It is clipped to ±1,000, a tuning choice that bounds extreme draws from
// heavy-tailed priors.

#include "core/analyses/power/kernel/outcomes.h"
#include "core/analyses/power/kernel/task.h"
#include "core/analyses/power/neural/mixture.h"
#include "core/analyses/power/neural/network_inputs.h"

namespace warpfit::power {

/// The smallest share of the patients that either arm has in training.
constexpr float minTrainedShare = 0.1F;

/// Outputs each trial's network inputs and then its target. Given a network, it outputs only the posterior probability
/// below the true effect.
template <class V>
class ExampleRun {
public:
    WARPFIT_HOST_DEVICE ExampleRun(const TrialTask& task, const TrialArrays& arrays, int first, Strided<V> scratch,
                                   std::int64_t* /*sums*/)
        : m_task(task), m_model(task.design.model), m_arrays(arrays),
          m_first(first), m_random{task.seed, task.firstTrial + first}, m_truth(drawTruth(task.design, m_random)),
          m_statistics(noStatistics<V>({.arms = 2}))
    {
        for (int arm = 0; arm < 2; ++arm)
            m_statistics.arms[arm].covariates = scratch.from(task.scratch.covariates[arm]);
    }

    template <class AddToBin>
    WARPFIT_HOST_DEVICE void run(const AddToBin& /*addToBin*/)
    {
        drawSizes();
        if (m_model.family == Family::Linear)
            NormalOutcomes<V>(m_model).update(0, m_truth, m_random, m_statistics);
        else
            drawBinaryOutcomes();
        const NetworkInputs<V> networkInputs = networkInputsOf(m_model, m_statistics);
        const V target = clamp((m_truth.effects[0] - networkInputs.centre) / networkInputs.scale, V(-1e3F), V(1e3F));

        V values[maxInputs + 1];
        const int last = m_task.exampleLength - 1;
        for (int i = 0; i < last; ++i)
            values[i] = networkInputs.inputs[i];
        const auto* network = static_cast<const Network<float>*>(m_arrays.network);
        values[last] = network ? Mixture<V>(outputsOf(*network, networkInputs.inputs)).tails(target).below : target;
        keepValues<V>(m_task, m_arrays, m_first, {values}, last + 1, 0);
    }

private:
    /// Each 1,024 trials in a row cover the sizes in order, so that neighbouring lanes take about as long.
    WARPFIT_HOST_DEVICE void drawSizes()
    {
        const RandomWords<V> bits = m_random.words(sequenceOf(Purpose::Arms), 0);
        const V stratum = Lanes<V>::toFloat(Lanes<V>::sequence(static_cast<std::uint32_t>(m_random.firstItem % 1024)));
        const V place = (stratum + uniform<V>(bits.word[0])) * V(1.0F / 1024);
        const V least(static_cast<float>(m_task.minPatients));
        const V most(static_cast<float>(m_task.design.schedule.patients));
        const auto rounded = [](V x) { return x + V(0x1p23F) - V(0x1p23F); };
        const V patients = min(rounded(least * exp(place * log(most / least))), most);
        const V share = fma(V(1 - 2 * minTrainedShare), uniform<V>(bits.word[1]), V(minTrainedShare));
        m_statistics.arms[1].patients = clamp(rounded(share * patients), V(1.0F), patients - V(1.0F));
        m_statistics.arms[0].patients = patients - m_statistics.arms[1].patients;
    }

    /// The intercept was drawn for the mean of η, so the patients' covariates must be known first.
    WARPFIT_HOST_DEVICE void drawBinaryOutcomes()
    {
        V sum = m_statistics.arms[1].patients * m_truth.effects[0];
        for (int index = 0; m_model.hasCovariate && index < 2; ++index) {
            ArmData<V> arm = m_statistics.arms[index];
            addBinaryOutcomes(index, V(0.0F), true, m_truth, m_random, arm);
            sum = fma(arm.patients * arm.meanCovariate, m_truth.covariate, sum);
        }
        m_truth.intercept -= sum / totalOf(&ArmData<V>::patients, m_model, m_statistics);
        for (int index = 0; index < 2; ++index)
            addBinaryOutcomes(index, V(0.0F), m_model.hasCovariate, m_truth, m_random, m_statistics.arms[index]);
    }

    const TrialTask& m_task;
    const Model& m_model;
    const TrialArrays& m_arrays;
    int m_first;
    RandomItems<V> m_random;
    TrueValues<V> m_truth;
    SufficientStatistics<V> m_statistics;
};

} // namespace warpfit::power
