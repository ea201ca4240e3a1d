# How many patients does a two-arm trial
# need, if it adjusts for a baseline value?
analysis: power
model: continuous
n_sims: 100000
truth:
  covariate: 0.5
  sigma: 1
priors:
  effect: student_t(3, 0, 1)
decision:
  efficacy: {margin: 0, probability: 0.975}
  futility: {margin: 0.1, probability: 0.6}
grid:
  truth.effect: [0, 0.3, 0.4, 0.5]
  design.n_total: [40, 80, 120, 160, 200, 260, 320, 400]
