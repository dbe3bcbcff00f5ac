results_directory: { default: "", changed: "notebooks/results" }
