format: jb-book
root: book/index
parts:
  - caption: The problem
    chapters:
      - file: book/introduction
      - file: notebooks/2_1_narx_models
      - file: notebooks/2_3_overparametrisation
  - caption: The methods before
    chapters:
      - file: notebooks/2_4a_froe
      - file: notebooks/2_4b_pruning_and_srr
      - file: notebooks/2_4c_validation
      - file: notebooks/2_4d_ifrols
      - file: notebooks/2_5_rjmcmc
      - file: notebooks/2_6_genetic
      - file: notebooks/2_7_ramss
  - caption: The thesis's method
    chapters:
      - file: notebooks/3_1_conditional_linear_family
      - file: notebooks/3_2a_correlation_update
      - file: notebooks/3_2b_nearest_correlation
      - file: notebooks/3_3_cramss
  - caption: The experiments, rerun
    chapters:
      - file: notebooks/4_0_scoreboard
      - file: notebooks/4_1_overview
      - file: notebooks/4_2_tuning
      - file: notebooks/4_3_ramss_against_cramss
      - file: notebooks/4_4_slow_inputs
      - file: notebooks/4_5_other_methods
      - file: notebooks/4_6_settings_and_misprints
      - file: notebooks/4_6b_sensitivity
      - file: notebooks/4_6c_free_run_variance
      - file: notebooks/4_6d_when_correlation_helps
      - file: notebooks/4_7_your_own_study
      - file: book/conclusions
  - caption: Beyond the thesis
    chapters:
      - file: notebooks/5_1_subset_search
      - file: notebooks/5_2_slow_inputs
      - file: notebooks/5_3_noise
      - file: notebooks/5_4_feature_selection
      - file: notebooks/5_5_peers
  - caption: In practice
    chapters:
      - file: notebooks/6_1_your_own_data
      - file: notebooks/6_2_free_run
      - file: notebooks/6_3_benchmarks
      - file: notebooks/7_speed
  - caption: The manual
    chapters:
      - file: book/running
      - file: book/guide
      - file: book/command
      - file: book/awkward_data
      - file: book/api
  - caption: Appendices
    chapters:
      - file: notebooks/a_1_orthogonal_least_squares
      - file: notebooks/a_2_sampling
      - file: notebooks/a_3_monte_carlo
      - file: notebooks/a_4_rip_update
      - file: notebooks/a_5_pseudoinverse
  - caption: Reference
    chapters:
      - file: notebooks/errata
      - file: book/notation
      - file: book/map
      - file: book/contributing
      - file: book/bibliography
