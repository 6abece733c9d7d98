"""Stock layers that take a faster path on the CPU, with the same weights and results."""

import torch
from torch import nn

WIDE = 256  # units from which a dense layer gains


def fast_layers_win(module: nn.Module, inputs: torch.Tensor) -> bool:
    """They are for float32 on a CPU, and not worth loading just to score a clip or two."""
    return (
        not torch.compiler.is_compiling()
        and (inputs.device.type, inputs.dtype) == ("cpu", torch.float32)
        and (module.training or inputs.numel() >= 200_000)
    )


class Linear(nn.Linear):
    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if self.out_features >= WIDE and fast_layers_win(self, inputs):
            from soundscene.models import fast

            return fast.linear(inputs, self)
        return super().forward(inputs)


class Dropout(nn.Dropout):
    """Cuts four decisions from each random number. Drawing them singly costs more than a layer."""

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if not (self.training and self.p and fast_layers_win(self, inputs)):
            return super().forward(inputs)
        numbers = torch.empty(inputs.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = numbers.view(torch.int16)[: inputs.numel()].view(inputs.shape).float()
        return inputs * draws.ge_(round(self.p * 2**16) - 2**15).div_(1 - self.p)
