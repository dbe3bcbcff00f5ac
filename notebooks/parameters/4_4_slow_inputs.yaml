results_directory: { default: "", changed: "notebooks/results" }
input_std: { default: 0.3, changed: 0.58, sweep: [0.01] }
seed: { default: 0, changed: 3 }
listed_poles: { default: "0.8/0.75", changed: "0.6/0.55", sweep: ["0.1/0.05", "0.95/0.9"] }
