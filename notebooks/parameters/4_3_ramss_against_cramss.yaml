results_directory: { default: "", changed: "notebooks/results" }
ramss_population: { default: 200, changed: 100 }
