"""Which documents mention a heading, and which other terms could serve as its synonyms."""

import re
from typing import TYPE_CHECKING, TypedDict

from pyroaring import BitMap

import clustering
from scattergather.documents.bitmaps import to_bitmap, to_rows, union_bitmaps
from scattergather.topics.services.suggestion_tables import SelectionOptions, SuggestionTable
from scattergather.topics.snapshots import Snapshot

if TYPE_CHECKING:
    from scattergather.documents.services.index_files import LoadedIndex

MAX_QUERIES_PER_TOPIC = 8
MAX_SYNONYM_TOPICS = 200
MAX_SYNONYMS_PER_TOPIC = 5
SYNONYM_SAMPLE_SIZE = 200
BACKGROUND_SAMPLE_SIZE = 2000
MIN_SYNONYM_PRECISION = 0.6
MIN_SYNONYM_DOCUMENTS = 3
# "Syntax and parsing" names two things that a document need not both mention.
_SUBJECT_SEPARATOR = re.compile(r"[,;&/]| and | or ")
_QUALIFIER = re.compile(r"\([^()]*\)")
_QUERY_OPERATORS = re.compile(r'["():*^~+\-]')


class Synonym(TypedDict):
    text: str
    documents: int  # The number that contain it and none of the heading's labels.


class HeadingSearcher:
    """Searches `documents` for the labels of the topics of `snapshot`."""

    def __init__(self, index: LoadedIndex, snapshot: Snapshot, documents: BitMap) -> None:
        self._index, self._snapshot, self._rows = index, snapshot, to_rows(documents)
        self._languages = {*index.corpus.language_names, ""}

    def find_mentions(self, topic_id: int) -> BitMap:
        """Return the documents that contain all words of one subject in a label of `topic_id`."""
        subjects = dict.fromkeys(
            subject
            for label in self._list_labels(topic_id)
            for subject in _SUBJECT_SEPARATOR.split(_QUALIFIER.sub(" ", label.lower()))
        )
        return union_bitmaps(map(self._search_text, list(subjects)[:MAX_QUERIES_PER_TOPIC]))

    def suggest_synonyms(self, table: SuggestionTable) -> dict[int, list[Synonym]]:
        """Return, for the largest topics, terms that find their documents where their labels do not.

        Candidates are distinctive terms of a topic's confident documents that mention no label. One is
        kept if most documents that contain it have a suggestion for the topic in `table`.
        """
        import numpy as np

        from clustering.numerics.sampling import sample_by_hash

        accepted = table.select(SelectionOptions(max_subjects=1)).accepted
        counts = accepted.count_by_topic()
        samples: dict[int, BitMap] = {}
        for topic_id in sorted(counts, key=counts.__getitem__, reverse=True)[:MAX_SYNONYM_TOPICS]:
            ranked = accepted.rank_topic(topic_id).documents
            mentions = to_rows(self.find_mentions(topic_id))
            sample = to_bitmap(ranked[~np.isin(ranked, mentions)][:SYNONYM_SAMPLE_SIZE])
            if len(sample) >= MIN_SYNONYM_DOCUMENTS:
                samples[topic_id] = sample
        if not samples:
            return {}
        sampled = union_bitmaps(samples.values())
        corpus, other_rows = self._index.corpus, self._rows[~np.isin(self._rows, to_rows(sampled))]
        background = other_rows[sample_by_hash(corpus.hashes[other_rows], BACKGROUND_SAMPLE_SIZE)]
        groups = [*map(to_rows, samples.values()), background]
        assignments = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        clusters = clustering.describe(corpus, np.concatenate(groups), assignments).clusters
        return {
            topic_id: synonyms
            for topic_id, cluster in zip(samples, clusters, strict=False)
            if (synonyms := self._select_synonyms(topic_id, cluster.terms, table))
        }

    def _select_synonyms(self, topic_id: int, terms: list[str], table: SuggestionTable) -> list[Synonym]:
        mentions, suggested = self.find_mentions(topic_id), to_bitmap(table.rank_topic(topic_id).documents)
        label_words = set(re.findall(r"\w+", " ".join(self._list_labels(topic_id)).casefold()))
        synonyms = []
        for term in terms:
            hits = self._search_text(term, is_phrase=True) - mentions
            if (
                len(hits) >= MIN_SYNONYM_DOCUMENTS
                and hits.intersection_cardinality(suggested) >= MIN_SYNONYM_PRECISION * len(hits)
                and not label_words.issuperset(re.findall(r"\w+", term.casefold()))
            ):
                synonyms.append(Synonym(text=term, documents=len(hits)))
        return synonyms[:MAX_SYNONYMS_PER_TOPIC]

    def _list_labels(self, topic_id: int) -> list[str]:
        """Return the labels of `topic_id` in the collection's languages, or else its default label."""
        topic = self._snapshot.topics[topic_id]
        alternatives = ((tag, text) for tag, texts in topic.alt_labels.items() for text in texts)
        labels = [
            text
            for tag, text in (*topic.labels.items(), *alternatives)
            if tag.split("-")[0] in self._languages
        ]
        return labels or [self._snapshot.get_label(topic_id)]

    def _search_text(self, text: str, is_phrase: bool = False) -> BitMap:
        if not (query := " ".join(_QUERY_OPERATORS.sub(" ", text.lower()).split())):
            return BitMap()
        try:
            return to_bitmap(
                self._index.searcher.search(f'"{query}"' if is_phrase else query, self._rows).rows
            )
        except clustering.ClusteringError:  # It has no searchable term.
            return BitMap()
