"""A block of ``models`` in params.yaml: a network, how clips are cut for it, how it is trained."""

from typing import Annotated, Any, Literal, Self

import pydantic

from soundscene.common.schema import Amount, Count, Name, Positive, Settings, Whole

#: How a clip's sequences decide its class.
Decision = Literal["mean", "vote", "product"]
#: A network's ``kind``, and the settings that its constructor takes.
NetworkBlock = dict[str, Any]


class Validation(Settings):
    """The non-full phase, in epochs."""

    every: Count
    patience: Count
    most_epochs: Count
    least_epochs: Whole = 0


class Budget(Settings):
    """As many epochs as make about ``steps`` batches, whatever the size of the dataset."""

    steps: Count
    least_epochs: Count
    most_epochs: Count

    def epochs(self, steps_an_epoch: int) -> int:
        return min(max(round(self.steps / steps_an_epoch), self.least_epochs), self.most_epochs)


class Training(Settings):
    optimizer: Literal["adam", "adamw", "rmsprop"]
    learning_rate: Positive = pydantic.Field(alias="rate")
    batch: Annotated[Count, pydantic.Field(ge=2)]
    weight_decay: Amount = 0.0
    one_cycle: bool = False  # the learning rate rises, then falls to zero by the last epoch
    balanced: bool = False  # the loss makes up for classes with few sequences
    time_shift: bool = False
    mixup: Amount = 0.0
    recolour: Amount = 0.0
    budget: Budget | None = None
    validation: Validation | None = None
    epochs: Count | None = None

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if [self.validation, self.epochs, self.budget].count(None) != 2:
            raise ValueError("give exactly one of validation, epochs and budget.")
        return self


class Recipe(Settings):
    """One model. Without ``frames`` or ``seconds``, its sequences are ``seq_len`` long."""

    features: Name
    network: NetworkBlock
    frames: Count | None = None
    seconds: Positive | None = None  # at most: it is cut to the length of nearly all the clips
    hop: Count | None = None  # frames from one sequence to the next; otherwise they abut
    decision: Decision = "mean"
    common_scale: bool = False  # all bands are divided by one spread, not each by its own
    training: Training | None = None

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if self.frames and self.seconds:
            raise ValueError("give frames or seconds, not both.")
        return self


class Fusion(Settings):
    """Models whose log-probabilities are summed, with these weights. One may be a fusion itself."""

    fuse: Annotated[dict[Name, Positive], pydantic.Field(min_length=1)]
    learn: bool = False  # the weights are only a start, and held-out training locations move them


class Architecture(Settings):
    """All that is needed to build a classifier before its weights are loaded."""

    network: NetworkBlock
    bands: Count  # values in a frame
    frames: Count  # in a sequence
    hop: Count
    classes: Count
    decision: Decision


class System(Settings):
    """What a run trains: one model, or a fusion of several."""

    name: str
    trained_on: str
    weights: dict[str, float]  # of each fused model's log-probabilities
    #: If the weights are to be learned: the groups of models whose weights move together.
    learned: list[list[str]]
    features: dict[str, str]  # the name of each fused model's front end
