"""Which files are taken for recordings."""

import os

AUDIO = (
    *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".au", ".caf"),
    *(".flac", ".wv", ".ape"),
    *(".ogg", ".oga", ".opus", ".mp3", ".mp2", ".aac", ".amr", ".wma"),
    *(".m4a", ".m4b", ".qta", ".mp4", ".mov", ".3gp", ".3ga", ".webm", ".mkv", ".mka"),
)
LOG_MELS = ".npy"
SUFFIXES = (*AUDIO, LOG_MELS)


def holds_log_mels(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(LOG_MELS)
