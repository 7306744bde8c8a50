"""Inference of sentence-transformers models with ONNX Runtime."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from clustering.embedding import model_files
from clustering.embedding.bert import BertGraphBuilder
from clustering.errors import ClusteringError
from clustering.numerics.array_types import Floats, Integers
from clustering.vectors.matrix import normalize_rows

_MAX_TOKENS = 512
_DEFAULT_MAX_TOKENS = 256
_CHARACTERS_PER_TOKEN = 20  # Upper bound used to truncate long texts before tokenization.
_BATCH_TOKENS = 512
_TOKENIZER_BATCH_SIZE = 4096
_SUPPORTED_MODULES = {"Transformer", "Pooling", "Normalize"}


class Encoder:
    """Encodes the start of each text as a unit vector of `width` dimensions with the model in `directory`."""

    def __init__(self, directory: Path, threads: int = 0) -> None:
        self.directory = directory
        try:
            self._read_settings()
            self._load_network(threads)
            self.width: int = self._encode_tokens(np.array(self._tokenize_texts(["text"]))).shape[1]
        except ClusteringError, MemoryError:
            raise
        except Exception as error:  # The three libraries' exceptions share no narrower base class.
            raise ClusteringError(f"The model's files could not be read: {str(error)[:200]}") from error
        self.fingerprint = model_files.compute_fingerprint(directory)

    def documents(self, texts: Sequence[str], progress: Callable[[int], None] | None = None) -> Floats:
        """Return embeddings of `texts`, shape (n_texts, width), with zeros for blank texts.

        `progress` receives the number of texts encoded so far.
        """
        vectors, done_count = np.zeros((len(texts), self.width), np.float32), 0
        for start in range(0, len(texts), _TOKENIZER_BATCH_SIZE):
            tokens = self._tokenize_texts(texts[start : start + _TOKENIZER_BATCH_SIZE], self._document_prompt)
            lengths = np.array([len(ids) for ids in tokens])
            done_count += int((lengths == 0).sum())
            # Batch texts of equal length to avoid padding.
            for length in np.unique(lengths[lengths > 0]).tolist():
                same_length, batch_size = np.flatnonzero(lengths == length), _BATCH_TOKENS // length
                for batch in np.split(same_length, range(batch_size, len(same_length), batch_size)):
                    vectors[start + batch] = self._encode_tokens(np.array([tokens[index] for index in batch]))
                    done_count += len(batch)
                    if progress:
                        progress(done_count)
        return vectors

    def encode_query(self, text: str) -> Floats:
        """Return the embedding of the query `text`, shape (width,), or zeros if it is blank."""
        tokens = np.array(self._tokenize_texts([text], self._query_prompt))
        return self._encode_tokens(tokens)[0] if tokens.size else np.zeros(self.width, np.float32)

    def _read_settings(self) -> None:
        modules = {
            module["type"].split(".")[-1]
            for module in model_files.read_config(self.directory, "modules.json")
        }
        pooling = model_files.read_config(self.directory, "1_Pooling/config.json")
        modes = {name for name, value in pooling.items() if name.startswith("pooling_mode_") and value}
        modes = {mode.split("_")[2] for mode in modes} or {pooling.get("pooling_mode", "mean")}
        if modules - _SUPPORTED_MODULES or modes not in ({"mean"}, {"cls"}):
            raise ClusteringError(
                "Only models that end in mean or first-token pooling can be used, "
                f"but this one has modules {sorted(modules)} and pooling {sorted(modes)}."
            )
        self._first_token_only = modes == {"cls"}
        limits = model_files.read_config(self.directory, "sentence_bert_config.json")
        self._max_tokens = min(limits.get("max_seq_length") or _DEFAULT_MAX_TOKENS, _MAX_TOKENS)
        self._lower_case = limits.get("do_lower_case")
        self._query_prompt, self._document_prompt = model_files.read_prompts(self.directory)

    def _load_network(self, threads: int) -> None:
        weights_path = model_files.find_weights_file(self.directory)
        tokenizer = Tokenizer.from_file(str(self.directory / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=self._max_tokens)
        self._tokenizer = tokenizer.compile()
        self._bert = None
        if weights_path.name == model_files.SAFETENSORS_FILENAME:
            self._bert = BertGraphBuilder(
                weights_path, model_files.read_config(self.directory, "config.json")
            )
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Do not busy-wait.
        graph = self._bert.build_graph() if self._bert else weights_path
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def _tokenize_texts(self, texts: Sequence[str], prompt: str = "") -> list[list[int]]:
        prefixes = [
            " ".join(text.lstrip()[: _CHARACTERS_PER_TOKEN * self._max_tokens].split()) for text in texts
        ]
        prefixes = [prefix.encode(errors="replace").decode() for prefix in prefixes]  # Lone surrogates.
        prefixes = [prefix.lower() for prefix in prefixes] if self._lower_case else prefixes
        return [self._tokenizer.encode(prompt + prefix).ids if prefix else [] for prefix in prefixes]

    def _encode_tokens(self, tokens: Integers) -> Floats:
        inputs: dict[str, Floats | Integers]
        if self._bert:
            inputs = {"embedded": self._bert.embed_tokens(tokens)}
        else:
            ones = np.ones(tokens.shape, np.int64)
            available_inputs = {
                "input_ids": tokens * ones,
                "attention_mask": ones,
                "token_type_ids": 0 * ones,
            }
            inputs = {
                graph_input.name: available_inputs[graph_input.name]
                for graph_input in self._session.get_inputs()
            }
        states = self._session.run(None, inputs)[0]
        return normalize_rows(states[:, 0] if self._first_token_only else states.mean(axis=1))
