system: { default: S2, changed: S5, sweep: [S1, S3, S4, S6] }
samples: { default: 500, changed: 300, sweep: [30] }
seed: { default: 0, changed: 7 }
y_lags: { default: 4, changed: 3, sweep: [1] }
u_lags: { default: 4, changed: 1 }
degree: { default: 3, changed: 2, sweep: [1] }
realisations: { default: 20, changed: 2, sweep: [1] }
