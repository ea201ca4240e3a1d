# Times are in months. Half of the controls
# have had their event after a year.
analysis: power
model: survival
n_sims: 20000
design:
  n_total: 420
  accrual: {rate: 20}
  follow_up: 30
  dropout: {hazard: 0.004}
  looks: {events: [100, 200, 300]}
truth:
  control_median: 12
decision:
  efficacy:
    probability: {type: obf, alpha: 0.025}
  futility:
    probability: [0.7, 0.5, null]
grid:
  truth.hazard_ratio: [0.6, 0.65, 0.7, 0.75, 0.8, 0.9, 1]
