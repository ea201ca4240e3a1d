# Two doses against a control. Their effects,
# on the logit scale, are only roughly known,
# so the power is an assurance.
analysis: power
model: proportion
n_sims: 50000
design:
  allocation: [3, 2, 2]
  looks: {fractions: [0.5, 1]}
truth:
  effect:
    - normal(0.2, 0.1)
    - normal(0.35, 0.15)
  sigma: gamma(16, 20)
decision:
  efficacy: {probability: [0.998, 0.988]}
  futility: {probability: [0.5, null]}
grid:
  design.n_total: [105, 210, 315, 420, 560, 700]
