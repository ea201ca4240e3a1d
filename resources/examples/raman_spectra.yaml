# Simulated spectra of a resin as it cures.
analysis: transform
input: spectra.csv
steps:
  - median: {window: 3}
  - savgol: {window: 15, order: 3}
  - baseline: {method: als, lambda: 1e7}
  - normalize: {method: max}
  - integral: {range: [1590, 1680]}
