# A simulated movie through a cylindrical lens,
# of filaments within 350 nm of the focus.
# psf.h5 is from task calibrate_z on four beads.
analysis: localize
input: movie.tif
psf:
  model: spline
  calibration: psf.h5
render:
  pixel_nm: 10
