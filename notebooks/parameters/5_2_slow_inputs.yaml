system: { default: S2, changed: S5, sweep: [S1, S3, S4, S5, S6] }
samples: { default: 500, changed: 300 }
seed: { default: 0, changed: 7 }
y_lags: { default: 4, changed: 3 }
u_lags: { default: 4, changed: 2 }
degree: { default: 3, changed: 2, sweep: [1] }
caution: { default: 0.8, changed: 1.0 }
restarts: { default: 15, changed: 3 }
input_std: { default: 0.45, changed: 0.3, sweep: [2.0] }
runs: { default: 60, changed: 5 }
results_directory: { default: "", changed: notebooks/results }
