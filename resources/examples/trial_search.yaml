# Which threshold holds the type I error over
# three looks, and how many patients does the
# trial then need? Times are in months.
analysis: power
task: search
n_sims: 50000
search:
  power: 0.9
  alpha: 0.025
  n_total: [30, 900]
  step: 6
design:
  looks: {fractions: [0.33, 0.67, 1]}
  accrual: {rate: 12}
  follow_up: 3
  dropout: {proportion: 0.1}
truth:
  sigma: 10
priors:
  effect: normal(0, 10)
grid:
  truth.effect: [3, 4, 5, 6]
