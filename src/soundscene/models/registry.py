"""Every kind of network, and where its class is. To add one, add a line here."""

from pathlib import Path

NETWORKS = {
    "cnn2": "papers.cnn2:Cnn2",
    "cnn1": "papers.cnn1:Cnn1",
    "mlp": "papers.mlp:Mlp",
    "rnn": "papers.recurrent:Rnn",
    "lstm": "papers.recurrent:Lstm",
    "gru": "papers.recurrent:Gru",
    "flat_cnn": "papers.flat_cnn:FlatCnn",
    "gmm": "papers.gmm:Gmm",
    "svm": "papers.svm:Svm",
    "compact": "modern.compact:Compact",
    "texture": "modern.texture:Texture",
    "adaptive_cnn": "modern.adaptive_cnn:AdaptiveCnn",
    "adaptive_texture": "modern.adaptive_texture:AdaptiveTexture",
    "embedding_head": "modern.embedding_head:EmbeddingHead",
    "graph": "graph:Graph",  # a user's own network, once it is trained
}
#: These also score each training clip without its location, from which a fusion learns weights.
HOLD_OUT = ("adaptive_texture", "embedding_head")
_HERE = Path(__file__).parent


def is_own(kind: object) -> bool:
    """A user's own network has a kind such as ``networks.py:Tiny``."""
    return isinstance(kind, str) and ".py:" in kind


def source_files(kind: str, project: Path) -> list[Path]:
    """The files that define a kind of network."""
    if is_own(kind):
        return [project / kind.rpartition(":")[0], _HERE / "own.py"]
    module = NETWORKS[kind].partition(":")[0]
    return [_HERE / f"{module.replace('.', '/')}.py"]
