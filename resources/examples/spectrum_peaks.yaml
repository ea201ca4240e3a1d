# A simulated Raman spectrum with five
# bands, two of which overlap.
analysis: curve_fit
input: raman.csv
model: peaks
terms: auto
shape: lorentzian
background: linear
