"""The state that each of this package's forms and routes overwrites. See core/web/preconditions.py."""

from scattergather.core.web.preconditions import State
from scattergather.documents.models import Collection


def get_name_state(collection: Collection) -> State:
    return {"Name": collection.name}


def get_analysis_state(collection: Collection) -> State:
    return {
        "Fields to cluster": collection.clustered_fields or ["title", "text"],
        "Words to ignore": collection.stop_words,
        "Let boilerplate count too": collection.keep_boilerplate,
    }


def get_collection_state(collection: Collection) -> State:
    return {**get_name_state(collection), **get_analysis_state(collection)}
