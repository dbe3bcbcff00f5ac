samples: { default: 1000, changed: 300, sweep: [40] }
seed: { default: 0, changed: 7 }
y_lags: { default: 4, changed: 1 }
u_lags: { default: 3, changed: 1 }
degree: { default: 3, changed: 1, sweep: [2] }
realisations: { default: 100, changed: 3, sweep: [1] }
