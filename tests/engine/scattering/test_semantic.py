import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from safetensors.numpy import load_file, save_file
from scipy import special, stats

from clustering import ClusteringError, Corpus, embedding, scatter
from clustering.vectors.dense import find_similar_rows, quantize_vectors, search_vectors
from tests import samples
from tests.tiny_model import HIDDEN_SIZE, write_model

TEXTS = [f"{each['title']} {each['text']}" for each in samples.generate_records(3)]
small_vectors = arrays(np.int8, (12, 4), elements=st.integers(-3, 3))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model"))


@cache
def generate_bilingual_data():
    """Return counts, vectors and topics for two disjoint vocabularies. Only the vectors encode the topics."""
    rng, topics, languages = np.random.default_rng(0), np.arange(400) % 4, np.arange(400) // 200
    counts = rng.poisson(0.3, (400, 100)) * (np.arange(100) // 50 == languages[:, None])
    vectors = np.eye(16)[topics] + rng.normal(0, 0.15, (400, 16))
    return counts, quantize_vectors(vectors), topics


@cache
def build_small_corpus():
    return Corpus.from_texts([*TEXTS[:10], TEXTS[0], ""])


@pytest.mark.parametrize("method", ["polished", "pddp"])
def test_clusters_follow_the_vectors_whatever_the_order_of_the_rows(method):
    counts, vectors, topics = generate_bilingual_data()
    order = np.random.default_rng(1).permutation(len(topics))
    result, shuffled = (
        scatter(Corpus.from_counts(counts[rows]), 4, vectors=vectors[rows], with_words=False, method=method)
        for rows in (slice(None), order)
    )
    assert len(set(zip(topics, result.assignments, strict=True))) == len(result.clusters) == 4
    assert (shuffled.assignments == result.assignments[order]).all()


@given(small_vectors, st.integers(1, 13), st.booleans())
def test_any_vectors_give_a_partition(vectors, cluster_count, with_words):
    result = scatter(build_small_corpus(), cluster_count, vectors=vectors, with_words=with_words)
    assert np.bincount(result.assignments).tolist() == [cluster.size for cluster in result.clusters]
    assert len(result.clusters) <= cluster_count + 1 and result.clusters[-1].wordless


@pytest.mark.parametrize("vectors", [np.ones((11, 4)), np.ones(12), np.full((12, 4), np.nan), [["a"]] * 12])
def test_vectors_with_invalid_shape_or_dtype_are_rejected(vectors):
    with pytest.raises(ClusteringError, match="vectors"):
        scatter(build_small_corpus(), 2, vectors=vectors)


@given(small_vectors, st.integers(1, 12))
def test_hits_are_the_greatest_cosines_in_order(vectors, limit):
    lengths = np.linalg.norm(vectors.astype(float), axis=1).clip(1)
    cosines = vectors @ vectors[0].astype(float) / lengths / lengths[0]
    similar_hits, search_hits = (
        find_similar_rows(vectors, 0, np.arange(12), limit),
        search_vectors(vectors, vectors[0]),
    )
    for hits, candidates in ((similar_hits, cosines[1:]), (search_hits, cosines)):
        assert hits.scores == pytest.approx(cosines[hits.rows], abs=1e-5)
        assert hits.scores == pytest.approx(np.sort(candidates)[::-1][: len(hits.rows)], abs=1e-5)
    assert (
        0 not in similar_hits.rows
        and min(limit, (cosines[1:] > 1e-5).sum()) <= len(similar_hits.rows) <= limit
    )


def test_embeddings_are_independent_of_batching_and_zero_for_blank_text(model):
    encoder = embedding.load_model(model, threads=1)
    vectors = encoder.documents([*TEXTS, " \n", "oven \ud800", "oven " * 100_000])
    assert np.array([encoder.encode_query(text) for text in TEXTS]) == pytest.approx(vectors[:-3], abs=1e-6)
    assert np.linalg.norm(vectors[-3:], axis=1) == pytest.approx([0, 1, 1], abs=1e-5)


def test_the_graph_agrees_with_the_formulas_of_a_bert_layer(tmp_path):
    file, rng = write_model(tmp_path) / "model.safetensors", np.random.default_rng(0)
    weights = {
        name: rng.normal(0, 0.3, tensor.shape).astype("f4") for name, tensor in load_file(file).items()
    }
    save_file(weights, file)

    def apply_linear(name, x):
        return x @ weights[f"encoder.layer.0.{name}.weight"].T + weights[f"encoder.layer.0.{name}.bias"]

    def apply_layer_norm(name, x):
        return (
            stats.zscore(x, axis=1) * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]
        )

    words, positions, token_types = (
        weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type")
    )
    x = apply_layer_norm("embeddings", words[[1, 3, 4, 5, 2]] + positions[:5] + token_types[0])
    q, k, v = (
        np.stack(np.hsplit(apply_linear(f"attention.self.{n}", x), 2)) for n in ("query", "key", "value")
    )
    attended = np.hstack(special.softmax(q @ k.mT / np.sqrt(HIDDEN_SIZE / 2), axis=2) @ v)
    x = apply_layer_norm(
        "encoder.layer.0.attention.output", x + apply_linear("attention.output.dense", attended)
    )
    intermediate = apply_linear("intermediate.dense", x)
    pooled = apply_layer_norm(
        "encoder.layer.0.output", x + apply_linear("output.dense", intermediate * special.ndtr(intermediate))
    ).mean(axis=0)

    result = embedding.load_model(tmp_path, threads=1).encode_query("astronomy telescope orbit")
    assert result == pytest.approx(pooled / np.linalg.norm(pooled), abs=0.01)


def test_the_site_and_its_workers_load_without_the_extra():
    program = f"""
import sys, django
sys.modules.update(dict.fromkeys({embedding.PACKAGES}))
django.setup()
import scattergather.urls, clustering.scattering.semantic
import scattergather.tasks
"""
    process = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert not process.returncode, process.stderr
