"""Creating and loading numbered releases."""

from dataclasses import asdict, replace
from datetime import datetime
from functools import lru_cache
from urllib.parse import unquote, urlsplit
from uuid import UUID

from django.db import transaction
from django.db.models import Max

from scattergather.accounts.models import User
from scattergather.core.text import clean_note
from scattergather.documents.models import Collection
from scattergather.documents.services.access import Role, get_collection_role, require_role
from scattergather.documents.services.folding import get_fold_map
from scattergather.errors import ConflictError
from scattergather.publishing.models import Release, ReleasedPlacements, ReleasedTree
from scattergather.publishing.services import accuracy
from scattergather.publishing.services.tombstones import ReleaseHistory, get_tombstones
from scattergather.topics.models import Tree
from scattergather.topics.services import trees
from scattergather.topics.services.folding import apply_folds
from scattergather.topics.snapshots import Snapshot

RELEASE_CACHE_SIZE = 8


@transaction.atomic
def create_release(
    tree: Tree, user: User, note: str = "", public: bool = False, uri_base: str | None = None
) -> Release:
    note = clean_note(note)
    if public:
        _require_owner(tree, user)
    if uri_base is not None:
        trees.update_settings(tree, user, uri_base=uri_base)
    snapshot = trees.freeze_for_release(tree)
    if not snapshot.live:
        raise ConflictError(f"“{tree.name}” has no topics yet, so there is nothing to release.")
    other_releases = Release.objects.filter(tree__collection__deleted=False).exclude(tree=tree)
    if other_releases.filter(tree__uri_base=snapshot.uri_base).exists():
        raise ConflictError(
            f"Another tree has been released under this URI base ({snapshot.uri_base}). "
            "Give this one a base of its own."
        )
    estimate = accuracy.estimate_accuracy(tree, accuracy.load_population(tree))
    release = Release.objects.create(
        tree=tree,
        number=tree.releases.aggregate(last=Max("number", default=0))["last"] + 1,
        author=user,
        note=note,
        public=public,
        version=snapshot.version,
        topic_count=len(snapshot.live),
        base_path=_extract_url_path(snapshot.uri_base),
        **(asdict(estimate) if estimate else {}),
    )
    ReleasedTree.objects.create(release=release, snapshot=snapshot.to_json())
    ReleasedPlacements.objects.bulk_create(
        (
            ReleasedPlacements(
                release=release, topic=topic.id, automatic=topic.automatic, pinned=topic.pinned
            )
            for topic in snapshot.live.values()
            if topic.automatic or topic.pinned
        ),
        batch_size=500,
    )
    return release


def set_public(release: Release, user: User, public: bool) -> None:
    _require_owner(release.tree, user)
    release.public = public
    release.save(update_fields=["public"])


def _require_owner(tree: Tree, user: User) -> None:
    require_role(get_collection_role(tree.collection, user), Role.OWNER, "collection")


def _extract_url_path(uri_base: str) -> str:
    try:
        return unquote(urlsplit(uri_base).path).replace("\0", "")
    except ValueError:  # Not a valid URL, so no request can match it.
        return ""


def load_release_snapshot(release: Release) -> Snapshot:
    """Return the snapshot of `release`. It is shared between requests, so do not mutate its bitmaps."""
    earlier_releases = Release.objects.filter(tree=release.tree_id, number__lt=release.number).order_by(
        "-number"
    )
    history = tuple(
        (pk, public or not release.public) for pk, public in earlier_releases.values_list("pk", "public")
    )
    collection = release.tree.collection
    return _load_cached_snapshot(release, release.created_at, history, collection, collection.fold_revision)


@lru_cache(RELEASE_CACHE_SIZE)
def _load_cached_snapshot(
    release: Release,
    created_at: datetime,
    history: ReleaseHistory,
    collection: Collection,
    fold_revision: UUID,
) -> Snapshot:
    """Load `release`. `created_at` is in the cache key because a restored backup can reuse ids."""
    snapshot = Snapshot.from_json(ReleasedTree.objects.get(release=release).snapshot)
    topics_with_placements = {
        row.topic: replace(snapshot.topics[row.topic], automatic=row.automatic, pinned=row.pinned)
        for row in ReleasedPlacements.objects.filter(release=release)
    }
    topics = snapshot.live | topics_with_placements | get_tombstones(release.tree_id, snapshot, history)
    return apply_folds(replace(snapshot, topics=dict(sorted(topics.items()))), get_fold_map(collection))
