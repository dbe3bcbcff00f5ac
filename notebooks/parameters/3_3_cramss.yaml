system: { default: S2, changed: S5, sweep: [S1, S3, S4, S5, S6] }
harder_system: { default: S4, changed: S6, sweep: [S1] }
samples: { default: 500, changed: 300, sweep: [100] }
seed: { default: 0, changed: 7 }
y_lags: { default: 4, changed: 3, sweep: [1] }
u_lags: { default: 4, changed: 2 }
degree: { default: 3, changed: 2, sweep: [1] }
population: { default: 200, changed: 100, sweep: [10, 400] }
gain: { default: 1.0, changed: 2.0, sweep: [null] }
confidence: { default: 0.997, changed: 0.99 }
learning_factor: { default: 0.1, changed: 0.3, sweep: [1.0] }
min_rip: { default: 0.003, changed: 0.005 }
max_rip: { default: 0.999, changed: 0.995 }
tolerance: { default: 0.003, changed: 0.005 }
max_iterations: { default: 500, changed: 100, sweep: [1] }
