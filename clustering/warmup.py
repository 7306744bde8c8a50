"""Ahead-of-time calls that make Numba compile, or load from its disk cache, the engine's inner loops."""

from itertools import product
from string import ascii_lowercase

import numpy as np

from clustering.corpus import Corpus
from clustering.methods.dominance import compute_mean_similarities
from clustering.methods.priors import compute_held_out_gains
from clustering.scattering.scatter import scatter

_TEXTS = ["red apples", "green apples", "fast cars", "red cars", "slow"]
_COPY_COUNT = 4  # Only a cluster of several rows gets broader terms.


def warm_up() -> None:
    """Load the compiled code that `scatter` uses, so that its first call has no extra latency."""
    corpus = Corpus.from_texts(_COPY_COUNT * _TEXTS)
    scatter(corpus, 2)
    scatter(corpus)
    # Only larger sets use these.
    matrix, labels = corpus.counts.astype(np.float32), np.arange(len(corpus))
    compute_held_out_gains(matrix, labels)
    compute_mean_similarities(matrix, labels)


def compile_all() -> None:
    """Compile and cache the code of every feature, and the language model. Run once after installation."""
    from clustering import duplicates, search
    from clustering.analysis import layout
    from clustering.classification import TopicClassifier
    from clustering.fields import Fields, FieldSegment
    from clustering.text.language_identifier import identify_language

    identify_language("")
    warm_up()
    search.warm_up()
    # A vocabulary with indices above 16 bits uses other specializations.
    words = ["".join(letters) + "o" for letters in product(ascii_lowercase[:17], repeat=4)]
    texts = [" ".join(words[start : start + 2000]) for start in range(0, len(words), 2000)]
    corpus = Corpus.from_texts(2 * texts + [f"{text} too" for text in texts], keep_boilerplate=True)
    result = scatter(corpus, 2)
    scatter(corpus, 2, method="kmeans")
    scatter(corpus, 2, vectors=np.random.default_rng(0).normal(size=(len(corpus), 8)))
    layout.compute_layout(corpus, result.rows, result.assignments)
    TopicClassifier(corpus).fit(words[:: len(words) // 150]).suggest()
    duplicates.near_duplicates(corpus)
    Fields([FieldSegment.build([{"source": "a"}])], 1).find_overrepresented_values("source", [[0]])
    Corpus.from_texts([""])
