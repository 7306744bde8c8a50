"""Creating, configuring and deleting trees."""

import itertools
from dataclasses import replace

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import slugify
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.events.services.channels import delete_channels, publish_access_change
from scattergather.core.text import MAX_NAME_LENGTH, clean_name
from scattergather.documents.models import Collection
from scattergather.documents.services.access import Role, get_collection_role
from scattergather.errors import ConflictError, ForbiddenError, UserError
from scattergather.topics.models import Tree
from scattergather.topics.services import operation_log
from scattergather.topics.services.folding import split_folds
from scattergather.topics.services.snapshot_cache import load_exportable_snapshot
from scattergather.topics.services.validation import clean_language, clean_uri
from scattergather.topics.snapshots import Snapshot, TopicState

DEFAULT_SITE_URL = "http://localhost:8000"


def build_default_uri_base(collection: Collection, slug: str) -> str:
    site = settings.SITE_URL or DEFAULT_SITE_URL
    return f"{site.rstrip('/')}/topics/{collection.slug}/{slug}/"


def clean_uri_base(base: str) -> str:
    base = clean_uri(base)
    return base if base.endswith(("/", "#", ":")) else base + "/"


def create_tree(
    collection: Collection, author: User | None, snapshot: Snapshot, *, deduplicate_name: bool = False
) -> Tree:
    """Create a tree with the topics of `snapshot`, keeping their ids and dropping invalid links.

    If its name is in use, append a number if `deduplicate_name`, and otherwise raise ConflictError.
    """
    name = clean_name(snapshot.name)
    operation = operation_log.InitialOperation(replace(snapshot, topics=_normalize_links(snapshot)))
    with transaction.atomic():
        Collection.objects.select_for_update().filter(pk=collection.pk).values("pk").get()
        if deduplicate_name:
            name = _allocate_name(collection, name)
        _check_name_available(collection, name)
        slug = _allocate_slug(collection, name)
        tree = Tree.objects.create(
            collection=collection,
            name=name,
            slug=slug,
            language=clean_language(snapshot.language or "en"),
            uri_base=clean_uri_base(snapshot.uri_base or build_default_uri_base(collection, slug)),
            own_uri=snapshot.own_uri,
            statements=snapshot.statements,
        )
        operation.store(tree, author)
    return tree


def _allocate_name(collection: Collection, name: str) -> str:
    used_names = set(map(str.casefold, collection.trees.values_list("name", flat=True)))
    suffixes = itertools.chain([""], (f" {number}" for number in itertools.count(2)))
    names = (name[: MAX_NAME_LENGTH - len(suffix)] + suffix for suffix in suffixes)
    return next(candidate for candidate in names if candidate.casefold() not in used_names)


def _allocate_slug(collection: Collection, name: str) -> str:
    used_slugs = set(Tree.all_objects.filter(collection=collection).values_list("slug", flat=True))
    base_slug = slugify(name)[:70] or "tree"
    slugs = itertools.chain([base_slug], (f"{base_slug}-{number}" for number in itertools.count(2)))
    return next(slug for slug in slugs if slug not in used_slugs)


def _check_name_available(collection: Collection, name: str, excluded_id: int | None = None) -> None:
    names = collection.trees.exclude(pk=excluded_id or 0).values_list("name", flat=True)
    if name.casefold() in map(str.casefold, names):
        raise ConflictError(f"This collection already has a tree called “{name}”. Choose another name.")


def _normalize_links(snapshot: Snapshot) -> dict[int, TopicState]:
    """Return the topics of `snapshot` without cycles or dangling links, and with symmetric relations."""
    live = snapshot.live
    parents = {
        topic_id: [parent_id for parent_id in dict.fromkeys(live_topic.parents) if parent_id in live]
        for topic_id, live_topic in live.items()
    }
    break_cycles(parents)
    related: dict[int, set[int]] = {topic_id: set() for topic_id in live}
    for topic_id, topic in live.items():
        for related_id in topic.related:
            if related_id in live and related_id != topic_id:
                related[topic_id].add(related_id)
                related[related_id].add(topic_id)
    return {
        topic_id: replace(
            topic,
            parent=next(iter(parents.get(topic_id, [])), None),
            extra_parents=parents.get(topic_id, [])[1:],
            related=sorted(related.get(topic_id, [])),
            successor=topic.successor if topic.successor in snapshot.topics else None,
        )
        for topic_id, topic in snapshot.topics.items()
    }


