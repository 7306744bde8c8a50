import itertools

import pytest

from clustering import Fields, FieldSegment
from clustering.labels import build_cards
from clustering.labels.formatting import format_name
from clustering.labels.headings import choose_headings, find_heading_candidates
from clustering.labels.thesaurus import load_subjects
from tests.engine.labels.test_labels import SIBLING_TEXTS, build_cluster_samples, generate_texts

BASEBALL_CUES = ["pitcher", "inning", "batter", "catcher", "shortstop", "bullpen", "outfield", "strikeout"]
ANIMALS = ["otter", "badger", "weasel", "marten", "ferret", "stoat"]


def generate_topic_texts(words):
    return generate_texts(*(f"about the {word}" for word in words), text_count=48)


def build_heading_labels(arguments):
    return [card.label for card in choose_headings(find_heading_candidates(*arguments), set())]


def build_samples_with_subjects(subjects, sibling_subjects):
    corpus, samples, sizes = build_cluster_samples(generate_topic_texts(ANIMALS), SIBLING_TEXTS * 3)
    records = [{"subjects": subjects}] * sizes[0] + [{"subjects": sibling_subjects}] * sizes[1]
    fields = Fields([FieldSegment.build(records, range(len(corpus)))], len(corpus))
    corpus.load_subject_headings = lambda: fields.get_column("subjects").merged
    return corpus, samples, sizes


def test_a_thesaurus_subject_names_a_cluster_of_its_cues():
    arguments = build_cluster_samples([*generate_topic_texts(BASEBALL_CUES), "On baseball."], SIBLING_TEXTS)
    assert build_heading_labels(arguments)[0] == "Baseball"
    assert build_cards(*arguments)[0].label.startswith("Baseball: ")


def test_a_thesaurus_subject_must_occur_in_the_cluster():
    arguments = build_cluster_samples(generate_topic_texts(BASEBALL_CUES), [*SIBLING_TEXTS, "On baseball."])
    assert "baseball" not in build_heading_labels(arguments)[0].lower()


def test_a_single_cue_does_not_imply_a_subject():
    arguments = build_cluster_samples([*generate_topic_texts(["bats"]), "On baseball."], SIBLING_TEXTS)
    assert build_heading_labels(arguments)[0] == "Bats"


def test_siblings_with_one_broader_term_are_subdivided():
    clusters = [
        [*generate_topic_texts(cues), "On baseball."]
        for cues in itertools.batched(BASEBALL_CUES, 4, strict=True)
    ]
    labels = build_heading_labels(build_cluster_samples(*clusters))
    assert all(label.startswith("Baseball: ") for label in labels)
    assert len(set(labels)) == 2


def test_a_subject_heading_names_a_cluster_without_occurring_in_its_text():
    arguments = build_samples_with_subjects(["Humans", "Mustelids"], ["Humans"])
    assert build_heading_labels(arguments)[0] == "Mustelids"
    assert build_cards(*arguments)[0].label.startswith("Mustelids: ")


@pytest.mark.parametrize("heading", ["Humans", "599.76", "q-bio.PE"])
def test_a_ubiquitous_heading_or_a_code_is_not_a_broader_term(heading):
    arguments = build_samples_with_subjects([heading], ["Humans"])
    assert heading.lower() not in build_heading_labels(arguments)[0].lower()


def test_a_repeated_thread_title_does_not_name_a_cluster():
    contexts = itertools.product(
        ["pain", "sleep", "stairs", "rest", "age", "shoes"], ["knee", "hip", "wrist", "toe"]
    )
    texts = [
        f"Purple monkey dishwasher\n\nWith {first} in a {second}, arthritis, the {second} with {first}."
        for first, second in contexts
    ]
    assert build_heading_labels(build_cluster_samples(texts, SIBLING_TEXTS))[0] == "Arthritis"


def test_minority_subdivisions_are_marked():
    assert (
        format_name(["yeast", "acne"], "en", is_mixed=True, subject="medicine")
        == "Medicine: yeast, acne, etc."
    )


def test_thesaurus_entries_are_distinct_and_have_several_cues():
    subjects = load_subjects()
    assert len({subject.name for subject in subjects}) == len(subjects)
    assert all(len(subject.cues) >= 3 and ":" not in "".join(subject.cues) for subject in subjects)
