"""A network as plain data: a list of tensor operations, and the arrays that they use.

This is how a saved model holds a user's own network. Only operators that compute and do nothing
else are allowed, so a graph from a stranger is safe to open.
"""

import operator
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from soundscene.common.errors import SoundsceneError
from soundscene.models.network import Network

#: A step is {"operator": name, "args": [...], "kwargs": {...}}. An argument is a plain value, a
#: list, or one of {"step": number}, {"array": number}, {"torch": name} and {"float": "inf"}.
#: Step 0 stands for the input.
Step = dict[str, Any]

#: Arithmetic on the size of the batch, and taking one of an operator's results.
_ON_NUMBERS = ("add", "sub", "mul", "floordiv", "truediv", "mod", "neg", "getitem")
_CONSTANTS = (torch.dtype, torch.memory_format, torch.layout)


def _only_computes(function: Any) -> bool:
    """Torch's core operators do. So does a public one from tensors and numbers to tensors."""
    if {torch.Tag.core, torch.Tag.pointwise} & set(function.tags):
        return True
    schema = function._schema
    takes_text = any("str" in str(argument.type) for argument in schema.arguments)
    gives_tensors = {str(result.type) for result in schema.returns} == {"Tensor"}
    is_public = not function.__name__.startswith("_")
    return is_public and gives_tensors and not takes_text and not schema.is_mutable


def _operator(name: str) -> Callable[..., Any]:
    if name in _ON_NUMBERS:
        return getattr(operator, name)
    packet, _, overload = name.partition(".")
    found = getattr(getattr(torch.ops.aten, packet, None), overload, None)
    if isinstance(found, torch._ops.OpOverload) and _only_computes(found):
        return found
    raise SoundsceneError(f"a saved model may not use the operator {name!r}")


class Graph(Network):
    def __init__(self, steps: list[Step], outputs: tuple[int, int]) -> None:
        """``outputs`` are the steps that give the logits and the embedding."""
        super().__init__()
        self.steps, self.outputs = steps, outputs
        self._operators = [_operator(step["operator"]) for step in steps]
        # Each result is dropped after its last use, or a batch would keep every layer's output.
        last_uses = {used: n for n, step in enumerate(steps, 1) for used in _steps_in(step)}
        self._finished: dict[int, list[int]] = {}
        for used, number in last_uses.items():
            if used not in outputs:
                self._finished.setdefault(number, []).append(used)

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        for key, array in state.items():
            if key.startswith(f"{prefix}array"):
                self.register_buffer(key.removeprefix(prefix), array.clone())
        super()._load_from_state_dict(state, prefix, *rest)

    def _decoded(self, argument: Any, results: dict[int, Any]) -> Any:
        match argument:
            case list():
                return [self._decoded(item, results) for item in argument]
            case {"step": number}:
                return results[number]
            case {"array": number}:
                return self.get_buffer(f"array{int(number)}")
            case {"float": text}:
                return float(text)
            case {"torch": name} if isinstance(vars(torch).get(name), _CONSTANTS):
                return vars(torch)[name]
        return argument

    def _run(self, sequences: torch.Tensor) -> list[torch.Tensor]:
        results = {0: sequences}
        for number, (step, function) in enumerate(zip(self.steps, self._operators, strict=True), 1):
            args = self._decoded(step["args"], results)
            kwargs = {key: self._decoded(value, results) for key, value in step["kwargs"].items()}
            results[number] = function(*args, **kwargs)
            for used in self._finished.get(number, ()):
                del results[used]
        return [results[number] for number in self.outputs]

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        return self._run(sequences)[0]

    def embed(self, sequences: torch.Tensor) -> torch.Tensor:
        return self._run(sequences)[1]


def _steps_in(value: Any) -> list[int]:
    """The earlier steps that a step, or one of its arguments, refers to."""
    if isinstance(value, dict):
        return [value["step"]] if "step" in value else _steps_in(list(value.values()))
    if isinstance(value, list):
        return [number for item in value for number in _steps_in(item)]
    return []


def _encoded(argument: Any, references: dict[torch.fx.Node, Any]) -> Any:
    if isinstance(argument, torch.fx.Node):
        return references[argument]
    if isinstance(argument, list | tuple):
        return [_encoded(item, references) for item in argument]
    if isinstance(argument, _CONSTANTS):
        return {"torch": str(argument).removeprefix("torch.")}
    if isinstance(argument, float) and not abs(argument) < float("inf"):
        return {"float": str(argument)}
    return str(argument) if isinstance(argument, torch.device) else argument


def capture(module: nn.Module, example: torch.Tensor) -> Graph:
    """Trace a module that gives logits and an embedding, for batches of any size."""
    # The stock CPU kernels of recurrent layers would be traced as one operator of their own.
    with warnings.catch_warnings(action="ignore"), torch.backends.mkldnn.flags(enabled=False):
        any_batch = ({0: torch.export.Dim.DYNAMIC},)
        program = torch.export.export(module, (example,), dynamic_shapes=any_batch)
        program = program.run_decompositions()
    stored = {**program.state_dict, **program.constants}
    targets = {spec.arg.name: spec.target for spec in program.graph_signature.input_specs}

    arrays: list[torch.Tensor] = []
    steps: list[Step] = []
    references: dict[torch.fx.Node, Any] = {}
    *nodes, output = program.graph.nodes
    for node in nodes:
        if node.op == "placeholder" and targets[node.name] is None:
            references[node] = {"step": 0}
        elif node.op == "placeholder":
            references[node] = {"array": len(arrays)}
            arrays.append(stored[targets[node.name]])
        elif _is_needed(node):
            name = getattr(node.target, "__name__", str(node.target))
            # A view that was possible while tracing may need a copy at another size of batch.
            name = "reshape.default" if name == "view.default" else name
            kwargs = {key: _encoded(value, references) for key, value in node.kwargs.items()}
            steps.append(
                {"operator": name, "args": _encoded(node.args, references), "kwargs": kwargs}
            )
            references[node] = {"step": len(steps)}

    logits, embedding = (references[node]["step"] for node in output.args[0][-2:])
    graph = Graph(steps, (logits, embedding))
    for number, array in enumerate(arrays):
        graph.register_buffer(f"array{number}", array.detach().clone())
    return graph


def _is_needed(node: torch.fx.Node) -> bool:
    """Tracing adds checks of types and sizes, whose results nothing uses."""
    is_a_check = "assert" in str(node.target) or isinstance(node.meta.get("val"), torch.SymBool)
    return not is_a_check
