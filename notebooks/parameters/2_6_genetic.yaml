system: { default: S2, changed: S5, sweep: [S1, S3, S4, S6] }
samples: { default: 500, changed: 300, sweep: [30] }
population: { default: 200, changed: 40, sweep: [2, 600] }
generations: { default: 80, changed: 15, sweep: [1] }
tournament_size: { default: 3, changed: 2 }
crossover: { default: 0.8, changed: 0.5 }
mutation_count: { default: 1.0, changed: 2.0, sweep: [20.0] }
elite: { default: 2, changed: 1, sweep: [50] }
seed: { default: 0, changed: 7 }
