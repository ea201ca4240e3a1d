# Trains a network that gives the posterior
# of any two-arm trial in these ranges.
analysis: power
task: train
model: continuous
priors:
  effect: student_t(3, 0, 1)
neural:
  n_total: [20, 1000]
  sigma: [0.5, 2]
  steps: 6000
audit: {trials: 200}
