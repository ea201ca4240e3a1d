analysis: power
n_sims: 20000
design: {n_total: 120, looks: {fractions: [0.5, 1]}}
truth: {effect: 0.5, covariate: 0.5}
