"""Changes to a batch of normalized sequences (batch, frame, band) that keep its scenes."""

import torch


def mix(
    sequences: torch.Tensor, targets: torch.Tensor, alpha: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """Mixup: blend each sequence, and its target probabilities, with its neighbour's."""
    alphas = torch.full((len(targets), 1), alpha, device=targets.device)
    share = torch.distributions.Beta(alphas, alphas, validate_args=False).sample()
    blend = sequences.lerp(sequences.roll(1, 0), share[..., None])
    return blend, targets.lerp(targets.roll(1, 0), share)


def recolour(sequences: torch.Tensor, most: float) -> torch.Tensor:
    """Move each sequence's mean spectrum up to ``most`` of the way to another's.

    The mean spectrum is the surest sign of a location, and so the first thing that a network
    would learn by heart.
    """
    colours = sequences.mean(1, keepdim=True)
    share = most * torch.rand(len(sequences), 1, 1, device=sequences.device)
    return sequences + share * (colours.roll(-2, 0) - colours)
