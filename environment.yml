# The conda route, and the one for Windows:
#   conda env create -f environment.yml
#   conda activate narxlib
#   jupyter-book build . --warningiserror --keep-going
name: narxlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - click>=8.5
  - joblib>=1.6
  - numpy=2.5 # numba 0.68 does not support NumPy 2.6
  - tqdm>=4.70
  - pip
  # conda-forge has no Python 3.15 build of numba, SciPy, pandas, matplotlib, scikit-learn or
  # Jupyter's dependencies, and no threadpoolctl 3.8. pip installs the remaining requirements.
  - pip:
      - -e .[book]
      - -e notebooks
