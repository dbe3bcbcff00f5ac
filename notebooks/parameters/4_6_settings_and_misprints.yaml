results_directory: { default: "", changed: "notebooks/results" }
system: { default: S2, changed: S1, sweep: [S1, S3, S4, S5, S6] }
