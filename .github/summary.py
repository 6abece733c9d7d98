"""Print a job's summary. GitHub shows no local images there, so the plots are drawn as text."""

import subprocess
import sys
from pathlib import Path

import pandas as pd

subprocess.run(["dvc", "metrics", "diff", "--md"], check=True)
if sys.argv[1] != "experiment":
    print(Path("paper/real", f"{sys.argv[1]}.md").read_text("utf-8").partition("![")[0])
    sys.exit()

for name, title in (("validation", "Validation accuracy, non-full"), ("loss", "Loss, full")):
    if len(curve := pd.read_csv(f"metrics/{name}.csv", index_col="epoch").iloc[:, 0]):
        print(f'\n```mermaid\nxychart-beta\n  title "{title}"')
        print(f'  x-axis "epoch" {curve.index[0]} --> {curve.index[-1]}')
        print(f"  line {curve.round(3).tolist()}\n```")

pairs = pd.read_csv("metrics/confusion.csv", dtype=str, keep_default_na=False)
shares = 100 * pd.crosstab(pairs.actual, pairs.predicted, normalize="index")
print("\nConfusion, in % of each true class:\n\n" + shares.round().astype(int).to_html())
