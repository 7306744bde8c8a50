import numpy as np

from clustering import Corpus
from clustering.analysis.representatives import RepresentativeSelector, split_sentences
from tests import samples


def test_the_first_documents_cover_the_topics_and_skip_bare_repeated_titles():
    records = samples.generate_records()[:30]
    texts = [record["text"] for record in records] + [
        f"Astronomy telescope orbit {index}" for index in range(9)
    ]
    rows = RepresentativeSelector(Corpus.from_texts(texts), [np.arange(len(texts))]).rank_documents(0, 2)
    assert {records[row]["topic"] for row in rows} == {"comet", "galaxy"}


def test_sentences_are_typical_of_their_group_and_come_from_different_documents():
    corpus = Corpus.from_texts(record["text"] for record in samples.generate_records())
    selector = RepresentativeSelector(corpus, [np.arange(30), np.arange(30, 60)])
    candidates = [
        (0, "Bread and soup."),
        (1, "A telescope finds a comet."),
        (1, "Its orbit."),
        (2, "A galaxy."),
    ]
    assert selector.select_sentences([candidates, []], 3) == [[1, 3], []]


def test_abbreviations_do_not_end_a_sentence():
    sentences = [
        "Mr. Li of the U.S. Treasury met Ng et al. Twice, e.g. In May.",
        "“Why?”",
        "It cost 1.5 m " * 9 + "more.",
        "你好。",
    ]
    assert split_sentences(" ".join(sentences).replace("met ", "met\n")) == sentences
    assert split_sentences("Slow. Rude staff.") == ["Slow. Rude staff."]
