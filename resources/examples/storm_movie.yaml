# A simulated STORM movie: molecules blink
# along filaments and on rings 160 nm wide,
# while the sample drifts by 200 nm.
analysis: localize
input: movie.tif
camera:
  type: scmos
  pixel_size_nm: 100
  offset_adu: 100
  electrons_per_adu: 0.46
  read_noise_e: 1.4
psf:
  model: fixed
  sigma_nm: 130
drift:
  method: auto
render:
  pixel_nm: 10
