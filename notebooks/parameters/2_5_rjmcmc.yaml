system: { default: S2, changed: S5, sweep: [S1, S3, S4, S6] }
samples: { default: 500, changed: 300, sweep: [30] }
check_samples: { default: 300, changed: 150, sweep: [20, 3000] }
steps: { default: 60000, changed: 3000, sweep: [100] }
burn_in: { default: 20000, changed: 1000, sweep: [0] }
chains: { default: 4, changed: 1 }
prior_size: { default: 2.0, changed: 3.0, sweep: [0.01] }
seed: { default: 0, changed: 7 }
