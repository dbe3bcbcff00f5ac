system: { default: S2, changed: S5, sweep: [S1, S3, S4, S6] }
samples: { default: 500, changed: 300, sweep: [50, 5000] }
people: { default: 30, changed: 20, sweep: [5, 1000] }
noise_std: { default: 0.1, changed: 0.2, sweep: [0.001, 1.0] }
surveys: { default: 1000, changed: 100, sweep: [1] }
max_terms: { default: 15, changed: 8, sweep: [1, 40] }
seed: { default: 0, changed: 7 }
