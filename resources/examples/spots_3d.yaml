# Simulated regions with one astigmatic spot
# each: 3,000 photons, z within ±450 nm.
analysis: localize
input: regions.h5
camera:
  type: scmos
  pixel_size_nm: 100
  offset_adu: 100
  electrons_per_adu: 0.46
  read_noise_e: read_noise.npy # a value for each pixel
psf:
  model: astigmatic
  astigmatism:
    sigma_x_nm: 130
    sigma_y_nm: 130
    gamma_nm: 200
    depth_nm: 400
