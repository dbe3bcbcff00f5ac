path: { default: "", changed: tests/chapters/tank.csv }
input_columns: { default: [P, T], changed: [pump], sweep: [[]] }
output_columns: { default: [Q], changed: [level] }
read_options: { default: {}, changed: { sep: ";" } }
split: { default: 0.7, changed: 80, sweep: [0.02, 0.999] }
window: { default: 30, changed: 5, sweep: [0] }
forecast_steps: { default: 60, changed: 10, sweep: [5000] }
seed: { default: 0, changed: 7 }
export_directory: { default: "", changed: "{tmp_path}/export" }
export_name: { default: plant, changed: tank }
