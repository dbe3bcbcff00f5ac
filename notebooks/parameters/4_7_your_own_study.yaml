equation:
  default: { "y(k-1)": 0.6, "u(k-1)": 0.5, "u(k-3)": -0.3, "y(k-1)*u(k-2)": 0.25 }
  changed: { "y(k-2)": -0.5, "u(k-1)": 0.3, "y(k-1)^2": 0.3 }
  sweep: [{ "y(k-1)": 0.5, "u(k-4)^3": 0.2 }]
runs: { default: 20, changed: 4, sweep: [1] }
samples: { default: 300, changed: 200, sweep: [30] }
seed: { default: 0, changed: 7 }
y_lags: { default: 3, changed: 2 }
u_lags: { default: 3, changed: 2 }
degree: { default: 2, changed: 3 }
thresholds: { default: [3.5], changed: [2, 3, 4, 8, 16] }
