system: { default: S2, changed: S5, sweep: [S1, S3, S4, S6] }
samples: { default: 500, changed: 300, sweep: [40] }
addendum_samples: { default: 1000, changed: 400, sweep: [40] }
seed: { default: 0, changed: 7 }
lags: { default: 30, changed: 10, sweep: [1, 200] }
confidence: { default: 0.95, changed: 0.99, sweep: [0.5] }
realisations: { default: 100, changed: 5, sweep: [1] }
