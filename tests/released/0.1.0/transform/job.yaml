analysis: transform
input: decay.csv
x: t
y: [a, b]
steps:
  - median: {window: 3}
  - derivative
  - integral
