samples: { default: 1000000, changed: 20000, sweep: [100] }
results_directory: { default: "", changed: notebooks/results }
