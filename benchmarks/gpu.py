"""cnn2 on a GPU: agreement with the CPU, and speed against plain PyTorch with a DataLoader.

python benchmarks/gpu.py [DEVICE]     (default cuda; cpu only shows that this script runs)
"""

import copy
import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from harness import PARAMS, row
from torch.utils.data import DataLoader, TensorDataset

from soundscene.training.trainer import Trainer
from training import CLASSES, classifier, plain_cnn2, random_sequences

DEVICE = sys.argv[1] if len(sys.argv) > 1 else "cuda"
CLIPS = 880 if DEVICE == "cuda" else 4  # a fold of TUT 2016


def seconds(epoch: Callable[[], float]) -> float:
    """An epoch ends by reading its loss, which waits for the device."""
    epoch()
    began = time.perf_counter()
    epoch()
    return time.perf_counter() - began


def plain(tuned: bool) -> Callable[[], float]:
    network = plain_cnn2(150).to(DEVICE)
    optimizer = torch.optim.Adam(network.parameters())
    run = torch.compile(network, disable=not tuned)
    data = TensorDataset(torch.randn(10 * CLIPS, 1, 60, 150), torch.arange(10 * CLIPS) % CLASSES)
    loader = DataLoader(data, 32, shuffle=True, drop_last=True, pin_memory=DEVICE == "cuda")

    def epoch() -> float:
        for inputs, targets in loader:
            with torch.autocast(DEVICE, torch.bfloat16, enabled=tuned):
                loss = torch.nn.functional.cross_entropy(run(inputs.to(DEVICE)), targets.to(DEVICE))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        return loss.item()

    return epoch


if DEVICE == "cuda" and not torch.cuda.is_available():
    sys.exit("torch finds no GPU.")
models = {"cpu": (model := classifier("cnn2")), "device": copy.deepcopy(model).to(DEVICE)}
labels, training = np.arange(CLIPS) % CLASSES, PARAMS.models["cnn2"].training
here, there = (
    Trainer(model, training, random_sequences(model, CLIPS, model.mean.device.type), labels, 0, 2)
    for model in models.values()
)
for trainer in (here, there):
    trainer.step(torch.arange(32, device=trainer.sequences.device), 1)
gradients = [torch.cat([w.grad.cpu().flatten() for w in m.parameters()]) for m in models.values()]
error = (torch.dist(*gradients) / gradients[0].norm()).item()
print(f"Gradients differ from the CPU's by {error:.1e} of their size.")
if error > 0.05:  # cuDNN's default TF32 has ten bits, which also moves a few pooling winners
    sys.exit("That is too much.")

ours = seconds(lambda: there.epoch(1))
row("Against", "Theirs, s an epoch", "Ours", "Ratio")
for title, tuned in (("plain, eager", False), ("bf16 and torch.compile", True)):
    row(title, theirs := seconds(plain(tuned)), ours, theirs / ours)
