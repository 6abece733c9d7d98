"""Defaults of Keras 1.0.4, on which the papers' networks rely."""

from torch import nn

BATCH_NORM_EPSILON = 1e-6


def glorot(module: nn.Module) -> None:
    """Initialize with Glorot's uniform weights and zero biases."""
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.xavier_uniform_(layer.weight)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
