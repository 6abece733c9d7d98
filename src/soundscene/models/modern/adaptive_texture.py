"""Half of ``modern``: a texture model for each condition of recording.

No one model is best both on the training clips' own recorder and on others. So sound like the
training set's goes to a model that uses everything, and other sound to one that uses only what
can still be trusted. Each of them also says how unlike its training sound a sequence is.
"""

from typing import Annotated, Any

import pydantic
import torch
from torch import nn

from soundscene.common.schema import Count, Positive, Whole
from soundscene.models.modern import discriminant, microphones
from soundscene.models.modern.conditions import TO_4_KHZ, TO_7_KHZ, TO_9_KHZ, Condition, Gate
from soundscene.models.modern.texture import Texture
from soundscene.models.network import Examples, Fitted, Judgement

_CONDITIONS = (
    Condition(1, "nothing"),
    Condition(1, "gain"),
    Condition(TO_7_KHZ, "nothing"),
    Condition(TO_9_KHZ, "colour"),
    Condition(TO_7_KHZ, "colour"),
    Condition(TO_4_KHZ, "nothing"),
    Condition(TO_4_KHZ, "colour"),
)
#: A sequence is unfamiliar past these quantiles of the held-out training sequences' measures.
_STRANGE, _REMOTE = 0.95, 0.97
#: On tidy data those quantiles lie hardly above the usual, so each limit is at least this.
_LEAST_STRANGE, _LEAST_REMOTE = 2.0, 0.6
#: Few sequences show little of their classes' range. With this many, the limits are twice as lax.
_FEW = 40
#: The level is used only if held-out accuracy is this much higher with it than without.
_WORTH_OF_LEVEL = 0.04


def _strangeness(points: torch.Tensor) -> torch.Tensor:
    """The mean square of standardized statistics, which is about 1 for the training sound."""
    return points.square().mean(1)


class Head(Texture):
    """The texture model of one condition."""

    axes: torch.Tensor
    centroids: torch.Tensor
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
        # The powers put the two on a like scale: remoteness varies far less.
        strange = (_strangeness(points) / self.limits[0]).clamp(max=100) ** 4
        remote = (remoteness / self.limits[1]) ** 12
        excess = torch.maximum(strange, remote)
        return Judgement(points @ self.weights + self.biases, excess / (1 + excess))

    def learn(self, examples: Examples) -> float:
        """Fit to the examples as they come under this condition. Returns held-out accuracy."""
        if self.condition.changed == "colour":
            examples = microphones.through_others(examples)
        rows = self.sample(examples)
        self.find_patterns(examples, rows, self.view)
        points = torch.cat([self.describe(batch) for batch in examples.in_batches(rows)])

        labels, locations = examples.labels[rows], examples.locations[rows]
        folds = discriminant.inner_folds(labels, locations)
        strangeness = [torch.zeros(1)]
        for held in folds if len(folds) > 1 else ():
            others = points[~held]
            strangeness.append(_strangeness((points[held] - others.mean(0)) / self.spread(others)))
        found, held_out = self.discriminate(points, labels, locations)

        remoteness = held_out.remoteness if len(held_out.remoteness) else torch.ones(1)
        strange = max(float(torch.cat(strangeness).quantile(_STRANGE)), _LEAST_STRANGE)
        remote = max(float(remoteness.quantile(_REMOTE)), _LEAST_REMOTE)
        margin = 1 + _FEW / len(points)
        limits = [strange * margin, 1 - (1 - remote) / margin**0.5]
        self.keep(axes=found.axes, centroids=found.centroids, limits=torch.tensor(limits))
        return held_out.accuracy


class AdaptiveTexture(Fitted):
    def __init__(
        self,
        frames: int,
        bands: int,
        classes: int,
        *,
        patterns: Count,
        patch_frames: Count,
        patch_bands: Count,
        regions: Count,
        shrinkage: Annotated[Positive, pydantic.Field(ge=1e-3)],
        most_sequences: Annotated[Count, pydantic.Field(ge=1000)],
        slow_patterns: Whole,
        location_weight: Annotated[Positive, pydantic.Field(ge=1)],
    ) -> None:
        """The settings are those of each `Texture`."""
        super().__init__()
        self.classes = classes
        self.gate = Gate(_CONDITIONS, bands)
        self.heads: Any = nn.ModuleList(
            Head(
                condition,
                bands,
                frames=frames,
                classes=classes,
                patterns=patterns,
                patch_frames=patch_frames,
                patch_bands=patch_bands,
                regions=regions,
                shrinkage=shrinkage,
                most_sequences=most_sequences,
                slow_patterns=slow_patterns,
                location_weight=location_weight,
            )
            for condition in _CONDITIONS
        )

    fewest_frames = staticmethod(Texture.fewest_frames)

    def fit(self, examples: Examples) -> None:
        self.gate.fit(examples)
        with_level, without_level, *_ = [head.learn(examples) for head in self.heads]
        # A small change of gain cannot be told from the sound, and misleads a head that trusts it.
        if with_level < without_level + _WORTH_OF_LEVEL:
            self.gate.checks[0].rule_out()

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
