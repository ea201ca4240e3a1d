# Is the shorter course no worse than the
# standard one by 10 points of cure rate?
analysis: power
task: search
model: binary
n_sims: 50000
labels:
  title: Non-inferiority of a short course
  endpoint: cure at day 28
  arms: [standard course, short course]
  time_unit: weeks
search:
  power: 0.9
  n_total: [200, 1200]
  step: 10
design:
  accrual: {rate: 6}
  follow_up: 4
truth:
  control_rate: 0.85
  treated_rate: 0.85
decision:
  efficacy: {difference: -0.1, probability: 0.975}
