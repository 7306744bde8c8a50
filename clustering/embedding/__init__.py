"""Sentence embeddings. The submodules require the `semantic` extra."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from clustering.errors import ClusteringError

if TYPE_CHECKING:
    from clustering.embedding.encoder import Encoder

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
INSTALL_COMMAND = '.venv/bin/pip install --constraint requirements.lock --editable ".[semantic]"'
PACKAGES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")


@cache
def is_installed() -> bool:
    """Return whether all packages of the `semantic` extra are importable."""
    return all(find_spec(package) for package in PACKAGES)


def require_installed() -> None:
    """Raise `ClusteringError` unless the `semantic` extra is installed."""
    if not is_installed():
        raise ClusteringError(
            f"Working by meaning needs the semantic extra. In Scattergather's folder, run: {INSTALL_COMMAND}"
        )


def load_model(model: str | Path, revision: str | None = None, threads: int = 0) -> Encoder:
    """Return an encoder for `model`, a directory or a Hugging Face name that is downloaded at `revision`.

    `threads` is the number of inference threads; 0 uses one per core.
    """
    require_installed()
    from clustering.embedding.encoder import Encoder
    from clustering.embedding.model_files import fetch_model

    return Encoder(fetch_model(model, revision), threads)
