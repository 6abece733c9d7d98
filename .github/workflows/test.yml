name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      matrix:
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 0  # a test upgrades a project that the first release made
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python install.py --cpu
      - run: .ci/run

  # The pipeline's and the commands' tests use POSIX signals and file names, so the demo stands in.
  other-systems:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - {system: windows-latest, bin: Scripts}
          - {system: macos-latest, bin: bin}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
      - run: |
          python install.py
          echo "$GITHUB_WORKSPACE/.venv/${{ matrix.bin }}" >> "$GITHUB_PATH"
      - run: pytest -n 2 tests/audio tests/evaluation tests/frontends tests/inference tests/training
      - run: dvc repro
      - run: soundscene evaluate data/model data/store/datasets/demo-*
