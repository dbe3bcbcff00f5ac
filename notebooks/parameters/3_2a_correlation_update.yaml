learning_factor: { default: 0.1, changed: 0.5, sweep: [1.0] }
rips: { default: [0.5, 0.2, 0.02], changed: [1.0, 0.7, 0.4, 0.1, 0.05, 0.0] }
iterations: { default: 12, changed: 5, sweep: [1] }
draws: { default: 20000, changed: 200, sweep: [1] }
seed: { default: 0, changed: 7 }
