system: { default: S2, changed: S5, sweep: [S1, S3, S4, S5, S6] }
samples: { default: 500, changed: 300, sweep: [30, 5000] }
seed: { default: 0, changed: 7 }
y_lags: { default: 4, changed: 3 }
u_lags: { default: 4, changed: 2 }
degree: { default: 3, changed: 2, sweep: [1] }
population: { default: 200, changed: 100, sweep: [5, 800] }
gain: { default: 1.0, changed: 2.0, sweep: [null] }
confidence: { default: 0.997, changed: 0.99 }
min_rip: { default: 0.003, changed: 0.005 }
max_rip: { default: 0.999, changed: 0.995 }
tolerance: { default: 0.003, changed: 0.005 }
max_iterations: { default: 500, changed: 100, sweep: [1] }
