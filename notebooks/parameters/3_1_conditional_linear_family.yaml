means: { default: [0.3, 0.5, 0.6], changed: [0.25, 0.4], sweep: [[0.003, 0.5, 0.999]] }
correlations:
  default: [[1.0, 0.4, 0.2], [0.4, 1.0, -0.1], [0.2, -0.1, 1.0]]
  changed: [[1.0, 0.5], [0.5, 1.0]]
  sweep: [[[1, 1, 0], [1, 1, 1], [0, 1, 1]]]
draws: { default: 100000, changed: 1000, sweep: [1] }
seed: { default: 0, changed: 7 }
