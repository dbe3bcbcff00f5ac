system: { default: S2, changed: S5, sweep: [S1, S3, S4, S6] }
spurious_terms:
  default: ["y(k-4)", "u(k-3)"]
  changed: ["y(k-2)", "u(k-6)", "y(k-1)*u(k-3)", "1"]
  sweep: [[]]
samples: { default: 500, changed: 300 }
gain: { default: 1.0, changed: 2.0 }
confidence: { default: 0.997, changed: 0.99 }
population: { default: 200, changed: 100, sweep: [1] }
rip: { default: 0.3, changed: 0.1, sweep: [0.999] }
seed: { default: 0, changed: 7 }
