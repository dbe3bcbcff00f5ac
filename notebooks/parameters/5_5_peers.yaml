example_index: { default: 0, changed: 5 }
results_directory: { default: "", changed: notebooks/results }
