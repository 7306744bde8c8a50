"""A BERT encoder as an ONNX graph, built from its published weights so that PyTorch is not needed."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from clustering.numerics.array_types import Floats, Integers

_RUNTIME_DOMAIN = "com.microsoft"  # The domain of ONNX Runtime's own operators.
# Wider weights overflow the accumulator on CPUs without VNNI.
_MAX_QUANTIZED_WEIGHT = 63
_MAX_QUANTIZED_VALUE = 127
_EPSILON = 1e-12


class BertGraphBuilder:
    """Builds a quantized graph from the safetensors file `weights_path` and the model `config`.

    The token embedding table, most of a multilingual model, stays memory-mapped outside the graph.
    """

    def __init__(self, weights_path: Path, config: dict[str, Any]) -> None:
        self._file: Any = safe_open(str(weights_path), "np")
        self._config = config
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def embed_tokens(self, tokens: Integers) -> Floats:
        """Return the input, shape (n_texts, n_tokens, width), for `tokens`, shape (n_texts, n_tokens)."""
        words, positions, token_types = (
            self._file.get_slice(f"embeddings.{table}_embeddings.weight")
            for table in ("word", "position", "token_type")
        )
        distinct_tokens, inverse = np.unique(tokens, return_inverse=True)
        rows = np.concatenate(
            [words[token : token + 1] for token in distinct_tokens.tolist()], dtype=np.float32
        )
        summed: Floats = rows[inverse] + positions[: tokens.shape[1]] + token_types[:1]
        return summed

    def build_graph(self) -> bytes:
        """Return the serialized ONNX model."""
        state = self._add_layer_norm("embeddings", "embedded")
        for layer in range(self._config["num_hidden_layers"]):
            state = self._add_encoder_layer(f"encoder.layer.{layer}", state)
        shape = ["texts", "tokens", self._config["hidden_size"]]
        start, end = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in ("embedded", state)
        )
        graph = helper.make_graph(self._nodes, "bert", [start], [end], self._constants)
        self._nodes, self._constants = [], []
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString())

    def _add_encoder_layer(self, name: str, state: str) -> str:
        parts = [
            self._add_linear(f"{name}.attention.self.{part}", state) for part in ("query", "key", "value")
        ]
        head_count = self._config["num_attention_heads"]
        attended = self._add_node("MultiHeadAttention", *parts, domain=_RUNTIME_DOMAIN, num_heads=head_count)
        state = self._add_output_block(f"{name}.attention.output", attended, state)
        intermediate = self._add_node(
            "Gelu", self._add_linear(f"{name}.intermediate.dense", state), domain=_RUNTIME_DOMAIN
        )
        return self._add_output_block(f"{name}.output", intermediate, state)

    def _add_output_block(self, name: str, value: str, residual: str) -> str:
        return self._add_layer_norm(
            name, self._add_node("Add", self._add_linear(f"{name}.dense", value), residual)
        )

    def _add_layer_norm(self, name: str, value: str) -> str:
        scale, bias = self._load_parameters(f"{name}.LayerNorm")
        return self._add_node(
            "LayerNormalization", value, scale, bias, epsilon=self._config["layer_norm_eps"]
        )

    def _add_linear(self, name: str, value: str) -> str:
        """Add an int8 linear layer, twice as fast as float32.

        Per-token scales keep batched texts independent.
        """
        weights, bias = self._load_parameters(name)
        weight_scales = np.abs(weights).max(axis=1) / _MAX_QUANTIZED_WEIGHT + _EPSILON
        quantized_weights = np.rint(weights.T / weight_scales).astype(np.int8)
        one, zero = _create_scalar(1), np.array(_MAX_QUANTIZED_VALUE + 1, np.uint8)
        max_magnitude = self._add_node("ReduceMax", self._add_node("Abs", value), axes=[-1])
        input_scale = self._add_node(
            "Add",
            self._add_node("Mul", max_magnitude, _create_scalar(1 / _MAX_QUANTIZED_VALUE)),
            _create_scalar(_EPSILON),
        )
        quantized_input = self._add_node(
            "QuantizeLinear", self._add_node("Div", value, input_scale), one, zero
        )
        product = self._add_node(
            "MatMulIntegerToFloat",
            quantized_input,
            quantized_weights,
            one,
            weight_scales,
            zero,
            domain=_RUNTIME_DOMAIN,
        )
        return self._add_node("Add", self._add_node("Mul", product, input_scale), bias)

    def _load_parameters(self, name: str) -> list[Floats]:
        return [
            np.asarray(self._file.get_tensor(f"{name}.{part}"), np.float32) for part in ("weight", "bias")
        ]

    def _add_node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add a node, with a constant for each input that is an array, and return its output's name."""
        output, names = f"value{len(self._nodes)}", []
        for position, value in enumerate(inputs):
            names.append(value if isinstance(value, str) else f"{output}.{position}")
            if not isinstance(value, str):
                self._constants.append(numpy_helper.from_array(value, names[-1]))
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output


def _create_scalar(value: float) -> Floats:
    return np.array(value, np.float32)
