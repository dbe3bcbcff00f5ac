results_directory: { default: "", changed: "notebooks/results" }
system: { default: S4, changed: S1, sweep: [S1, S2] }
