draws: { default: 10000, changed: 2000, sweep: [1, 10, 200000] }
seed: { default: 0, changed: 7 }
