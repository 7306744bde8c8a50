"""Labelled samples for the `topics` benchmark and for the topic classifier's priors."""

import csv
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.preprocessing import MultiLabelBinarizer

import clustering
from benchmarks import datasets
from benchmarks.subject_samples import Sample

SCHEME_NAMES = ("bbc", "20newsgroups", "searchsnippets", "arxiv-100k", "reuters-single")
# Model-written headings for the classes of more corpora, in the order of their sorted labels.
_OTHER_HEADINGS = {
    "stackoverflow": "Ajax, Apache, Bash, Cocoa, Drupal, Excel, Haskell, Hibernate, LINQ, Magento, MATLAB, "
    "Oracle, OSX, Qt, Scala, SharePoint, Spring, SVN, Visual Studio, WordPress",
    "german-news": "Medien, Innenpolitik, Ausland, Kultur, Chronik, Sport, Internet, Wirtschaft, "
    "Wissenschaft",
    "chinese-headlines": "教育, 娱乐, 基金, 游戏, 政治, 房产, 科技, 社会, 体育, 股票",
    "parallel-sib200": "Entertainment, Geography, Health, Politics, Science and technology, Sports, Travel",
}
OTHER_NAMES = tuple(_OTHER_HEADINGS)
MATRIX_NAMES = ("hitech", "k1a", "tr41")  # Term counts, for examples only.
FACETED_NAME = "reuters-modapte"  # Its topics and places form one large multi-label scheme.
_SAMPLE_SIZE, _FACETED_SAMPLE_SIZE = 5000, 3000


@dataclass(frozen=True)
class LabelledCorpus:
    """A corpus of `sample`, with a heading for each class if there are any."""

    name: str
    sample: Sample
    corpus: clustering.Corpus
    membership: Any  # Boolean, shape (n_documents, n_classes).
    headings: list[str]


def load_scheme(name: str) -> dict[str, str]:
    """Return the heading of each class of the corpus `name`."""
    with (datasets.CORPORA_DIRECTORY.parent / "schemes" / f"{name}.tsv").open(encoding="utf-8") as lines:
        return {row["label"]: row["heading"] for row in csv.DictReader(lines, delimiter="\t")}


def build_membership(label_lists: list[list[str]]) -> tuple[list[str], Any]:
    """Return the distinct labels, and whether each document has each, shape (n_documents, n_labels)."""
    binarizer = MultiLabelBinarizer()
    membership = binarizer.fit_transform(label_lists) > 0
    return binarizer.classes_.tolist(), membership


@cache
def load_labelled_corpus(name: str) -> LabelledCorpus:
    """Return random documents of the corpus `name`, from the classes in its scheme if it has one."""
    classes = datasets.load_classes(name)
    scheme = load_scheme(name) if name in SCHEME_NAMES else {}
    labels = list(scheme) or np.unique(classes).tolist()
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(classes, labels)))
    rows = rows[: _FACETED_SAMPLE_SIZE if name == FACETED_NAME else _SAMPLE_SIZE]
    membership = classes[rows, None] == labels
    if name == FACETED_NAME:
        scheme, records = load_scheme("reuters-single"), datasets.load_records(name)
        labels, membership = build_membership(
            [records[row]["labels"] + records[row]["places"] for row in rows]
        )
    # Reuters' codes are mostly words, so they serve as headings.
    headings = [scheme.get(label, label.replace("-", " ")) for label in labels] if scheme else []
    if name in _OTHER_HEADINGS:
        headings = _OTHER_HEADINGS[name].split(", ")
    sample = Sample(name, rows, membership.argmax(axis=1))
    return LabelledCorpus(name, sample, sample.build_corpus(), membership, headings)
