system: { default: S3, changed: S6, sweep: [S1, S2, S4, S5] }
harder_system: { default: S2, changed: S5, sweep: [S1, S3, S4, S6] }
samples: { default: 500, changed: 300, sweep: [20, 3000] }
seed: { default: 0, changed: 7 }
y_lags: { default: 4, changed: 1 }
u_lags: { default: 4, changed: 1 }
degree: { default: 3, changed: 1, sweep: [2] }
realisations: { default: 100, changed: 5, sweep: [1] }
