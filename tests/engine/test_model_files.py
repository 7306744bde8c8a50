import shutil
from fnmatch import fnmatch

import huggingface_hub
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from clustering import embedding
from clustering.embedding import model_files
from tests.tiny_model import write_model

REVISION = "0" * 40


def write_onnx_model(directory, seed=0):
    """Write a model that looks up each token's vector in a table, which is stored in model.onnx_data."""
    (write_model(directory) / "model.safetensors").unlink()
    table = numpy_helper.from_array(np.random.default_rng(seed).normal(size=(100, 8)).astype("f4"), "table")
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "length"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, ["batch", "length", 8])],
        [table],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    (directory / "onnx").mkdir()
    onnx.save(model, directory / "onnx/model.onnx", save_as_external_data=True, location="model.onnx_data")
    return directory


def test_an_onnx_model_is_downloaded_with_its_external_data(tmp_path, monkeypatch):
    repository, snapshot = write_onnx_model(tmp_path / "repository"), tmp_path / "snapshots" / REVISION

    def download_snapshot(model, revision, allow_patterns):
        for name in (path.relative_to(repository) for path in repository.rglob("*.*")):
            if any(fnmatch(name, pattern) for pattern in allow_patterns):
                (snapshot / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(repository / name, snapshot / name)
        return str(snapshot)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download_snapshot)
    encoder = embedding.load_model("owner/lookup", threads=1)
    assert encoder.encode_query("oven").shape == (8,)
    assert encoder.fingerprint != model_files.compute_fingerprint(
        write_onnx_model(tmp_path / "other", seed=1)
    )


@pytest.mark.parametrize(
    ("path", "has_prefixes"),
    [
        ("multilingual-e5-large", True),
        (f"models--intfloat--e5-small-v2/snapshots/{REVISION}", True),
        ("multilingual-e5-large-instruct", False),
        ("e5-small-experiments/minilm", False),
    ],
)
def test_only_e5_models_get_their_prefixes(tmp_path, path, has_prefixes):
    encoder = embedding.load_model(write_model(tmp_path / path), threads=1)
    assert model_files.read_prompts(encoder.directory) == (
        ("query: ", "passage: ") if has_prefixes else ("", "")
    )
    plain_fingerprint = model_files.compute_fingerprint(write_model(tmp_path / "plain"))
    assert (encoder.fingerprint != plain_fingerprint) == has_prefixes
