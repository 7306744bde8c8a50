"""A small BERT model with synthetic weights, in which each SYNONYMS group has similar vectors."""

import json

import numpy as np
from safetensors.numpy import save_file

from tests import samples

HIDDEN_SIZE = 32
# Each subject's words, and French ones that no sample document holds.
SYNONYMS = [
    f"{subject} {' '.join(topics)} {french}".split()
    for (subject, topics), french in zip(
        samples.SUBJECTS.items(),
        ["etoile lune ciel", "cuisine pain gateau", "ballon arbitre equipe", "logiciel ordinateur reseau"],
        strict=True,
    )
]


def write_model(directory, seed=0):
    rng = np.random.default_rng(seed)
    words = ["[UNK]", "[CLS]", "[SEP]", *(word for group in SYNONYMS for word in group)]
    group_vectors = np.repeat(
        rng.normal(size=(len(SYNONYMS), HIDDEN_SIZE)), [len(synonyms) for synonyms in SYNONYMS], axis=0
    )
    embedding_table = np.vstack(
        [np.zeros((3, HIDDEN_SIZE)), group_vectors + 0.3 * rng.normal(size=group_vectors.shape)]
    )
    weights = {
        "embeddings.word_embeddings.weight": embedding_table,
        "embeddings.position_embeddings.weight": np.zeros((64, HIDDEN_SIZE)),
        "embeddings.token_type_embeddings.weight": np.zeros((2, HIDDEN_SIZE)),
    }
    layer = "encoder.layer.0."
    for name in ("embeddings", f"{layer}attention.output", f"{layer}output"):
        weights |= {
            f"{name}.LayerNorm.weight": np.ones(HIDDEN_SIZE),
            f"{name}.LayerNorm.bias": np.zeros(HIDDEN_SIZE),
        }
    attention = [f"attention.{part}" for part in ("self.query", "self.key", "self.value", "output.dense")]
    for name in (*attention, "intermediate.dense", "output.dense"):
        weights[f"{layer}{name}.weight"] = 0.02 * rng.normal(size=(HIDDEN_SIZE, HIDDEN_SIZE))
        weights[f"{layer}{name}.bias"] = np.zeros(HIDDEN_SIZE)
    sizes = {"hidden_size": HIDDEN_SIZE, "num_hidden_layers": 1, "num_attention_heads": 2}
    config_files = {
        "config.json": {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12, **sizes},
        "sentence_bert_config.json": {"max_seq_length": 64},
        "tokenizer.json": _build_tokeniser_config(words),
    }
    directory.mkdir(parents=True, exist_ok=True)
    save_file(
        {name: array.astype(np.float32) for name, array in weights.items()}, directory / "model.safetensors"
    )
    for name, content in config_files.items():
        (directory / name).write_text(json.dumps(content))
    return directory


def _build_tokeniser_config(words):
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: token_id for token_id, word in enumerate(words)},
        },
    }
