# A simulated plate: eight inhibitors in duplicate, with one
# bad well. They all start from the same untreated response.
analysis: curve_fit
input: plate.csv
x: Dose
y: Response
group_by: Compound
model: hill
noise: robust
parameters:
  top: {shared: true}
derived:
  pIC50: 9-log10(ec50)
