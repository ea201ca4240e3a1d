# Brownian speckle, simulated with D = 40000.
# So rate = 20000·q², and the exponent is 1.
analysis: xpcs
task: correlate
input: frames.h5
qmap: qmap.hdf
dt: 0.1
model: g2
