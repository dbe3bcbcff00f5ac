results_directory: { default: "", changed: "notebooks/results" }
statistic: { default: "peak size", changed: "models", sweep: ["exact (%)"] }
