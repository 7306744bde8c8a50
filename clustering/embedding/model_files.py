"""Download and lookup of model files. Only JSON and weights are read, never code or pickles."""

import json
import re
from pathlib import Path
from typing import Any

import xxhash

from clustering.errors import ClusteringError

SAFETENSORS_FILENAME = "model.safetensors"
ONNX_FILENAMES = ("onnx/model.onnx", "model.onnx")
# A large ONNX graph keeps its tensors in model.onnx_data or model.onnx.data.
_EXTERNAL_DATA_SUFFIX = "?data*"
# These models were trained with prefixes that only their model cards state.
_E5_NAME = re.compile(r"(?<![a-z0-9])e5-(small|base|large)(?!.*instruct)", re.IGNORECASE)
_E5_PROMPTS = ("query: ", "passage: ")
_CONFIG_FILENAMES = (
    "config.json",
    "tokenizer.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
)


def fetch_model(model: str | Path, revision: str | None = None) -> Path:
    """Return the directory of `model`. A hub name is downloaded at `revision` into the hub cache."""
    if (path := Path(model)).is_dir():
        return path
    if isinstance(model, Path) or path.is_absolute():
        raise ClusteringError(f"There is no folder {model}.")
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()  # A worker would log them as warnings.
    for weights_filename in (SAFETENSORS_FILENAME, *ONNX_FILENAMES) if revision else ():
        if isinstance(cached := try_to_load_from_cache(model, weights_filename, revision=revision), str):
            return Path(cached).parents[weights_filename.count("/")]
    try:
        directory = Path(snapshot_download(model, revision=revision, allow_patterns=list(_CONFIG_FILENAMES)))
        for weights_filename in _list_supported_weight_files(directory):
            patterns = [weights_filename, weights_filename + _EXTERNAL_DATA_SUFFIX]
            snapshot_download(model, revision=directory.name, allow_patterns=patterns)
            if (directory / weights_filename).is_file():
                break
    except Exception as error:  # The hub client propagates the exceptions of its HTTP library.
        raise ClusteringError(
            f"The model {model} could not be downloaded from the Hugging Face hub ({type(error).__name__}). "
            "Check its name and the connection, or use a folder that holds it."
        ) from error
    return directory


def read_config(directory: Path, filename: str) -> Any:
    """Return the parsed JSON file `filename` in `directory`, or {} if it does not exist."""
    try:
        return json.loads((directory / filename).read_bytes()) if (directory / filename).is_file() else {}
    except ValueError:
        raise ClusteringError(f"The model's {filename} is not JSON.") from None


def find_weights_file(directory: Path) -> Path:
    """Return the path of the supported weights file in `directory`, or raise `ClusteringError`."""
    for filename in _list_supported_weight_files(directory):
        if (directory / filename).is_file() and (directory / "tokenizer.json").is_file():
            return directory / filename
    raise ClusteringError(
        f"A model needs a tokenizer.json, and either {ONNX_FILENAMES[0]} "
        f"or a BERT encoder's {SAFETENSORS_FILENAME}."
    )


def read_prompts(directory: Path) -> tuple[str, str]:
    """Return the prefixes that the model in `directory` expects before a query and before a document."""
    prompts = read_config(directory, "config_sentence_transformers.json").get("prompts") or {}
    configured = prompts.get("query", ""), prompts.get("document") or prompts.get("passage", "")
    return _E5_PROMPTS if not any(configured) and _is_e5_model(directory) else configured


def _is_e5_model(directory: Path) -> bool:
    # The hub cache keeps a model in models--OWNER--NAME/snapshots/REVISION.
    name = directory.parents[1].name if directory.parent.name == "snapshots" else directory.name
    return bool(_E5_NAME.search(name))


def compute_fingerprint(directory: Path) -> str:
    """Return a hash of the weights and configuration in `directory`, which determine the embeddings."""
    digest = xxhash.xxh3_64("".join(read_prompts(directory)).encode() if _is_e5_model(directory) else b"")
    weights_path = find_weights_file(directory)
    data_paths = sorted(weights_path.parent.glob(weights_path.name + _EXTERNAL_DATA_SUFFIX))
    config_paths = [directory / filename for filename in _CONFIG_FILENAMES]
    for path in filter(Path.is_file, [weights_path, *data_paths, *config_paths]):
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def _list_supported_weight_files(directory: Path) -> tuple[str, ...]:
    config = read_config(directory, "config.json")
    architecture = (config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type"))
    is_bert = architecture in (("bert", "gelu", "absolute"), ("bert", "gelu", None))
    return (SAFETENSORS_FILENAME, *ONNX_FILENAMES) if is_bert else ONNX_FILENAMES
