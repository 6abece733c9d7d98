name: Reproduce

# Only someone with write access can start this, and only on a branch or tag of this repository.
# Add no pull_request trigger: it would run a fork's code on the GPU runner.
on:
  workflow_dispatch:
    inputs:
      target:
        description: A table of the papers, or an experiment
        type: choice
        options: [experiment, table2, table3, table4, table5, figure3, vij1, vij2]
      settings:
        description: For an experiment, key=value pairs with spaces between
        default: dataset=tut2016 model=cnn2

permissions:
  contents: read

# Without a queue, GitHub keeps one waiting run and cancels the others.
concurrency:
  group: gpu
  queue: max

jobs:
  reproduce:
    runs-on: [self-hosted, gpu]
    timeout-minutes: 7200
    env:
      SOUNDSCENE_DEVICE: cuda
      TARGET: ${{ inputs.target }}
      SETTINGS: ${{ inputs.settings }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - name: Keep the store and the cache outside the checkout, which each run cleans
        run: |
          make install
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
          echo "SOUNDSCENE_STORE=$HOME/soundscene/store" >> "$GITHUB_ENV"
          .venv/bin/dvc cache dir --local "$HOME/soundscene/cache"

      - name: Reproduce
        run: |
          if [ "$TARGET" = experiment ]; then
            read -ra pairs <<< "$SETTINGS"
            dvc exp run "${pairs[@]/#/--set-param=}" dvc.yaml
          else
            dvc repro "paper/dvc.yaml:$TARGET"
          fi

      - name: Summarize
        run: python .github/summary.py "$TARGET" >> "$GITHUB_STEP_SUMMARY"

      # Aggregate results only: no recordings, predictions or report.
      - uses: actions/upload-artifact@v7
        with:
          name: results
          path: |
            metrics/
            paper/real/
            dvc.lock
            paper/dvc.lock
