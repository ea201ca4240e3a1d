# Simulated with D0 4000, alpha -0.4, D_offset
# 300, gamma_dot_t0 2e-4, beta -0.5,
# gamma_dot_t_offset 1e-5 and phi0 4.
analysis: xpcs
input: maps.hdf
model: laminar_flow
gap: 2.0e6
