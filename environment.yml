# conda env create -f environment.yml && conda activate redstring
name: redstring
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14  # onnxruntime has no build for 3.15 yet
  - ipywidgets
  - jupyterlab
  - matplotlib-base
  - nbval
  - nest-asyncio2
  - pandas
  - pytest
  - pip
  # The rest come from pyproject.toml. conda-forge's llama.cpp lacks AVX2 and is several times slower.
  - pip:
      - -e .[dev]