def break_cycles(parents: dict[int, list[int]]) -> None:
    visited: set[int] = set()
    for start in parents:
        stack = {start: iter(parents[start][:])}
        while stack:
            topic = next(reversed(stack))
            parent = next(stack[topic], None)
            if parent is None:
                visited.add(stack.popitem()[0])
            elif parent in stack:
                parents[topic].remove(parent)
            elif parent not in visited:
                stack[parent] = iter(parents[parent][:])


def update_settings(
    tree: Tree, user: User, name: str | None = None, language: str | None = None, uri_base: str | None = None
) -> None:
    with operation_log.open_edit(tree, user) as edit:
        current, changed = edit.before, {}
        if name is not None and (name := clean_name(name)) != current.name:
            _check_name_available(tree.collection, name, tree.pk)
            changed["name"] = name
        if language is not None and (language := clean_language(language)) != current.language:
            changed["language"] = language
        if uri_base is not None and (uri_base := clean_uri_base(uri_base)) != current.uri_base:
            if tree.released:
                raise ConflictError(f"“{tree.name}” has been released, so its URIs can no longer change.")
            if len(set(map(replace(current, uri_base=uri_base).get_uri, current.topics))) < len(
                current.topics
            ):
                raise UserError(
                    f"Under {uri_base}, a topic would get the URI of an imported one. Choose another base."
                )
            changed["uri_base"] = uri_base
        if changed:
            Tree.objects.filter(pk=tree.pk).update(**changed)
            descriptions = (
                f"{field_name.replace('uri_', 'URI ')} to “{value}”" for field_name, value in changed.items()
            )
            edit.set_summary(operation_log.SETTINGS, f"Set the tree’s {' and '.join(descriptions)}")
    tree.refresh_from_db()


def freeze_for_release(tree: Tree) -> Snapshot:
    """Make the URIs of `tree` permanent and return its snapshot. Call in the release's transaction."""
    operation_log.lock_tree(tree)
    snapshot, _ = split_folds(load_exportable_snapshot(tree))  # The current folds are applied on reading.
    tree.released, tree.released_topics = True, BitMap(snapshot.topics)
    tree.save(update_fields=["released", "released_topics"])
    return snapshot


@transaction.atomic
def delete_tree(tree: Tree, user: User) -> None:
    """Delete `tree`. A released tree is soft-deleted, so that its releases and URIs still resolve."""
    operation_log.lock_tree(tree)
    if tree.released and get_collection_role(tree.collection, user) != Role.OWNER:
        raise ForbiddenError(
            f"“{tree.name}” has been released, so only the collection’s owner can delete it."
        )
    delete_channels(tree.channel)
    publish_access_change()
    if tree.released:
        Tree.objects.filter(pk=tree.pk).update(deleted=True)
    else:
        tree.delete()


def list_deleted_trees(collection: Collection) -> QuerySet[Tree]:
    return Tree.all_objects.filter(collection=collection, deleted=True).defer("statements").order_by("name")


@transaction.atomic
def undelete_tree(tree: Tree) -> None:
    Collection.objects.select_for_update().filter(pk=tree.collection_id).values("pk").get()
    if tree.name.casefold() in (
        other_tree.name.casefold()
        for other_tree in tree.collection.trees.exclude(pk=tree.pk).only("name", "collection")
    ):
        raise ConflictError(f"Another tree is now called “{tree.name}”. Rename it, then restore this one.")
    Tree.all_objects.filter(pk=tree.pk).update(deleted=False)
