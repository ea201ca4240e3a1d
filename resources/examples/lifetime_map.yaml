# Simulated photon counts of a cell, whose
# lifetime is 2.8 ns, and 1.6 ns in its nucleus.
analysis: curve_fit
input: decays.tif
x: {start: 0, step: 0.2}
mask: 15
model: exponential
noise: poisson
