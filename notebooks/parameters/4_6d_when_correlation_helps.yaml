results_directory: { default: "", changed: "notebooks/results" }
population: { default: 200, changed: 100, sweep: [400] }
