sizes: { default: [10, 20, 40, 80, 165], changed: [30, 5, 12], sweep: [[1]] }
matrix_count: { default: 3, changed: 1 }
density: { default: 0.1, changed: 0.3, sweep: [0.0, 1.0] }
seed: { default: 0, changed: 7 }
