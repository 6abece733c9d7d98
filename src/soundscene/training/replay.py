"""The tuned step for a GPU: its forward and backward passes as one CUDA graph, in bfloat16.

These networks are so small that a GPU spends most of a plain step waiting for Python. A graph is
recorded once, and then replayed with one call.
"""

import contextlib
import copy
from collections.abc import Callable, Iterator

import torch
from torch import nn
from torch.nn import functional

from soundscene.common.progress import say

#: From the numbers of a batch's sequences to its loss.
Loss = Callable[[torch.Tensor], torch.Tensor]
_WARM_UP = 3  # passes, in which cuDNN makes its plans
_TRIALS = 3
#: bfloat16 keeps eight bits, which moves the loss a little, and a few of pooling's winners.
_MOST_LOSS_ERROR, _LEAST_GRADIENT_COSINE = 0.03, 0.9


def record(work: Callable[[], None]) -> Callable[[], None]:
    """A function that launches ``work``'s kernels again, on the same memory."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(_WARM_UP):
            work()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    return graph.replay


class Replayed:
    """Called with a batch's numbers, it leaves the gradients in the network and gives the loss."""

    def __init__(self, network: nn.Module, loss: Loss, numbers: torch.Tensor) -> None:
        self.numbers = numbers.clone()
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        self._results: list[torch.Tensor] = []

        def work() -> None:
            with torch.autocast(numbers.device.type, torch.bfloat16, cache_enabled=False):
                value = loss(self.numbers)
            gradients = torch.autograd.grad(value, self._weights, materialize_grads=True)
            # Fused optimizers need each gradient to be laid out like its weight.
            pairs = zip(self._weights, gradients, strict=True)
            self._results = [value.detach(), *(torch.empty_like(w).copy_(g) for w, g in pairs)]

        self._replay = record(work)

    def __call__(self, numbers: torch.Tensor) -> torch.Tensor:
        self.numbers.copy_(numbers)
        self._replay()
        value, *gradients = self._results
        for weight, gradient in zip(self._weights, gradients, strict=True):
            weight.grad = gradient
        return value


@contextlib.contextmanager
def _leaving_no_trace(network: nn.Module) -> Iterator[None]:
    """Passes move the running statistics of batch normalization."""
    state = copy.deepcopy(network.state_dict())
    try:
        yield
    finally:
        for name, value in network.state_dict().items():
            value.copy_(state[name])
        network.zero_grad()
        network.train()


def _gradient(network: nn.Module) -> torch.Tensor:
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    return torch.cat([(0 * w if w.grad is None else w.grad).detach().flatten() for w in weights])


def _disagreement(network: nn.Module, loss: Loss, batches: list[torch.Tensor]) -> str | None:
    """How a graph differs from the plain float32 passes, if it does."""
    for module in network.modules():
        # The two would draw different masks.
        module.training = not isinstance(module, nn.Dropout)
    replayed = Replayed(network, loss, batches[0])
    for seed, numbers in enumerate(batches):
        torch.manual_seed(seed)
        ours, our_gradient = replayed(numbers).item(), _gradient(network)
        network.zero_grad()
        torch.manual_seed(seed)
        (plain := loss(numbers)).backward()
        cosine = functional.cosine_similarity(our_gradient, _gradient(network), 0).item()
        if not abs(ours - plain.item()) <= _MOST_LOSS_ERROR * max(plain.item(), 1):
            return f"its loss is {ours:.3f}, and the plain step's {plain.item():.3f}"
        if not cosine >= _LEAST_GRADIENT_COSINE:
            return f"its gradient has a cosine of {cosine:.2f} with the plain step's"
    return None


def if_it_agrees(
    network: nn.Module, loss: Loss, order: torch.Tensor, batch: int
) -> Replayed | None:
    """The tuned step, if a few batches of ``order`` show that it can stand in for the plain one."""
    if len(order) < batch * _TRIALS:
        return None
    batches = list(order[: batch * _TRIALS].split(batch))
    with _leaving_no_trace(network):
        try:
            if not (fault := _disagreement(network, loss, batches)):
                return Replayed(network.train(), loss, batches[0])
        except RuntimeError as error:  # a network that reads a value back cannot be recorded
            fault = str(error).partition("\n")[0]
    say(f"Using the plain float32 step. The tuned one failed its check: {fault}.")
    return None
