# The treatment does nothing for three months.
# How many deaths does 90% power need?
analysis: power
task: search
model: survival
n_sims: 20000
labels:
  title: Survival with a delayed effect
  endpoint: overall survival
  arms: [chemotherapy, immunotherapy]
  time_unit: months
search:
  power: 0.9
  events: [150, 400]
  step: 2
design:
  n_total: 440
  accrual: {from: [0, 6], rate: [20, 35]}
  follow_up: 48
  dropout: {proportion: 0.05, by: 12}
  looks: {events: [150, 225, 300]}
truth:
  control_median: 10
  periods: {from: [0, 3], hazard_ratio: [1, 0.6]}
decision:
  efficacy:
    ratio: 1
    probability: {type: obf, alpha: 0.025}
