import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from clustering.corpus import BREAK, HYPHEN, STOP, Corpus
from clustering.errors import ClusteringError, StoredFormatError
from clustering.segment import Segment
from clustering.storage import save_arrays

TEXTS = [
    "Black holes\n\nThe black hole at the centre of the galaxy was found by these telescopes.",
    "Health care\n\nDoctors say that health care is what they have been paid for.",
    "Galaxies\n\nA galaxy and its stars.",
    "Die Häuser\n\nDie alten Häuser wurden nach dem Krieg nicht wieder aufgebaut, weil sie zu teuer waren.",
    "Alte Häuser",
    "",
    "1984",
]


def assert_corpora_equal(corpus, other, rows=slice(None)):
    assert list(corpus.terms) == list(other.terms)
    assert corpus.get_spellings(range(len(corpus.terms))) == other.get_spellings(range(len(other.terms)))
    assert np.array_equal(corpus.counts.toarray()[rows], other.counts.toarray())
    assert np.array_equal(corpus.hashes[rows], other.hashes)
    assert np.array_equal(corpus.languages[rows], other.languages)
    assert np.array_equal(corpus.document_frequencies, other.document_frequencies)


def get_word_counts(corpus, counts):
    return dict(zip(corpus.get_spellings(counts.indices), counts.data.tolist(), strict=True))


def test_stems_are_counted_and_displayed_in_their_most_frequent_spelling():
    corpus = Corpus.from_texts(TEXTS)
    assert get_word_counts(corpus, corpus.counts[[2]]) == {"galaxy": 2, "stars": 1}
    assert (corpus.counts.dtype, corpus.counts.indices.dtype) == (np.uint8, np.int32)
    assert np.array_equal(corpus.counts.indices, csr_array(corpus.counts.toarray()).indices)


@settings(max_examples=12)
@given(st.permutations(range(len(TEXTS))), st.integers(0, len(TEXTS)))
def test_neither_row_order_nor_batching_changes_anything(order, split_index):
    expected = Corpus.from_texts(TEXTS)
    assert_corpora_equal(expected, Corpus.from_texts([TEXTS[row] for row in order]), order)
    segments = [
        Segment.analyse([TEXTS[row] for row in rows], rows)
        for rows in (order[:split_index], order[split_index:])
    ]
    assert_corpora_equal(expected, Corpus.from_segments(segments))


def test_a_later_segment_replaces_rows():
    corpus = Corpus.from_segments([Segment.analyse(TEXTS), Segment.analyse(["Volcanoes"], [1])])
    assert_corpora_equal(corpus, Corpus.from_texts([TEXTS[0], "Volcanoes", *TEXTS[2:]]))


def test_a_stop_phrase_stops_every_form_of_its_words():
    corpus = Corpus.from_texts(TEXTS, stop_words=["Black Hole", "haus"])
    assert not {"black", "hole", "haus"} & set(corpus.terms)
    assert corpus.read_tokens([0]).terms[:2].tolist() == [STOP, STOP]


def test_tokens_keep_spellings_and_mark_separators():
    corpus = Corpus.from_texts(["x", "Bank of\nEngland, Anglo-Saxon"])
    tokens = corpus.read_tokens([1], include_hyphens=True)
    assert corpus.spellings.take(tokens.spellings) == ["Bank", "of", "England", ",", "Anglo", "-", "Saxon"]
    assert tokens.terms[[1, 3, 5]].tolist() == [STOP, BREAK, HYPHEN]
    assert corpus.read_tokens([1, 0]).offsets.tolist() == [0, 6, 7]
    with pytest.raises(ClusteringError, match="from 0 to 1"):
        corpus.read_tokens([2])


def test_new_texts_are_counted_in_the_language_that_fits_them():
    corpus = Corpus.from_texts(TEXTS)
    counts = corpus.vectorize(["galaxies, unheard-of galaxies", "Häusern", ""])
    assert [get_word_counts(corpus, counts[[row]]) for row in range(3)] == [{"galaxy": 2}, {"Häuser": 1}, {}]
    assert (corpus.vectorize(TEXTS) != corpus.counts).nnz == 0
    assert corpus.vectorize([]).shape == (0, len(corpus.terms))


def test_a_long_document_with_a_large_vocabulary_is_read_whole():
    distinct = [f"w{number}x" for number in range(70_000)]
    corpus = Corpus.from_texts([" ".join(distinct) + " echo" * 300 + " " + "z" * 200_000])
    assert corpus.spellings.take(corpus.read_tokens([0]).spellings[:70_000]) == distinct
    assert (corpus.counts.nnz, corpus.counts.max()) == (70_001, 255)


@pytest.mark.parametrize("texts", [[], [""], ["the of", "?!"], ["\ud800"]])
def test_texts_without_words_give_empty_rows(texts):
    assert Corpus.from_texts(texts).counts.shape == (len(texts), 0)


@pytest.mark.parametrize(
    ("texts", "numbers", "message"),
    [
        (["a", float("nan")], None, "Text 1 is nan"),
        ("one text", None, "list of texts"),
        (["a", "b"], [3, 3], "same document number"),
        (["a"], [-1], "from 0 up"),
    ],
)
def test_invalid_texts_raise_an_error(texts, numbers, message):
    with pytest.raises(ClusteringError, match=message):
        Segment.analyse(texts, numbers)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[np.nan]], "NaN"),
        (csr_array([[1, -1]]), "negative"),
        (np.zeros((0, 3)), "empty"),
        ([1, 2], "matrix"),
    ],
)
def test_invalid_counts_raise_an_error(matrix, message):
    with pytest.raises(ClusteringError, match=message):
        Corpus.from_counts(matrix)


def test_given_counts_keep_their_values_and_survive_saving(tmp_path):
    Corpus.from_counts([[1000, 0.5], [1000, 0.5], [0, 1]], ["b", "a"]).save(tmp_path)
    corpus = Corpus.load(tmp_path)
    assert get_word_counts(corpus, corpus.counts[[0]]) == {"b": 1000, "a": 0.5}
    assert corpus.hashes[0] == corpus.hashes[1] != corpus.hashes[2]
    assert not corpus.has_tokens


def test_load_memory_maps_the_corpus_and_requires_the_original_segments(tmp_path):
    Segment.analyse(TEXTS).save(tmp_path / "segment")
    segments = [Segment.load(tmp_path / "segment")]
    Corpus.from_segments(segments).save(tmp_path / "corpus")
    corpus, expected = Corpus.load(tmp_path / "corpus", segments), Corpus.from_texts(TEXTS)
    assert_corpora_equal(corpus, expected)
    assert all(map(np.array_equal, corpus.read_tokens([3, 0]), expected.read_tokens([3, 0]), strict=True))
    assert not corpus.counts.indices.flags.owndata
    with pytest.raises(StoredFormatError, match="other segments"):
        Corpus.load(tmp_path / "corpus", [Segment.analyse(TEXTS[::-1])])


@pytest.mark.parametrize(
    ("name", "content"),
    [("format.json", b'{"version": 0}'), ("format.json", b"{"), ("segment_units.npy", b"\x93NUMPY")],
)
def test_corrupt_or_outdated_files_are_rejected(tmp_path, name, content):
    Segment.analyse(TEXTS).save(tmp_path)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(StoredFormatError):
        Segment.load(tmp_path)


def test_saving_never_deletes_other_files(tmp_path):
    np.save(tmp_path / "mine.npy", [1])
    with pytest.raises(StoredFormatError, match="other files"):
        save_arrays(tmp_path, numbers=np.arange(3))
    assert (tmp_path / "mine.npy").exists()
