# A simulated movie with one molecule per µm²,
# a diffraction PSF, blotches, hot pixels, drift
# and a bead. The camera and the spots' width
# are measured, and the file has the pixel size.
analysis: localize
input: movie.tif
drift:
  method: auto
link:
  max_gap: 1
render:
  pixel_nm: 10
