"""Detection of the concepts and the scheme in an RDF graph, across publishers' conventions."""

from collections import Counter
from collections.abc import Callable, Iterator

from scattergather.topics.services.rdf import statements as rdf
from scattergather.topics.services.rdf.statements import DCT, RDFS, SKOS, Statement

WarningCallback = Callable[[str], object]

_XL = "http://www.w3.org/2008/05/skos-xl#"
_COLLECTIONS = {SKOS + "Collection", SKOS + "OrderedCollection"}
_RELATIONS = {rdf.BROADER, rdf.NARROWER, rdf.RELATED}
_MEMBERSHIP = {rdf.IN_SCHEME, rdf.TOP_CONCEPT_OF}
_INFERRED = {rdf.HAS_TOP_CONCEPT, SKOS + "broaderTransitive", SKOS + "narrowerTransitive"}
_MATCH_PREDICATES = {
    rdf.BROADER: SKOS + "broadMatch",
    rdf.NARROWER: SKOS + "narrowMatch",
    rdf.RELATED: SKOS + "relatedMatch",
}
_INVERSE = {rdf.BROADER: rdf.NARROWER, rdf.NARROWER: rdf.BROADER, rdf.RELATED: rdf.RELATED}


def flatten_xl_labels(graph: list[Statement], warn: WarningCallback) -> list[Statement]:
    """Return `graph` with SKOS-XL label resources replaced by plain SKOS labels."""
    literal_forms = {
        statement.subject: statement for statement in graph if statement.predicate == _XL + "literalForm"
    }
    if not literal_forms:
        return graph
    warn("Its SKOS-XL labels were read as plain labels.")
    flattened = (
        literal_forms[statement.value]._replace(
            subject=statement.subject, predicate=statement.predicate.replace(_XL, SKOS)
        )
        if statement.predicate.startswith(_XL) and statement.value in literal_forms
        else statement
        for statement in graph
        if statement.subject not in literal_forms
    )
    return list(dict.fromkeys(flattened))


def _find_subjects_of_type(graph: list[Statement], classes: set[str]) -> list[str]:
    return [
        statement.subject
        for statement in graph
        if statement.predicate == rdf.TYPE and statement.value in classes
    ]


def find_schemes(graph: list[Statement]) -> list[str]:
    """Return the concept schemes in `graph`, by descending member count."""
    members = Counter(dict.fromkeys(_find_subjects_of_type(graph, {rdf.SCHEME}), 0))
    members.update(
        statement.value
        for statement in graph
        if statement.predicate in _MEMBERSHIP and not statement.is_literal
    )
    members.update(statement.subject for statement in graph if statement.predicate == rdf.HAS_TOP_CONCEPT)
    return [scheme for scheme, _ in members.most_common()]


def find_concepts(graph: list[Statement], schemes: list[str]) -> list[str]:
    """Return the declared concepts, and labeled resources that are linked like concepts, in file order."""
    concept_subclasses = {
        candidate.subject
        for candidate in graph
        if candidate.predicate == RDFS + "subClassOf" and candidate.value == rdf.CONCEPT
    }
    linked = set()
    for statement in graph:
        if statement.predicate in _RELATIONS or statement.predicate == rdf.HAS_TOP_CONCEPT:
            linked |= {statement.subject, statement.value}
        elif statement.predicate in _MEMBERSHIP or statement.predicate == rdf.DEPRECATED:
            linked.add(statement.subject)
    labelled = {statement.subject for statement in graph if statement.predicate == rdf.PREF_LABEL}
    implied = (linked & labelled) - {*schemes, *_find_subjects_of_type(graph, _COLLECTIONS)}
    concepts = implied.union(_find_subjects_of_type(graph, {rdf.CONCEPT, *concept_subclasses}))
    return list(dict.fromkeys(statement.subject for statement in graph if statement.subject in concepts))


def merge_into_scheme(graph: list[Statement], concepts: set[str], scheme: str) -> Iterator[Statement]:
    """Yield the statements of `graph` as one `scheme`, without those that an export regenerates.

    Between concepts, only skos:broader and skos:related remain.
    """
    groups = set(_find_subjects_of_type(graph, _COLLECTIONS)) - concepts
    group_parents: dict[str, list[str]] = {}
    links = []
    for statement in graph:
        subject, predicate, value = statement[:3]
        if predicate in _RELATIONS and not statement.is_literal:
            if predicate == rdf.NARROWER:
                statement = Statement(value, rdf.BROADER, subject)
            if statement.subject in groups and statement.predicate == rdf.BROADER:
                group_parents.setdefault(statement.subject, []).append(statement.value)
            # skos:broader sorts before inverted skos:narrower, so it sets the primary parent.
            links.append((predicate == rdf.NARROWER, statement))
        elif predicate in _MEMBERSHIP:
            if value != scheme or statement.is_literal:
                yield statement._replace(predicate=DCT + "isPartOf")
            elif subject not in concepts:
                yield statement._replace(predicate=rdf.IN_SCHEME)
        elif predicate not in _INFERRED and not (
            predicate == rdf.TYPE and value in (rdf.CONCEPT, rdf.SCHEME)
        ):
            yield statement
    for _, (subject, predicate, value, *_) in sorted(links, key=lambda link: link[0]):
        if value in groups and predicate == rdf.BROADER:  # A heading such as "<chairs by form>".
            yield Statement(value, SKOS + "member", subject)
            if subject in concepts:
                yield from (
                    Statement(subject, predicate, parent)
                    for parent in group_parents.get(value, ())
                    if parent in concepts
                )
        elif subject in groups or value in groups or not concepts.intersection((subject, value)):
            yield Statement(subject, RDFS + "seeAlso", value)
        elif subject not in concepts:
            yield Statement(value, _MATCH_PREDICATES[_INVERSE[predicate]], subject)
        else:
            yield Statement(subject, predicate if value in concepts else _MATCH_PREDICATES[predicate], value)
