"""The clustering engine. Public names are imported on first access, so importing the package is cheap."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clustering.analysis.leaders import Leaders as Leaders
    from clustering.analysis.metrics import entropy as entropy
    from clustering.classification import Heading as Heading
    from clustering.classification import TopicClassifier as TopicClassifier
    from clustering.classification.pddp_classifier import Classifier as Classifier
    from clustering.corpus import Corpus as Corpus
    from clustering.errors import ClusteringError as ClusteringError
    from clustering.fields import Fields as Fields
    from clustering.fields import FieldSegment as FieldSegment
    from clustering.methods.estimator import PDDP as PDDP
    from clustering.options import Options as Options
    from clustering.scattering.hierarchy import Branch as Branch
    from clustering.scattering.hierarchy import build_hierarchy as build_hierarchy
    from clustering.scattering.results import Cluster as Cluster
    from clustering.scattering.results import Scatter as Scatter
    from clustering.scattering.results import Split as Split
    from clustering.scattering.results import Subgroup as Subgroup
    from clustering.scattering.scatter import describe as describe
    from clustering.scattering.scatter import scatter as scatter
    from clustering.scattering.splits import cluster_tree as cluster_tree
    from clustering.search import Searcher as Searcher
    from clustering.segment import Segment as Segment
    from clustering.warmup import compile_all as compile_all
    from clustering.warmup import warm_up as warm_up

# Increment when the same documents and options would produce different clusters or cards.
ENGINE_VERSION = 4

_EXPORTS = {
    "analysis.leaders": ["Leaders"],
    "analysis.metrics": ["entropy"],
    "classification": ["Heading", "TopicClassifier"],
    "classification.pddp_classifier": ["Classifier"],
    "corpus": ["Corpus"],
    "errors": ["ClusteringError"],
    "fields": ["Fields", "FieldSegment"],
    "methods.estimator": ["PDDP"],
    "options": ["Options"],
    "scattering.hierarchy": ["Branch", "build_hierarchy"],
    "scattering.results": ["Cluster", "Scatter", "Split", "Subgroup"],
    "scattering.scatter": ["describe", "scatter"],
    "scattering.splits": ["cluster_tree"],
    "search": ["Searcher"],
    "segment": ["Segment"],
    "warmup": ["compile_all", "warm_up"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_MODULES, "ENGINE_VERSION"])
