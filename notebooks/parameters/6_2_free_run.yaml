samples: { default: 400, changed: 200, sweep: [40] }
noise_std: { default: 0.05, changed: 0.2, sweep: [0.0] }
window: { default: 20, changed: 1 }
seed: { default: 0, changed: 7 }
