system: { default: S2, changed: S4, sweep: [S1, S3, S5, S6] }
samples: { default: 500, changed: 300, sweep: [20, 20000] }
n_terms: { default: 5, changed: 7, sweep: [1, 100] }
seed: { default: 0, changed: 7 }
