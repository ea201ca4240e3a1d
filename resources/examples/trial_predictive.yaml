# Enrolment ends once the patients already in
# are likely to win, and the trial once even
# all 240 are unlikely to.
analysis: power
model: binary
n_sims: 20000
labels:
  title: A trial whose size follows its data
  endpoint: recovery at 3 months
  arms: [usual care, device]
  time_unit: months
design:
  n_total: 240
  accrual: {rate: 10}
  follow_up: 3
  looks: {patients: [80, 120, 160, 240]}
truth:
  control_rate: 0.4
decision:
  efficacy:
    probability: [null, null, null, 0.979]
  futility: {predictive: 0.05}
  stop_accrual: {predictive: 0.9}
grid:
  truth.treated_rate: [0.4, 0.55, 0.6]
