import argparse
import sys
from typing import Any

from django.core.management.base import CommandParser

from clustering.options import Options
from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services.runner import run_job_inline
from scattergather.core.text import format_count
from scattergather.documents.models import Collection
from scattergather.errors import NotFoundError, UserError
from scattergather.management import base, tree_classify
from scattergather.publishing.services import exports
from scattergather.tasks import HANDLERS
from scattergather.topics.models import Tree
from scattergather.topics.services import trees, word_topics
from scattergather.topics.services.snapshot_cache import load_snapshot


class Command(base.Command):
    help = "Draft a topic tree, or work with one."

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = parser.add_subparsers(
            dest="subcommand", required=True, parser_class=argparse.ArgumentParser
        )

        def add_subcommand(name: str, help: str) -> Any:
            subparser = subcommands.add_parser(name, help=help, description=help)
            base.suppress_usage_on_error(subparser)
            subparser.add_argument("name", metavar="NAME", help="The tree's name.")
            subparser.add_argument("--collection", required=name == "draft", metavar="SLUG")
            return subparser

        draft_parser, defaults = (
            add_subcommand("draft", "Draft a tree, and file every document that has words."),
            word_topics.DraftParameters(),
        )
        draft_parser.add_argument(
            "--breadth", type=int, metavar="N", help="Maximum subtopics per topic. Default: one per subject."
        )
        draft_parser.add_argument(
            "--depth", type=int, default=defaults.depth, metavar="N", help="Maximum depth."
        )
        draft_parser.add_argument("--smallest", type=int, metavar="N", help="Minimum documents per topic.")
        draft_parser.add_argument(
            "--first-level", default="", metavar="FIELD", help="Divide by this field first."
        )
        draft_parser.add_argument("--json", action="store_true", help="Print one JSON value.")
        base.add_options(draft_parser, "scattering", Options())
        export_parser = add_subcommand("export", "Print the working tree, proposed topics included.")
        export_parser.add_argument(
            "--format", type=str.lower, choices=list(exports.FORMATS), default="turtle"
        )
        tree_classify.add_arguments(add_subcommand("classify", tree_classify.HELP))

    def handle(self, subcommand: str, name: str, collection: str | None, **arguments: Any) -> None:
        if subcommand == "draft":
            self._draft_tree(name, _get_collection(collection or ""), arguments)
        elif subcommand == "export":
            sys.stdout.buffer.writelines(
                exports.export_tree(_get_tree(name, collection), arguments["format"])
            )
            sys.stdout.buffer.flush()
        else:
            tree_classify.classify_inputs(self, _get_tree(name, collection), **arguments)

    def _draft_tree(self, name: str, collection: Collection, arguments: dict[str, Any]) -> None:
        shape_arguments = (arguments[key] for key in ("breadth", "depth", "smallest", "first_level"))
        shape = word_topics.DraftParameters(
            *shape_arguments, options=base.extract_options(arguments, Options())
        )  # type: ignore[misc]
        task = word_topics.request_draft(collection, collection.owner, name, shape, queue=Queue.OWN_PROCESS)
        assert task.job
        try:
            with base.show_progress_bar() as listener:
                run_job_inline(task.job, HANDLERS, listener)
        except BaseException:  # Release the name, so that the command can be repeated.
            trees.delete_tree(task.tree, collection.owner)
            raise
        snapshot = load_snapshot(task.tree)
        topic_count, filed_count = len(snapshot.live), len(snapshot.filed)
        if arguments["json"]:
            self.print_json(
                {
                    "id": task.tree.pk,
                    "topics": topic_count,
                    "filed": filed_count,
                    "unfiled": collection.size - filed_count,
                }
            )
        else:
            self.stdout.write(
                f"Drafted {format_count(topic_count, 'topic')} and filed "
                f"{format_count(filed_count, 'document')}."
            )


def _get_collection(slug: str) -> Collection:
    collection = Collection.objects.filter(slug=slug, deleted=False).first() if slug.isprintable() else None
    if collection is None:
        raise NotFoundError(f"There is no collection {slug!r}.")
    return collection


def _get_tree(name: str, collection_slug: str | None) -> Tree:
    all_trees = Tree.objects.filter(collection__deleted=False).select_related("collection")
    candidates = list(
        all_trees.filter(collection=_get_collection(collection_slug)) if collection_slug else all_trees
    )
    normalized_name = " ".join(name.casefold().split())
    matches = [tree for tree in candidates if tree.name.casefold() == normalized_name]
    matches = matches or [tree for tree in candidates if tree.slug == normalized_name]
    if not matches:
        raise NotFoundError(
            f"There is no tree called {name!r}" + (f" in {collection_slug}." if collection_slug else ".")
        )
    if len(matches) > 1:
        slugs = ", ".join(sorted(tree.collection.slug for tree in matches))
        raise UserError(
            f"Several collections have a tree called {name!r}. Give --collection, one of {slugs}."
        )
    return matches[0]
