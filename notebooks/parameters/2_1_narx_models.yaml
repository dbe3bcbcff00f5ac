system: { default: S3, changed: S2, sweep: [S1, S4, S5, S6] }
samples: { default: 500, changed: 80, sweep: [20, 20000] }
seed: { default: 0, changed: 7 }
