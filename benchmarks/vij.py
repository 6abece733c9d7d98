"""Vij and Aggarwal's recurrent networks in plain PyTorch, with none of our code, as a check.

python benchmarks/vij.py FOLDER rnn|lstm|gru FOLD...

FOLDER holds TUT 2016's development log-mels and a manifest. The test fold is scored after every
epoch, only to show how far one figure can swing: the last one is the result.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn

BANDS, FRAMES, BLOCKS, CLASSES = 60, 10, 150, 15


class MeanOverTime(nn.Module):
    def forward(self, outputs_and_state: tuple) -> torch.Tensor:
        return outputs_and_state[0].mean(1)


def network(kind: str) -> nn.Sequential:
    return nn.Sequential(
        *(getattr(nn, kind.upper())(BANDS, 100, batch_first=True), MeanOverTime()),
        *(nn.Linear(100, 500), nn.ReLU(), nn.Dropout(0.1), nn.Linear(500, CLASSES)),
    )


@torch.no_grad()
def accuracy(model: nn.Module, blocks: torch.Tensor, labels: torch.Tensor) -> float:
    votes = torch.cat([model.eval()(batch).argmax(1) for batch in blocks.split(1024)])
    tally = nn.functional.one_hot(votes, CLASSES).view(-1, BLOCKS, CLASSES).sum(1)
    right = tally.argmax(1) == labels
    return 100 * np.mean([right[labels == label].float().mean() for label in range(CLASSES)])


folder, kind, *folds = sys.argv[1:]
table = pd.read_csv(Path(folder, "manifest.csv"), dtype=str).query("fold != 'evaluation'")
clips = torch.tensor(np.stack([np.load(Path(folder, f)).T[: BLOCKS * FRAMES] for f in table.file]))
labels = torch.tensor(pd.factorize(table.label, sort=True)[0])
torch.set_num_threads(1)
torch.set_flush_denormal(True)
for fold in folds:
    torch.manual_seed(int(fold))
    seen = torch.tensor((table.fold != fold).to_numpy())
    scaled = (clips - clips[seen].mean((0, 1))) / clips[seen].std((0, 1))
    train, test = (scaled[rows].reshape(-1, FRAMES, BANDS) for rows in (seen, ~seen))
    targets, model, curve = labels[seen].repeat_interleave(BLOCKS), network(kind), []
    optimizer = torch.optim.RMSprop(model.parameters(), 1e-3, alpha=0.9)
    for _ in range(20):
        model.train()
        for batch in torch.randperm(len(train)).split(256):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(train[batch]), targets[batch]).backward()
            optimizer.step()
        curve.append(accuracy(model, test, labels[~seen]))
    print(
        f"{kind}, fold {fold}: {curve[-1]:.2f}. Over the epochs: mean {np.mean(curve):.2f}, "
        f"s.d. {np.std(curve, ddof=1):.2f}, highest {max(curve):.2f}",
        flush=True,
    )
