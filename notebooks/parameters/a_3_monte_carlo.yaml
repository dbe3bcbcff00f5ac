samples: { default: 200, changed: 100, sweep: [5] }
pole: { default: 0.7, changed: -0.5, sweep: [0.99] }
steps: { default: 20000, changed: 5000, sweep: [100] }
burn_in: { default: 500, changed: 2500 }
proposal_std: { default: 0.2, changed: 0.3 }
seed: { default: 0, changed: 7 }
