# conda env create -f environment.yml && conda activate redstring
name: redstring
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14  # nest-asyncio does not work on 3.14
  - ipywidgets
  - jupyterlab
  - matplotlib-base
  - nbval
  - nest-asyncio
  - pandas
  - pytest
  - pip
  # The rest come from pyproject.toml. conda-forge's llama.cpp lacks AVX2 and is several times slower.
  - pip:
      - -e .[dev]
