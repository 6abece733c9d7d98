"""Half of ``modern``: a texture model for each condition of recording.

No one model is best both on the training clips' own recorder and on others. So sound like the
training set's goes to a model that uses everything, and other sound to one that uses only what
can still be trusted. Each of them also says how unlike its training sound a sequence is.
"""

import inspect
from typing import Any

import torch
from torch import nn

from soundscene.models.modern import conditions, discriminant, microphones, regression, strangeness
from soundscene.models.modern.conditions import Condition, Gate
from soundscene.models.modern.texture import Texture
from soundscene.models.network import Examples, Fitted, Judgement

_CONDITIONS = (
    Condition(1, "nothing"),
    Condition(1, "gain"),
    Condition(conditions.TO_14_KHZ, "nothing"),
    Condition(conditions.TO_7_KHZ, "nothing"),
    Condition(conditions.TO_9_KHZ, "colour"),
    Condition(conditions.TO_7_KHZ, "colour"),
    Condition(conditions.TO_4_KHZ, "nothing"),
    Condition(conditions.TO_4_KHZ, "colour"),
)
#: A sequence is unfamiliar past these quantiles of the held-out training sequences' measures.
_STRANGE, _REMOTE = 0.955, 0.955
#: On tidy data those quantiles lie hardly above the usual, so each limit is at least this. The
#: first is a multiple of the median.
_LEAST_STRANGE, _LEAST_REMOTE = 1.75, 0.6


class Head(Texture):
    """The texture model of one condition."""

    axes: torch.Tensor
    centroids: torch.Tensor
    main_directions: torch.Tensor
    limits: torch.Tensor  # of strangeness and of remoteness

    def __init__(self, condition: Condition, bands: int, **settings: Any) -> None:
        super().__init__(bands=condition.bands(bands), **settings)
        self.condition, self.trusted = condition, condition.bands(bands)

    def view(self, sequences: torch.Tensor) -> torch.Tensor:
        """The trusted bands, less their level or their whole mean spectrum if those may differ."""
        sequences = sequences[..., : self.trusted]
        if self.condition.changed == "nothing":
            return sequences.contiguous()
        if self.condition.changed == "gain":
            return sequences - sequences.mean((1, 2), keepdim=True)
        return sequences - sequences.mean(1, keepdim=True)

    def describe(self, sequences: torch.Tensor) -> torch.Tensor:
        description = super().describe(self.view(sequences))
        if self.condition.changed != "colour":
            return description
        # A scene's colour outweighs a microphone's often enough to be worth a little.
        spectra = sequences[..., : self.trusted].mean(1)
        return torch.cat([description, spectra - spectra.mean(1, keepdim=True)], 1)

    def hear(self, sequences: torch.Tensor) -> Judgement:
        """Unfamiliarity passes a half where either measure passes its limit."""
        points = self.embed(sequences)
        remoteness = discriminant.remoteness(points, self.axes, self.centroids)
        # The steep power lets strangeness speak only near its limit. Below it, remoteness is the
        # better sign of a new scene.
        strange = strangeness.measure(points, self.main_directions) / self.limits[0]
        strange, remote = strange.clamp(max=10) ** 16, (remoteness / self.limits[1]) ** 5
        excess = torch.maximum(strange, remote)
        return Judgement(points @ self.weights + self.biases, excess / (1 + excess))

    def learn(self, examples: Examples) -> torch.Tensor:
        """Fit to the examples as they come under this condition. Returns held-out logits."""
        if self.condition.changed == "colour":
            examples = microphones.through_others(examples)
        elif self.condition.changed == "gain":
            examples = microphones.at_other_gains(examples)
        rows = self.sample(examples)
        self.find_patterns(examples, rows, self.view)
        points = torch.cat([self.describe(batch) for batch in examples.in_batches(rows)])

        labels, locations = examples.labels[rows], examples.locations[rows]
        usual = strangeness.held_out(points, discriminant.inner_folds(labels, locations))
        found, held_out = self.discriminate(points, labels, locations)
        # The regression errs elsewhere than the discriminant, so their sum beats both.
        weights, biases = regression.fit(points, labels, locations, self.classes)
        self.keep(weights=found.weights / 2 + weights, biases=found.biases / 2 + biases)
        self.keep(axes=found.axes, centroids=found.centroids)
        self.keep(main_directions=strangeness.main_directions(points))

        remoteness = held_out.remoteness if len(held_out.remoteness) else torch.ones(1)
        strange = max(usual.quantile(_STRANGE), _LEAST_STRANGE * usual.median()).item() or 2.0
        remote = max(remoteness.quantile(_REMOTE).item(), _LEAST_REMOTE)
        margin = conditions.margin(len(points))
        self.keep(limits=torch.tensor([strange * margin, 1 - (1 - remote) / margin**0.5]))
        return examples.spread_over_all(rows, held_out.logits)


class AdaptiveTexture(Fitted):
    __signature__ = inspect.signature(Texture)  # its settings are those of each head

    def __init__(self, bands: int, classes: int, **settings: Any) -> None:
        super().__init__()
        self.classes = classes
        self.gate = Gate(_CONDITIONS, bands)
        self.heads: Any = nn.ModuleList(
            Head(condition, bands, classes=classes, **settings) for condition in _CONDITIONS
        )

    fewest_frames = staticmethod(Texture.fewest_frames)

    def fit(self, examples: Examples) -> torch.Tensor:
        self.gate.fit(examples)
        held_out_logits = [head.learn(examples) for head in self.heads]
        return held_out_logits[0]

    def judge(self, frames: torch.Tensor, index: torch.Tensor) -> Judgement:
        sequences = frames[index]
        chosen = self.gate(sequences)
        logits = sequences.new_zeros(sequences.shape[0], self.classes)
        unfamiliarity = sequences.new_zeros(sequences.shape[0])
        for number, head in enumerate(self.heads):
            mine = chosen == number
            if torch.compiler.is_compiling():  # an exported graph cannot skip a head
                judged = head.hear(sequences)
                logits = torch.where(mine[:, None], judged.logits, logits)
                unfamiliarity = torch.where(mine, judged.unfamiliarity, unfamiliarity)
            elif mine.any():
                logits[mine], unfamiliarity[mine] = head.hear(sequences[mine])
        return Judgement(logits, unfamiliarity)

    def embed(self, sequences: torch.Tensor) -> torch.Tensor:
        return self.heads[0].embed(sequences)

    def multiply_adds(self, frames: int) -> int:
        """A sequence passes one head, at most the widest."""
        return self.heads[0].multiply_adds(frames)
