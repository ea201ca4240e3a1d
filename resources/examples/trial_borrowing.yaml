# Earlier trials put the control rate near
# 25%. A fifth of the prior stays vague, in
# case they mislead. See the stress test.
analysis: power
model: binary
n_sims: 50000
labels:
  title: A trial that borrows controls
  endpoint: response at week 12
  arms: [placebo, drug]
design:
  n_total: 90
  allocation: [1, 2]
truth:
  control_rate: 0.25
  treated_rate: 0.5
priors:
  control:
    - {weight: 0.8, prior: "beta(19, 58)"}
    - {weight: 0.2, prior: "beta(1, 1)"}
