analysis: curve_fit
input: decay.csv
x: t
y: [a, b]
model: exponential
