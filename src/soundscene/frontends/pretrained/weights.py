"""Finding an encoder's weights: in the folder that the user names, or else on the hub."""

import hashlib
import importlib.util
from pathlib import Path

from soundscene.common import environment, memo
from soundscene.common.errors import SoundsceneError
from soundscene.common.progress import say
from soundscene.frontends.features import Encoder, Features

WEIGHTS = "model.safetensors"
#: No other file is fetched or opened, so no code from the hub can run.
FILES = ("config.json", "tokenizer.json", WEIGHTS)
LIBRARIES = ("transformers", "huggingface_hub", "onnx", "onnxruntime")


def require_the_extra() -> None:
    if not all(map(importlib.util.find_spec, LIBRARIES)):
        raise SoundsceneError("A pretrained encoder needs the extra soundscene[pretrained].")


def _sha256(folder: Path) -> str:
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise SoundsceneError(f"SOUNDSCENE_WEIGHTS is {folder}, which has no {missing[0]}.")
    path = (folder / WEIGHTS).resolve()

    def work_out() -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    status = path.stat()
    unchanged = [str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return memo.remembered(["sha256", *unchanged], work_out)


def as_named(features: Features) -> Features:
    """The features for a new model. A folder of weights that the user names wins over theirs."""
    named, encoder = environment.weights(), features.encoder
    if named is None or encoder is None or (sha256 := _sha256(named)) == encoder.sha256:
        return features
    say(f"The weights in {named} are not those of {encoder.name}. The model will need them too.")
    return features.model_copy(update={"encoder": Encoder(sha256=sha256)})


def refuse_others(encoder: Encoder, folder: Path) -> None:
    if (found := _sha256(folder)) != encoder.sha256:
        raise SoundsceneError(
            f"This model needs {encoder.name or 'weights'} with the SHA-256 {encoder.sha256}. "
            f"The weights in {folder} are others, with {found}."
        )


def _from_the_hub(name: str, revision: str | None, terms: str) -> Path:
    import huggingface_hub

    if not isinstance(huggingface_hub.try_to_load_from_cache(name, WEIGHTS, None, revision), str):
        say(f"Downloading {name} from the Hugging Face hub, once: {terms}.")
    try:
        paths = [huggingface_hub.hf_hub_download(name, file, revision=revision) for file in FILES]
    except Exception as error:  # its releases raise the errors of several HTTP libraries
        raise SoundsceneError(
            f"{name} could not be fetched from the Hugging Face hub ({type(error).__name__}). "
            f"Try again, or copy its {', '.join(FILES)} into a folder and set SOUNDSCENE_WEIGHTS "
            "to that."
        ) from None
    return Path(paths[0]).parent


def folder(encoder: Encoder) -> Path:
    """A folder with the `FILES` of just this encoder."""
    found = environment.weights()
    if found is None and encoder.name is None:
        raise SoundsceneError(
            f"This model needs weights with the SHA-256 {encoder.sha256}, which came from a "
            "folder. Set SOUNDSCENE_WEIGHTS to that folder."
        )
    found = found or _from_the_hub(str(encoder.name), encoder.revision, encoder.terms)
    refuse_others(encoder, found)
    return found
