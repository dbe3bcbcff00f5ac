systems: { default: [S1, S2, S3, S4, S5, S6], changed: [S5, S3] }
realisations: { default: 3, changed: 1 }
samples: { default: 500, changed: 300 }
seed: { default: 0, changed: 7 }
y_lags: { default: 4, changed: 3 }
u_lags: { default: 4, changed: 2 }
degree: { default: 3, changed: 2, sweep: [1] }
population: { default: 200, changed: 100 }
gain: { default: 1.0, changed: null }
confidence: { default: 0.997, changed: 0.99 }
learning_factors: { default: [0.1, 0.5], changed: [0.0, 0.3, 1.0] }
min_rip: { default: 0.003, changed: 0.005 }
max_rip: { default: 0.999, changed: 0.995 }
tolerance: { default: 0.003, changed: 0.005 }
max_iterations: { default: 500, changed: 100, sweep: [1] }
