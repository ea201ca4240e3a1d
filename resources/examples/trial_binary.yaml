# 30% of controls respond. Effects are log
# odds ratios: 0.8 raises that to 49%.
analysis: power
model: binary
n_sims: 20000
truth:
  control_rate: 0.3
  covariate: 0.5
decision:
  efficacy: {margin: 0, probability: 0.975}
grid:
  truth.effect: [0, 0.6, 0.8]
  design.n_total: [100, 150, 200, 300, 400, 500]
