# A simulated polymer solution, whose
# activation energy is 35 kJ/mol.
analysis: curve_fit
input: flow_curves.csv
x: Shear rate
y: Viscosity
group_by: Temperature
conditions:
  T: {mean: Temperature}
model: cross
