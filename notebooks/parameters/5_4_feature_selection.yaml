seed: { default: 0, changed: 7 }
row_count: { default: 20000, changed: 5000, sweep: [20] }
column_count: { default: 2000, changed: 300, sweep: [3] }
density: { default: 0.005, changed: 0.02 }
caution: { default: 0.8, changed: 1.0, sweep: [100.0] }
restarts: { default: 15, changed: 3 }
population: { default: 200, changed: 50 }
confidence: { default: 0.997, changed: 0.99 }
learning_factor: { default: 0.1, changed: 0.3 }
max_rip: { default: 0.999, changed: 0.995 }
tolerance: { default: 0.003, changed: 0.005 }
max_iterations: { default: 500, changed: 100 }
results_directory: { default: "", changed: notebooks/results }
