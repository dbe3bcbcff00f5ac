system: { default: S2, changed: S5, sweep: [S1, S3, S4, S5, S6] }
samples: { default: 500, changed: 300, sweep: [50] }
seed: { default: 0, changed: 7 }
y_lags: { default: 4, changed: 3 }
u_lags: { default: 4, changed: 2 }
degree: { default: 3, changed: 2, sweep: [1] }
caution: { default: 0.8, changed: 1.0 }
restarts: { default: 15, changed: 3 }
sensor_std: { default: 0.1, changed: 0.05 }
spike_fraction: { default: 0.02, changed: 0.0 }
results_directory: { default: "", changed: notebooks/results }
