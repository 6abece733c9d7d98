"""The settings of a model: its network, how clips are cut for it, and how it is trained."""

from typing import Annotated, Literal, Self

import pydantic

from soundscene.settings import Amount, Count, Name, Positive, Settings, Share, Whole

Decision = Literal["mean", "vote", "product"]


class Cnn2(Settings):
    kind: Literal["cnn2"]
    kernels: tuple[Count, Count]
    kernel_size: Count
    pool: Annotated[Count, pydantic.Field(le=15)]
    band_pool: Count

    @pydantic.field_validator("kernel_size")
    @classmethod
    def _odd(cls, size: int) -> int:
        if size % 2 == 0:
            raise ValueError(f"it must be odd, such as {size + 1}, for maps to keep their size.")
        return size


class Cnn1(Settings):
    kind: Literal["cnn1"]
    kernels: Count
    context: Count  # frames under a kernel


class Mlp(Settings):
    kind: Literal["mlp"]
    hidden: Annotated[tuple[Count, ...], pydantic.Field(min_length=1)]
    batch_norm: bool = False
    slope: Share = 0.0  # of the ReLU below zero
    dropout: Share = 0.0
    uniform: Positive | None = None  # the range of the initial weights; otherwise Glorot's


class Recurrent(Settings):
    kind: Literal["rnn", "lstm", "gru"]
    units: Count
    dense: Count
    dropout: Share


class FlatCnn(Settings):
    kind: Literal["flat_cnn"]
    kernels: Annotated[tuple[Count, ...], pydantic.Field(min_length=1)]
    kernel_size: Count
    slope: Share
    dropout: Share


class Gmm(Settings):
    kind: Literal["gmm"]
    components: Count
    iterations: Count
    variance_floor: Positive


class Svm(Settings):
    kind: Literal["svm"]
    c: Positive
    most_sequences: Count


class Compact(Settings):
    kind: Literal["compact"]
    kernels: tuple[Count, Count, Count]
    dropout: Share


class Texture(Settings):
    kind: Literal["texture"]
    patterns: Count
    patch_frames: Count
    patch_bands: Count
    regions: Count  # of the spectrum, over which a pattern's strength is averaged
    shrinkage: Annotated[Positive, pydantic.Field(ge=1e-3)]
    most_sequences: Annotated[Count, pydantic.Field(ge=1000)]


Network = Annotated[
    Cnn2 | Cnn1 | Mlp | Recurrent | FlatCnn | Gmm | Svm | Compact | Texture,
    pydantic.Field(discriminator="kind"),
]
#: These are fitted in one go, and have no epochs.
FITTED = (Gmm, Svm, Texture)


def fewest_frames(network: Network) -> int:
    """The shortest sequence that ``network`` can read."""
    match network:
        case Cnn2():
            return network.pool
        case Cnn1():
            return network.context
        case FlatCnn():
            return len(network.kernels) * (network.kernel_size - 1) + 1
        case Compact():
            return 32
        case Texture():
            return 2 * network.patch_frames
    return 1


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
    rate: Positive
    batch: Annotated[Count, pydantic.Field(ge=2)]
    weight_decay: Amount = 0.0
    one_cycle: bool = False  # the rate rises, then falls to zero by the last epoch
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
    network: Network
    frames: Count | None = None
    seconds: Positive | None = None  # or less, where nine clips in ten are shorter
    hop: Count | None = None  # frames from one sequence to the next; otherwise they abut
    decision: Decision = "mean"
    common_scale: bool = False  # all bands are divided by one spread, not each by its own
    training: Training | None = None

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if self.frames and self.seconds:
            raise ValueError("give frames or seconds, not both.")
        if isinstance(self.network, FITTED) == bool(self.training):
            needs = "takes no" if self.training else "needs a"
            raise ValueError(f"a {self.network.kind} {needs} training block.")
        return self


class Fusion(Settings):
    """Models whose log-probabilities are summed, with these weights."""

    fuse: Annotated[dict[Name, Positive], pydantic.Field(min_length=1)]


class Blueprint(Settings):
    """All that is needed to build a classifier before its weights are loaded."""

    network: Network
    values: Count  # in a frame
    frames: Count  # in a sequence
    hop: Count
    classes: Count
    decision: Decision
