"""cnn2 on a GPU, against plain PyTorch with a DataLoader. Every contender has the whole card.

python benchmarks/gpu.py [DEVICE]     (default cuda; cpu only shows that this script runs)
"""

import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from harness import PARAMS, row
from torch.utils.data import DataLoader, TensorDataset

from soundscene.training import learning
from soundscene.training.trainer import Trainer
from training import CLASSES, classifier, plain_cnn2, random_sequences

DEVICE = sys.argv[1] if len(sys.argv) > 1 else "cuda"
ON_A_GPU = DEVICE == "cuda"
CLIPS = 880 if ON_A_GPU else 4  # a fold of TUT 2016


def seconds(epoch: Callable[[], float]) -> float:
    """An epoch ends by reading its loss, which waits for the device."""
    epoch()
    began = time.perf_counter()
    epoch()
    return time.perf_counter() - began


def plain(compiled: bool) -> Callable[[], float]:
    network = plain_cnn2(150).to(DEVICE)
    optimizer = torch.optim.Adam(network.parameters())
    run = torch.compile(network, disable=not compiled)
    data = TensorDataset(torch.randn(10 * CLIPS, 1, 60, 150), torch.arange(10 * CLIPS) % CLASSES)
    loader = DataLoader(data, 32, shuffle=True, drop_last=True, pin_memory=ON_A_GPU)

    def epoch() -> float:
        for inputs, targets in loader:
            with torch.autocast(DEVICE, torch.bfloat16, enabled=compiled):
                loss = torch.nn.functional.cross_entropy(run(inputs.to(DEVICE)), targets.to(DEVICE))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        return loss.item()

    return epoch


def ours() -> float:
    model, training = classifier("cnn2").to(DEVICE), PARAMS.models["cnn2"].training
    sequences = random_sequences(model, CLIPS, DEVICE)
    with learning.computing(1):
        trainer = Trainer(model, training, sequences, np.arange(CLIPS) % CLASSES, 0, 2)
        if ON_A_GPU:
            trainer.tune()
        print(f"Our step is the {'tuned' if trainer.replayed else 'plain'} one.")
        return seconds(lambda: trainer.epoch(1))


if ON_A_GPU and not torch.cuda.is_available():
    sys.exit("torch finds no GPU.")
print(torch.cuda.get_device_name() if ON_A_GPU else "A rehearsal on the CPU: no ratio counts.")
our_seconds = ours()
row("Against", "Theirs, s an epoch", "Ours", "Ratio")
row("plain, eager", theirs := seconds(plain(False)), our_seconds, theirs / our_seconds)
if ON_A_GPU:
    row("bf16 and torch.compile", theirs := seconds(plain(True)), our_seconds, theirs / our_seconds)
