results_directory: { default: "", changed: "notebooks/results" }
reading: { default: "ceiling 0.999", changed: "calibrated", sweep: ["family-wise 0.997"] }
